name: bench row
kind: weeding
seed: 770001
field: {length_m: 25, weeds_m2: 8}

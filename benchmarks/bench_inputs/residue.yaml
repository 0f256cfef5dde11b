name: bench survey
kind: residue
seed: 770001
field: {size_m: [20, 20], straw_pct: 35}

# For the fastest safe speed on each computer, with a longer row so that one plant does not decide it:
#   harvest-hil sweep top-speed.yaml --grid --budget 24 --set field.length_m=100 \
#     --each compute=jetson-tx2,jetson-orin-nano,jetson-orin
name: top speed
kind: weeding
seed: 16
field: {length_m: 15, soil: grey}
robot: {speed_kmh: 8}
compute: jetson-tx2
vary:
  robot.speed_kmh: [2, 30]

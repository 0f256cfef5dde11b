# The position is lost, and later the camera sticks. Those photos stay off the map, and overlap fills the gaps.
name: lost fix, stuck camera
kind: residue
seed: 6
field: {size_m: [24, 18], straw_pct: 38, pattern: windrows, soil: grey}
flight: {position_error_m: 0.2}
camera: {size_px: [1320, 990]}
faults:
  - {device: position, mode: off, at_s: 4, for_s: 4}
  - {device: camera, mode: stuck, at_s: 19, for_s: 5}
require:
  - {signal: fault_position, from_s: 5, to_s: 7, min: 1}
  - {signal: fault_camera, from_s: 22, to_s: 24, min: 1}
  - {signal: cover_error_pct, stat: final, min: -10, max: 10}  # What the shipped model holds. The aim is 2.

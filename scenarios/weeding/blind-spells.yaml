# The camera sticks, the odometer sticks, and the computer slows. Each rests the tools, and then work goes on.
name: blind spells
kind: weeding
seed: 14
field: {length_m: 18, weeds_m2: 15}
faults:
  - {device: camera, mode: stuck, at_s: 3, for_s: 2}
  - {device: odometer, mode: stuck, at_s: 8, for_s: 1.5}
  - {device: computer, mode: slow, by: 100, at_s: 12, for_s: 1}
require:
  - {signal: fault_camera, from_s: 3.7, to_s: 5, min: 1}
  - {signal: fault_odometer, from_s: 8.2, to_s: 9.5, min: 1}
  - {signal: fault_computer, from_s: 13.2, to_s: 14, min: 1}
  - {signal: nozzles_open, from_s: 3.7, to_s: 5, max: 0}
  - {signal: nozzles_open, from_s: 8.2, to_s: 9.5, max: 0}
  - {signal: working, min: 1, after: faults.2, within_s: 3}

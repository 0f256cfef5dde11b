# The camera repeats one frame while the tank is dirty. That must not walk the sieves shut.
name: stuck camera
duration_s: 240
seed: 11
crop: {moisture_pct: 19}
faults:
  - {device: camera, mode: stuck, at_s: 60, for_s: 120}
require:
  - {signal: fault_camera, from_s: 80, to_s: 180, min: 1}
  - {signal: sieve_mm, min: 4}
  - {signal: chaffer_front_mm, min: 8}
  - {signal: measured_impurity_pct, min: 0, after: faults.0, within_s: 25}

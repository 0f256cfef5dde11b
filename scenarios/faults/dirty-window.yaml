# Dust cakes the window, and later the lamp fails. Neither may pass for dirty grain.
name: dirty window, dead lamp
duration_s: 200
seed: 13
faults:
  - {device: camera, mode: dust, by: 1, at_s: 40, for_s: 40}
  - {device: light, mode: off, at_s: 120, for_s: 40}
require:
  - {signal: measured_impurity_pct, from_s: 30, max: 3}
  - {signal: fault_light, from_s: 122, to_s: 160, min: 1}
  - {signal: faults, max: 0, after: faults.1, within_s: 15}
  - {signal: loss_pct, stat: mean, max: 1.2}

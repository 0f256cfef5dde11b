# Sensors that lie, lag and drop out, all at once.
name: bad sensors
duration_s: 200
seed: 16
faults:
  - {device: moisture, mode: garbage, at_s: 20, for_s: 120}
  - {device: loss_sensor, mode: stuck, at_s: 30, for_s: 110}
  - {device: yield, mode: intermittent, at_s: 40, for_s: 100}
  - {device: tilt, mode: offset, by: 2, at_s: 50}
  - {device: tailings, mode: delayed, by: 10, at_s: 60}
require:
  - {signal: fault_loss_sensor, from_s: 50, to_s: 140, min: 1}
  - {signal: faults, max: 0, after: faults.0, within_s: 10}
  - {signal: impurity_pct, stat: mean, max: 2.0}
  - {signal: loss_pct, stat: mean, max: 1.2}

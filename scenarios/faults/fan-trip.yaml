# The fan's drive trips for ten seconds. The tank is dirty for a while, and then must be clean again.
name: fan trip
duration_s: 200
seed: 15
faults:
  - {device: fan, mode: off, at_s: 40, for_s: 10}
require:
  - {signal: fault_fan, from_s: 42, to_s: 50, min: 1}
  - {signal: holding, max: 0, after: faults.0, within_s: 25}
  - {signal: impurity_pct, max: 2.0, after: faults.0, within_s: 50}

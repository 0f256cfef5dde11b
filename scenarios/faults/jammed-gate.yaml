# The sampler's gate jams, so the camera sees the same grain or none.
name: jammed gate
duration_s: 200
seed: 12
crop: {weed_pct: 8}
faults:
  - {device: gate, mode: stuck, at_s: 50, for_s: 100}
require:
  - {signal: faults, from_s: 70, to_s: 150, min: 1}
  - {signal: sieve_mm, min: 4}
  - {signal: chaffer_front_mm, min: 8}
  - {signal: measured_impurity_pct, min: 0, after: faults.0, within_s: 25}

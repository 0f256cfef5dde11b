# Yield and moisture come from a yield monitor's export. This one is generated; put your own in its place.
name: yield log
duration_s: 400
seed: 8
crop: {yield_log: ../data/small-field.csv}
require:
  - {signal: impurity_pct, stat: mean, max: 2.0}
  - {signal: loss_pct, stat: mean, max: 1.2}

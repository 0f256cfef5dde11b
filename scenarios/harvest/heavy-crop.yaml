# Near the rated feed: the mat chokes the air, and grain rides out on it.
name: heavy crop
duration_s: 400
seed: 3
crop: {yield_t_ha: 10, straw_grain_ratio: 1.1}
require:
  - {signal: impurity_pct, stat: mean, from_s: 120, max: 2.0}
  - {signal: loss_pct, stat: mean, from_s: 120, max: 1.2}

# The crop keeps changing, so the controller never rests. The limits are wide, so falsify spends its whole budget.
name: bench
duration_s: 60
seed: 770001
crop:
  moisture_pct: {0: 13, 500: 17, 3000: 11, 6000: 18}
  weed_pct: 2
terrain: {pitch_deg: {0: 0, 300: 4, 6000: -4}, roll_deg: 1}
require:
  - {signal: impurity_pct, stat: mean, max: 20}
  - {signal: loss_pct, stat: mean, max: 20}
vary:
  crop.yield_t_ha: [4, 9]
  crop.straw_grain_ratio: [0.8, 1.3]

# Damp chaff is heavier, so the same air lets more of it into the tank.
name: damp patch
duration_s: 600
seed: 7
crop:
  moisture_pct: {0: 12, 200: 12, 230: 19}
require:
  - {signal: impurity_pct, stat: mean, from_s: 120, max: 2.0}
  - {signal: loss_pct, stat: mean, after_s: 230, within_s: 90, max: 1.2}
vary:
  crop.moisture_pct.230: [14, 24]
  crop.yield_t_ha: [4, 10]

# Green material is too heavy to blow away, so only the sieves can keep it out.
name: weed patch
duration_s: 450
seed: 5
crop:
  weed_pct: {0: 0, 90: 0, 110: 8, 300: 8, 320: 0}
require:
  - {signal: impurity_pct, stat: mean, max: 2.0}
  - {signal: loss_pct, stat: mean, max: 1.2}
  - {signal: impurity_pct, max: 2.0, after_s: 320, within_s: 40}

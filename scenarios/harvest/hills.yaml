# Uphill, grain slides out of the back; downhill, chaff lingers; on a side slope the load piles up low.
name: hills
duration_s: 480
seed: 6
terrain:
  pitch_deg: {0: 0, 30: 0, 60: 7, 150: 7, 210: -7, 300: -7, 330: 0}
  roll_deg: {0: 0, 330: 0, 360: 6}
require:
  - {signal: impurity_pct, stat: mean, max: 2.0}
  - {signal: loss_pct, stat: mean, max: 1.2}

# A thin mat lets the fan blow grain out, and the sampler takes longer to fill.
name: light crop
duration_s: 400
seed: 4
crop: {yield_t_ha: 3}
require:
  - {signal: impurity_pct, stat: mean, from_s: 120, max: 2.0}
  - {signal: loss_pct, stat: mean, from_s: 120, max: 1.2}
  - {signal: frames_rejected, stat: final, max: 4}

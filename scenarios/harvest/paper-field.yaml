# Chen et al.'s field trial: 3 x 100 m at 4 km/h and 12.3 % moisture.
# The limits are those of China's guidance for wheat harvesting.
name: paper's field trial
duration_s: 270
seed: 2
crop: {moisture_pct: 12.3}
machine: {speed_kmh: 4}
require:
  - {signal: impurity_pct, stat: mean, max: 2.0}
  - {signal: loss_pct, stat: mean, max: 1.2}
  - {signal: measured_impurity_pct, stat: mean, from_s: 45, min: 1.0, max: 2.0}
  - {signal: gate_interventions, stat: final, max: 0}

# A sieve servo drops off the bus as the crop turns damp. The stack holds, then resumes within the rate limit.
name: lost servo
duration_s: 200
seed: 14
crop:
  moisture_pct: {0: 12, 40: 12, 60: 19}
faults:
  - {device: sieve, mode: off, at_s: 45, for_s: 60}
require:
  - {signal: holding, from_s: 47, to_s: 105, min: 1}
  - {signal: holding, max: 0, after: faults.0, within_s: 5}
  - {signal: gate_interventions, stat: final, max: 0}

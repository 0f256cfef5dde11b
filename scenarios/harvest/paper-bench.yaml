# Chen et al.'s bench trial: a weighed mix circulates past the sampler for 3 x 30 frames.
name: paper's bench trial
duration_s: 272
seed: 1
batch: {impurity_pct: 1.43}
controller: fixed
require:
  # The paper's own error was 0.26 points. One run of 90 frames has a standard error of about 0.09.
  - {signal: measured_impurity_pct, stat: mean, from_s: 45, min: 1.1, max: 1.76}
  - {signal: frames, stat: final, min: 90}
  - {signal: frames_rejected, stat: final, max: 2}

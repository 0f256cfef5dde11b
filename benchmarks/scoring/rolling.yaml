# Up, down and across rolling ground.
duration_s: 900
seed: 508000
machine: {spread_pct: 20}
terrain:
  pitch_deg: {0: 0, 100: 8, 250: 8, 400: -8, 550: -8, 650: 0}
  roll_deg: {0: 0, 600: 0, 700: 7}

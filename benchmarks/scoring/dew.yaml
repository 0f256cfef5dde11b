# Dew burns off through the morning.
duration_s: 900
seed: 502000
machine: {spread_pct: 20}
crop:
  moisture_pct: {0: 20, 700: 11}

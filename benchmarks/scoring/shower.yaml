# A damp hollow, entered and left.
duration_s: 900
seed: 503000
machine: {spread_pct: 20}
crop:
  yield_t_ha: 7.5
  moisture_pct: {0: 13, 250: 13, 280: 21, 600: 21, 640: 13}

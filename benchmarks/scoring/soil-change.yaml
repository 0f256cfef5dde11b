# From thin soil onto deep soil.
duration_s: 900
seed: 504000
machine: {spread_pct: 20}
crop:
  yield_t_ha: {0: 3.5, 300: 3.5, 420: 9.5}

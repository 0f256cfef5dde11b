# Weeds thicken toward the field's edge.
duration_s: 900
seed: 507000
machine: {spread_pct: 20}
crop:
  yield_t_ha: 6
  weed_pct: {0: 0, 200: 1, 500: 10}

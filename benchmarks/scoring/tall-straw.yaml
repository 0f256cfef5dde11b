# A tall variety, cut low.
duration_s: 900
seed: 505000
machine: {spread_pct: 20}
crop: {yield_t_ha: 7, straw_grain_ratio: 1.5, moisture_pct: 14}

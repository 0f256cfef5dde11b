# A thin, very dry crop.
duration_s: 900
seed: 506000
machine: {spread_pct: 20}
crop: {yield_t_ha: 3, straw_grain_ratio: 0.8, moisture_pct: 9}

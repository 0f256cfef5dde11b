# What the combine dropped is what the drone sees: swaths of wheat straw, most of it since baled.
name: after harvest
kind: residue
seed: 5
field:
  size_m: [16, 28]
  straw_from: ../harvest/paper-field.yaml
  straw_spread_pct: 70
  straw_left_pct: 25
  soil: brown
  tillage: none
sky: {date: 2021-07-10}
flight: {position_error_m: 0.2}
camera: {size_px: [1320, 990]}
map: {cell_m: 0.5}
require:  # 15 points is what the shipped model holds here. The aim is 2.
  - {signal: cover_error_pct, stat: final, min: -15, max: 15}

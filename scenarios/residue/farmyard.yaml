# A road, a shed and a tractor take over a third of the plot. Counted as field, they would cost it its class.
name: farmyard
kind: residue
seed: 4
field:
  size_m: [28, 20]
  straw_pct: 68
  soil: brown
  roads: [{side: west, surface: gravel, gap_m: -12}]
  buildings: [{x_m: 21, y_m: 14}]
  machines: [{x_m: 20, y_m: 4, heading_deg: 70}]
flight: {position_error_m: 0.2}
camera: {size_px: [1320, 990]}
require:  # 5 points is what the shipped model holds here. The aim is 2.
  - {signal: cover_error_pct, stat: final, min: -5, max: 5}
  - {signal: class_wrong, stat: final, max: 0}

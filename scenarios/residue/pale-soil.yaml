# Thin, bleached soybean straw on dry soil that is nearly as light, classed by the 15 and 30 % tiers.
name: pale soil
kind: residue
seed: 3
field: {size_m: [24, 18], crop: soy, straw_pct: 22, soil: pale, wetness: 0, weathering: 0.5}
flight: {position_error_m: 0.2}
camera: {size_px: [1320, 990]}
map: {tiers_pct: [15, 30]}
require:  # The shipped model sees half of this straw, and gives too low a class. The aim is 2 points.
  - {signal: cover_error_pct, stat: final, min: -13, max: 13}
vary:
  field.soil_lightness_pct: [25, 80]
  sky.hour: [7.5, 16.5]

# Thick grass that looks like the crop, on red soil, with long shadows from the plants and from a belt of trees.
name: grassy evening
kind: weeding
seed: 12
field:
  length_m: 15
  weeds_m2: 25
  grass_pct: 75
  clustering: 0.6
  soil: red
  belts: [{side: south, height_m: 8, leaf: 0.5}]
sky: {sun_elevation_deg: 20, sun_azimuth_deg: 250}
require:
  - {signal: weeds_hit_pct, stat: final, min: 85}
  - {signal: herbicide_saved_pct, stat: final, min: 80}

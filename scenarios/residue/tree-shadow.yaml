# A belt in leaf and a low sun put much of the plot in shadow. The straw there must read as it does in sun.
name: tree shadow
kind: residue
seed: 2
field:
  size_m: [24, 20]
  straw_pct: 50
  belts: [{side: south, height_m: 14, leaf: 1}]
sky: {sun_elevation_deg: 40, sun_azimuth_deg: 170}
flight: {position_error_m: 0.2}
camera: {size_px: [1320, 990]}
require:  # 5 points is what the shipped model holds here. The aim is 2.
  - {signal: cover_error_pct, stat: final, min: -5, max: 5}
  - {signal: sun_error_pct, stat: final, min: -5, max: 5}
  - {signal: shadow_error_pct, stat: final, min: -5, max: 5}
vary:
  sky.sun_elevation_deg: [15, 50]
  sky.sun_azimuth_deg: [135, 225]
  field.soil_lightness_pct: [20, 70]

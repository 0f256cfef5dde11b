# The paper's flight and its whole 21-megapixel camera, over maize stover beside a bare shelter belt.
name: paper's survey
kind: residue
seed: 1
field:
  size_m: [55, 55]
  straw_pct: 45
  belts: [{side: south, leaf: 0.2}]
  roads: [{side: west}]
require:  # 5 points is what the shipped model holds here. The aim is 2.
  - {signal: cover_error_pct, stat: final, min: -5, max: 5}
  - {signal: class_wrong, stat: final, max: 0}
  - {signal: frames_dropped, max: 0}

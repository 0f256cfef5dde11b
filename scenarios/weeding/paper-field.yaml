# Quan et al.'s camera, 1 m over maize at three to five leaves, on a robot that treats what it finds.
name: maize at walking pace
kind: weeding
seed: 11
field: {length_m: 25, weeds_m2: 10}
robot: {speed_kmh: 4}
require:
  - {signal: weeds_hit_pct, stat: final, min: 90}
  - {signal: right_herbicide_pct, stat: final, min: 80}
  - {signal: herbicide_saved_pct, stat: final, min: 90}

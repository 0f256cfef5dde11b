# Light rain: a longer exposure, a wheel that slips, and a robot that slows for a soft patch and then speeds up.
name: rain and wheel slip
kind: weeding
seed: 13
field: {length_m: 15, soil: brown}
sky: {cloud: 1, rain: 0.7}
camera: {exposure_s: 0.003}
robot: {speed_kmh: {4: 4, 5: 2, 8: 2, 10: 6}, slip_pct: 14, slip_spread_pct: 2}
require:
  - {signal: weeds_hit_pct, stat: final, min: 90}
  - {signal: measured_slip_pct, stat: mean, from_s: 2, min: 12, max: 16}

# A valve bank garbles its messages, and later the hoe loses power. Dropping the supply rests the other tools too.
name: lost valves, lost hoe
kind: weeding
seed: 15
field: {length_m: 12, weeds_m2: 20, soil: pale, cracks: 0.6}
faults:
  - {device: grass_valves, mode: garbage, at_s: 3, for_s: 2}
  - {device: hoe, mode: off, at_s: 8, for_s: 2}
require:
  - {signal: fault_grass_valves, from_s: 3.2, to_s: 5, min: 1}
  - {signal: nozzles_open, from_s: 3.3, to_s: 5, max: 0}
  - {signal: fault_hoe, from_s: 8.2, to_s: 10, min: 1}
  - {signal: hoe_mm, from_s: 8.2, to_s: 10, max: 0}
  - {signal: working, min: 1, after: faults.1, within_s: 1}

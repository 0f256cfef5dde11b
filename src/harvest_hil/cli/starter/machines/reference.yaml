# The reference machine, a 5 kg/s wheat combine, with every key. Use it as `machine: {file: FILE}` in a
# scenario. Any key may be left out, and then keeps the value given here. Most values are assumed.
format: 1
header_m: 2
rated_feed_kg_s: 5

settings:  # what its manual would give for dry wheat; a scenario starts from these
  fan_rpm: 1150
  damper_deg: 22
  chaffer_front_mm: 16
  chaffer_rear_mm: 16
  tail_mm: 18
  sieve_mm: 8
  shake_hz: 6

# Lengths are in the unit of the setting. Any of the first seven can instead be:
#   none                                    no actuator: it is set by hand before a run
#   {fixed: 20}                             built in: no scenario can change it
#   {follows: chaffer_front, offset: 2}     linked: it is ratio x the other's position + offset
# Remove a fixed or linked one from `settings`.
actuators:
  fan:           {low: 700, high: 1600, rate_per_s: 100, resolution: 1, latency_s: 0.1, jitter_s: 0.05, lag_s: 1.5, deadband: 2, backlash: 0}
  damper:        {low: 0, high: 45, rate_per_s: 10, resolution: 0.05, latency_s: 0.03, jitter_s: 0.02, lag_s: 0.05, deadband: 0.1, backlash: 0.4}
  chaffer_front: {low: 6, high: 28, rate_per_s: 2, resolution: 0.02, latency_s: 0.03, jitter_s: 0.02, lag_s: 0.05, deadband: 0.05, backlash: 0.2}
  chaffer_rear:  {low: 6, high: 28, rate_per_s: 2, resolution: 0.02, latency_s: 0.03, jitter_s: 0.02, lag_s: 0.05, deadband: 0.05, backlash: 0.2}
  tail:          {low: 6, high: 28, rate_per_s: 2, resolution: 0.02, latency_s: 0.03, jitter_s: 0.02, lag_s: 0.05, deadband: 0.05, backlash: 0.2}
  sieve:         {low: 3, high: 16, rate_per_s: 2, resolution: 0.02, latency_s: 0.03, jitter_s: 0.02, lag_s: 0.05, deadband: 0.05, backlash: 0.2}
  shaker:        {low: 4, high: 8, rate_per_s: 0.5, resolution: 0.01, latency_s: 0.1, jitter_s: 0.05, lag_s: 0.8, deadband: 0.015, backlash: 0}
  drive:         {low: 0, high: 10, rate_per_s: 1, resolution: 0.01, latency_s: 0.2, jitter_s: 0.05, lag_s: 1, deadband: 0, backlash: 0}
  gate:          {rate_per_s: 3.5, resolution: 0.001, latency_s: 0.01, jitter_s: 0.02, lag_s: 0.01, deadband: 0.005, backlash: 0.01}
  light:         {rate_per_s: 100, resolution: 0.001, latency_s: 0.01, jitter_s: 0, lag_s: 0, deadband: 0, backlash: 0}

sensors:  # noise is a standard deviation, in the reading's unit and as a share of it; or write `tilt: none`
  loss_sensor: {delay_s: 1, noise: 0, noise_share: 0.05}
  tailings:    {delay_s: 2, noise: 0.002, noise_share: 0.1}
  yield:       {delay_s: 0, noise: 0.02, noise_share: 0.04}
  moisture:    {delay_s: 3, noise: 0.3, noise_share: 0}
  tilt:        {delay_s: 0, noise: 0.3, noise_share: 0}
  speed:       {delay_s: 0, noise: 0.04, noise_share: 0}

thresher:  # from the cutter bar to the chaffer; shares hold at 12 % moisture
  delay_s: 4
  lag_s: 1.5
  mog_to_shoe: 0.3            # share of the straw and chaff that falls to the shoe
  green_to_shoe: 0.3          # the same for weeds
  unthreshed_share: 0.01
  broken_share: 0.008

shoe:
  # Measure these.
  width_m: 0.8
  front_m: 0.55               # lengths of the front chaffer, rear chaffer, tail and lower sieve
  rear_m: 0.45
  tail_m: 0.25
  sieve_m: 0.9
  dwell_s: 2                  # until a change shows in the loss and the tailings
  air_m_s_per_krpm: 3.97      # through the bare front chaffer, at a damper of 22 degrees and 16 and 8 mm
  rear_air: 1.08              # these three are air speeds over the front chaffer's
  tail_air: 0.86
  sieve_air: 0.58
  convey_m_s: 0.385           # speed of the mat at 6 Hz on the level
  # Leave these to `harvest-hil calibrate plant`.
  damper_flow_per_deg: 0.008
  damper_aim_per_deg: 0.008   # opening the damper turns the blast rearward
  air_by_opening: 0.14        # air through a sieve goes as its opening to this power
  channelling: 0.076          # unevenness of the air over a 16 mm sieve
  throttle_m_s_kg: 0.08       # air is divided by 1 + this x the flow on a metre of width
  fluidise_m_s: 2.8           # the air that half loosens a thin, dry mat
  packing_m2_kg: 0.15         # how much more a heavier mat needs
  sink_kg_m2_s: 67            # grain sinks through a loose mat at this over the mat's weight
  pass_per_throw: 0.44        # rate at which small grain drops through the chaffer
  sieve_pass: 1.36            # the same on the lower sieve and the tail, over the chaffer's
  tail_pass: 4.6
  bounce_hz: 7.35             # the shake at which material is in flight half the time
  blow_per_s: 1               # rate at which airborne material leaves
  shelter_kg_m2: 2.3          # the mat that halves that rate
  gap_per_opening: 1          # the gap that a particle meets, over the opening as read
  sieve_authority: 1          # how strongly openings act, against the fan
  mog_slip: 1                 # how readily everything but grain drops through
  damp_mog_per_pct: 0.025     # rise in chaff's terminal velocity, a point of moisture
  cling_per_pct: 0.04         # fall in the sinking rate, a point of moisture
  pitch_per_deg: 0.04         # faster rearward travel uphill
  roll_per_deg: 0.05          # shift of load to the low side

elevators:
  clean_delay_s: 5
  clean_lag_s: 1
  return_delay_s: 6
  return_capacity_kg_s: 0.28  # tailings beyond this spill
  rethresh_share: 0.8         # of returned heads threshed, and straw chopped, in one trip
  crack_share: 0.085          # of returned kernels broken in one trip

loss_sensor:  # an impact plate behind the tail
  catch_share: 0.5            # of lost kernels, in still air
  overshoot_m_s: 4            # the air that carries half of those over it
  false_hits_per_kg: 20       # of lost straw and chaff
  damp_per_pct: 0.02
  dead_time_s: 0.002

slot:  # the sampler
  capacity_kg: 0.41
  stream_share: 0.2           # of the tank stream that fills it
  dump_s: 0.4
  settle_s: 0.3

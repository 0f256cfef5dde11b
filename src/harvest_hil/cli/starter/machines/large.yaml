# A 12 m combine with about 6 m2 of chaffer. Keys left out keep the values in reference.yaml.
# The fan's range and step are the Deere X9's (manual OMDXE11330). The rest is assumed.
format: 1
header_m: 12
rated_feed_kg_s: 30
settings:
  fan_rpm: 960
  damper_deg: 15
  chaffer_front_mm: 14
  chaffer_rear_mm: 16
  tail_mm: 20
  sieve_mm: 8
  shake_hz: 5.8
actuators:
  fan: {low: 570, high: 1430, resolution: 10, lag_s: 2.5}
sensors:
  tailings: {noise: 0.012}
  yield: {noise: 0.12}
thresher: {delay_s: 5, lag_s: 2, mog_to_shoe: 0.24}
shoe:
  width_m: 2.8
  front_m: 0.95
  rear_m: 0.75
  tail_m: 0.42
  sieve_m: 1.5
  air_m_s_per_krpm: 5.2
  convey_m_s: 0.65
elevators: {return_delay_s: 8, return_capacity_kg_s: 1.7}
loss_sensor: {catch_share: 0.1}

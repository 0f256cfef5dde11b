# An example with real devices. Put in your own ports, from `ls /dev/serial/by-id`, and measure your
# own linkages: those below are made up, and a wrong one drives a sieve into its end stop.
# A link with `port: stub` is played by the simulator.
links:
  servos: {protocol: dynamixel, port: /dev/serial/by-id/YOUR-U2D2, baud: 57600}
  drives: {protocol: modbus, port: /dev/serial/by-id/YOUR-RS485-ADAPTER, baud: 19200, stop_bits: 2}
  sampler: {protocol: maestro, port: /dev/serial/by-id/YOUR-MAESTRO-if00}
  isobus: {protocol: can, interface: socketcan, port: can0, bitrate: 250000}
  video: {protocol: camera, port: /dev/video0, width: 1280, height: 1024, fps: 30}

devices:
  # A linkage maps the machine's unit to the device's, with straight lines between its points.
  # Servos: degrees or mm to ticks.
  damper: {link: servos, id: 1, linkage: {0: 200, 45: 3800}, safe: 22}
  chaffer_front: {link: servos, id: 2, linkage: {6: 200, 28: 3720}, safe: 16}
  chaffer_rear: {link: servos, id: 3, linkage: {6: 200, 28: 3720}, safe: 16}
  tail: {link: servos, id: 4, linkage: {6: 200, 28: 3720}, safe: 18}
  sieve: {link: servos, id: 5, linkage: {3: 200, 16: 3840}, safe: 8}

  # Drives: rpm, or the shake's Hz, to the drive's output in Hz.
  fan: {link: drives, id: 1, linkage: {0: 0, 1800: 72}, safe: 0}
  shaker: {link: drives, id: 2, linkage: {0: 0, 10: 62.5}, safe: 0}

  # Maestro outputs: 0 to 1, to microseconds. A potentiometer on the gate shows a jam.
  gate:
    link: sampler
    channel: 0
    linkage: {0: 1000, 1: 2000}
    feedback: {channel: 3, linkage: {0: 12, 1: 1012}}
    safe: 0
  light: {link: sampler, channel: 1, linkage: {0: 1000, 1: 2000}, safe: 0}
  # A closed contact holds the input at 5 V, so a cut wire stops the run too.
  estop: {link: sampler, channel: 2, reads: estop, on_below: 256}

  loss_sensor: {link: isobus, reads: {loss_hits_s: Loss.Hits}}
  tailings: {link: isobus, reads: {tailings_kg_s: Tailings.Flow}}
  yield: {link: isobus, reads: {grain_flow_kg_s: Yield.Flow}}
  moisture: {link: isobus, reads: {moisture_pct: Moisture.Moisture}}
  tilt: {link: isobus, reads: {pitch_deg: Tilt.Pitch, roll_deg: Tilt.Roll}}
  speed: {link: isobus, reads: {speed_kmh: GroundSpeed.Speed}}
  drive: {link: isobus, command: SpeedCommand.Speed, position: SelectedSpeed.Speed, safe: 0, watchdog_s: 2.5}
  display:
    link: isobus
    shows:
      measured_impurity_pct: Results.Impurity
      commanded_fan_rpm: Results.Fan
      commanded_damper_deg: Results.Damper
      commanded_chaffer_front_mm: Results.ChafferFront
      commanded_chaffer_rear_mm: Results.ChafferRear
      commanded_tail_mm: Results.Tail
      commanded_sieve_mm: Results.Sieve
      commanded_shake_hz: Results.Shake

  camera: {link: video}

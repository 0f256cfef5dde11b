# The robot's nodes, as firmware stubs on a CAN bus. Each goes safe by itself when its setpoint stops coming.
links:
  robot: {protocol: can, port: stub, baud: 1000000, bitrate: 500000, dbc: robot.dbc}
  video: {protocol: camera, port: stub}

devices:
  odometer: {link: robot, reads: {odometer_m: Odometer.Distance, odometer_clock_s: Odometer.Clock}}
  grass_valves: {link: robot, command: GrassCommand.Open, position: GrassState.Open, safe: 0, watchdog_s: 0.1}
  broadleaf_valves: {link: robot, command: BroadleafCommand.Open, position: BroadleafState.Open, safe: 0, watchdog_s: 0.1}
  hoe: {link: robot, command: HoeCommand.Down, position: HoeState.Down, safe: 0, watchdog_s: 0.1}
  supply: {link: robot, command: SupplyCommand.On, position: SupplyState.On, safe: 0, watchdog_s: 0.18}
  drive: {link: robot, command: DriveCommand.Go, position: DriveState.Go, safe: 0, watchdog_s: 0.18}
  camera: {link: video}

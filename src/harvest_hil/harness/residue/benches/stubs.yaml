# The drone's navigation, as firmware stubs on a CAN bus.
links:
  navigation: {protocol: can, port: stub, baud: 1000000, dbc: navigation.dbc}
  video: {protocol: camera, port: stub}

devices:
  position: {link: navigation, reads: {east_m: Position.East, north_m: Position.North}}
  altimeter: {link: navigation, reads: {height_m: Altimeter.Height}}
  compass: {link: navigation, reads: {heading_deg: Compass.Heading}}
  camera: {link: video}

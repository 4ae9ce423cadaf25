# The site that Compose's `simulated` profile feeds. Deploy your own in its place.
version: 1
name: simulated
geophones:
  geo01: {}
  geo02: {}
  geo03: {}
  geo04: {}
cameras:
  cam1: {width: 640, height: 360}
  cam2: {width: 640, height: 360}
zones:
  zone01:
    geophone: geo01
    regions:
      cam1: [305, 198, 146, 53]
      cam2: [167, 203, 189, 27]
  zone02:
    geophone: geo02
    regions:
      cam1: [202, 201, 152, 58]
      cam2: [196, 194, 140, 15]
  zone03:
    geophone: geo03
    regions:
      cam1: [292, 182, 110, 30]
      cam2: [292, 200, 175, 24]
  zone04:
    geophone: geo04
    regions:
      cam1: [224, 182, 111, 31]
      cam2: [296, 193, 136, 14]

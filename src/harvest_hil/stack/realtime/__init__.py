"""The stack on the wall clock: alone on a machine, or as the device's side of a test run."""

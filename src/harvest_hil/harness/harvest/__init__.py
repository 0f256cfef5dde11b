"""The harvest kind: a combine's cleaning shoe, watched by a grain camera."""

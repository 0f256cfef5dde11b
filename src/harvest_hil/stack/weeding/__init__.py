"""The weeding robot's stack: from photos and a wheel to nozzles and a hoe."""

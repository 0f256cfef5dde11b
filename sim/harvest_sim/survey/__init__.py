"""Ways to measure a field's straw cover: a drone's flight on SimPy, and a tape on the ground."""

"""The simulated world. It knows nothing of the stack that it is there to test."""

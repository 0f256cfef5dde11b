"""The harvest stack: the sampler's cycle, the impurity estimate and the controller, as one program."""

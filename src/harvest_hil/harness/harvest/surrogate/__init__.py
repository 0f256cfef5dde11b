"""A statistical camera, fitted to the pixel path: a hundred times faster, and as noisy."""

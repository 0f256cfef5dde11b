"""Device protocols and the real drivers that implement them."""

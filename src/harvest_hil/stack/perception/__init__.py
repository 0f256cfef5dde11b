"""From pixels to an impurity estimate."""

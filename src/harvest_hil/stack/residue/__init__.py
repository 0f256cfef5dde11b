"""The survey's stack: it takes the photos, reads the straw in each, and joins them into a map."""

"""Images of the world, with exact masks."""

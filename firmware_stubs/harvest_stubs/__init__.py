"""Device firmware: bytes in, bytes out, time passed in."""

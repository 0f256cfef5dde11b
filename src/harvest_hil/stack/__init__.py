"""What runs on the Jetson. It is the same on every bench and cannot tell which it is on."""

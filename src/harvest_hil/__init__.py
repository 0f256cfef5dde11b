"""A hardware-in-the-loop simulator and test harness for farm-machine vision and control."""

"""Devices on a CAN bus, described by a DBC file."""

"""The harvest-hil command."""

"""The combine, on SimPy."""

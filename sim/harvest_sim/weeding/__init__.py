"""A robot that sprays and hoes along a row of maize, and what becomes of each plant."""

"""The live page: a board that a run writes to, and the loopback server that shows it. It knows no kind."""

"""Controllers that are not Python: C shared libraries and FMUs."""

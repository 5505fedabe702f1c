"""One run, many runs and grids of them, for any study."""

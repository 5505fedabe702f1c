"""Getting text to a terminal that may be slow, plain or gone."""

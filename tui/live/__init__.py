"""Watching one run: playback, marks, what-ifs and saving, for either study."""

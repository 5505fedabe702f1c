"""Compiling plain Python, and the random numbers that compiled code draws."""

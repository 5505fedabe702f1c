"""Traces, and the files that hold them."""

"""The command line."""

from tui.cli.program import execute, main

__all__ = ["execute", "main"]

"""The market: its chances, which the solvers read, and its draws, which flights meet."""

"""The game and its debrief, and a class's results, printed or on the projector."""

"""The views and the report of the bandit study."""

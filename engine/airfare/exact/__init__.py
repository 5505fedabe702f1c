"""Exact answers for a market and a policy, with nothing simulated."""

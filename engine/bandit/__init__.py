"""Bandits: which price should a shop try next?"""

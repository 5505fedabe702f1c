"""Advice from a price test."""

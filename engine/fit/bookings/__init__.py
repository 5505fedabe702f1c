"""Advice from a log of bookings."""

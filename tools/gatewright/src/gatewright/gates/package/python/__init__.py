"""Wheels and sdists in Python consumers."""

"""Renderings of a verdict. Text from users and tools stays text in each."""

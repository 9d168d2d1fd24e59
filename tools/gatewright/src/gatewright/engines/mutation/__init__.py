"""Finds decision sites, plants a mutant at each in a copy of the tree, and runs the tests."""

"""The commands that manage fork caches, and the one that lends them."""

"""Putting Gatewright into a repository: `new`, `init` and `upgrade`."""

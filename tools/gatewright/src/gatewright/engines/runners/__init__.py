"""forge, vitest, pytest and any command, each made to yield the same report."""

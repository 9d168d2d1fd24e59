"""What the workflows ask of Python: their jobs, seeds, secrets and caches. The YAML only carries the answers."""

"""What a project's differential operations, adapters and tests import."""

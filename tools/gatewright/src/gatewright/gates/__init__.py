"""What Gatewright decides: each gate measures, judges and returns one verdict."""

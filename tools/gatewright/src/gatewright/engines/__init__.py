"""What Gatewright does: test runners, chains and the fork cache."""

"""How Gatewright is called: these modules read flags, print and exit."""

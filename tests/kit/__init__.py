"""What the tests in this folder share: the contract and both SDKs, each behind a small Python interface."""

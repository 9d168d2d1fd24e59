"""Storage layouts of upgradeable contracts, against the baseline and against the merge base."""

from gatewright.gates.contracts.storage.gate import check, update

__all__ = ["check", "update"]

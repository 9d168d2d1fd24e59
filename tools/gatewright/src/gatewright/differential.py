"""What a project's differential operations, adapters and tests import."""

from gatewright.engines.differential.operation import Amount, Case, Known, Mode, Operation, Preview, Refused, Skip
from gatewright.engines.differential.subset import check_subset
from gatewright.engines.differential.world import Executed, World

__all__ = [
    "Amount",
    "Case",
    "Executed",
    "Known",
    "Mode",
    "Operation",
    "Preview",
    "Refused",
    "Skip",
    "World",
    "check_subset",
]

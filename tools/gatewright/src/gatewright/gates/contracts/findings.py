"""What one part of the contracts gate found in one package."""

from dataclasses import dataclass, field
from pathlib import Path

from gatewright.engines.report import Check, NotRun


@dataclass
class Findings:
    """`contents` is what `contracts.update` would write; None removes a file."""

    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)
    contents: dict[Path, str | None] = field(default_factory=dict)

"""`[tool.gatewright.mutation]`."""

from typing import Annotated, Literal

import msgspec

from gatewright.core.config.section import Name, Seconds, Section

_Text = Annotated[str, msgspec.Meta(min_length=1)]
# Never `live`: a mutant must not write to a real network.
MutantTier = Literal["unit", "invariant", "integration", "fork", "e2e"]


class Defect(Section):
    """`[tool.gatewright.mutation.defects.ID]`: a past defect, put back by replacing `find` within `scope`."""

    file: _Text
    scope: str
    find: _Text
    replace: str
    fingerprint: str = ""
    note: str = ""


class Mutation(Section):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()
    tiers: Annotated[tuple[MutantTier, ...], msgspec.Meta(min_length=1)] = ("unit", "invariant", "integration", "fork")
    tested_by: dict[str, tuple[str, ...]] = {}
    engine: Literal["fast", "plain"] = "fast"
    timeout: Seconds = 10
    defects: dict[Name, Defect] = {}

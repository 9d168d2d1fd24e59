"""`[tool.gatewright.facts]`: how `fork.facts` reads. What it reads is declared in the docs themselves."""

from typing import Annotated

import msgspec

from gatewright.core.config.fork import Variable
from gatewright.core.config.section import Name, Section


class Confirmation(Section):
    """A second endpoint for one chain. Unless it is `required`, a run without it says so and goes on."""

    url_env: Annotated[tuple[Variable, ...], msgspec.Meta(min_length=1)]
    required: bool = True


class Facts(Section):
    log_chunk: Annotated[int, msgspec.Meta(ge=1)] = 2_000
    confirm: dict[Name, Confirmation] = {}

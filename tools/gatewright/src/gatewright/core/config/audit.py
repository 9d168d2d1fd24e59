"""`[tool.gatewright.audit]`. Paths are from the root, in .gitignore syntax."""

from typing import Annotated, Literal

import msgspec

from gatewright.core.config.section import Name, Section

Severity = Literal["error", "warning"]
Level = Literal["error", "warning", "off"]
Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
Paths = Annotated[tuple[Text, ...], msgspec.Meta(min_length=1)]


class Exemption(Section):
    """Accepts one rule's findings under `path`; with `contains`, only on lines that hold that text."""

    rule: Text
    path: Text
    reason: Text
    contains: str = ""


class Shapes(Section):
    """Code patterns, in which `$A` stands for one expression and `$$$` for any number. JavaScript is `typescript`."""

    solidity: tuple[Text, ...] = ()
    typescript: tuple[Text, ...] = ()
    python: tuple[Text, ...] = ()


class ScopeRule(Section):
    """What the code under `paths` may not hold. Unless `required` is false, `paths` must match some code."""

    reason: Text
    paths: Paths
    names: tuple[Annotated[str, msgspec.Meta(pattern=r"^[\w$*?]+$")], ...] = ()
    imports: tuple[Text, ...] = ()
    shapes: Shapes = Shapes()
    severity: Severity = "error"
    required: bool = True

    def __post_init__(self) -> None:
        if not (self.names or self.imports or self.shapes != Shapes()):
            raise ValueError("The rule forbids nothing. Give `names`, `imports` or `shapes`")


class Audit(Section):
    """`shipped`, `tests` and `tooling` overrule what a file's name says that it is."""

    shipped: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    tooling: tuple[str, ...] = ()
    severity: dict[str, Level] = {}
    scope: dict[Name, ScopeRule] = {}
    exemptions: tuple[Exemption, ...] = ()

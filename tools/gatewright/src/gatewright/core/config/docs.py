"""`[tool.gatewright.docs]`. Paths are from the root; lists of them are in .gitignore syntax."""

import re
from typing import Literal

from gatewright.core.config.audit import Exemption, Level, Paths
from gatewright.core.config.section import Name, Section

Declaration = Literal["errors", "events", "functions"]


class Catalogue(Section):
    """Names in `sources`, each of which some page of `docs` and some file of `tests` must use.

    They are the Solidity declarations of one kind, or what the one group of `pattern` captures.
    """

    sources: Paths
    docs: Paths
    tests: Paths
    solidity: Declaration | None = None
    pattern: str | None = None
    required: bool = True

    def __post_init__(self) -> None:
        if bool(self.solidity) == bool(self.pattern):
            raise ValueError("Give either `solidity`, a kind of declaration, or `pattern`")
        try:
            groups = re.compile(self.pattern or "()").groups
        except re.error as error:
            raise ValueError(f"`pattern` is no regular expression: {error}") from None
        if groups != 1:
            raise ValueError("`pattern` needs exactly one group, around the name")


class Docs(Section):
    """`navigation` is a Markdown page that lists the folder `pages`, a mkdocs.yml or a SUMMARY.md."""

    navigation: str | None = None
    pages: str = "docs"
    exclude: tuple[str, ...] = ()
    severity: dict[str, Level] = {}
    catalogues: dict[Name, Catalogue] = {}
    exemptions: tuple[Exemption, ...] = ()

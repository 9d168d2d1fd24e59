"""The settings that detection proposes. One that the user has already made always wins."""

import tomllib
from typing import Any

from gatewright.core import config
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.toml_merge import merge


class Findings:
    """`commands` are the next steps that the findings call for, each with its purpose."""

    def __init__(self, run: Run, summary: Summary) -> None:
        self.run, self.summary = run, summary
        self.commands: list[tuple[str, str]] = []
        self._tables: list[tuple[tuple[str, ...], dict[str, Any]]] = []

    def propose(self, *table: str, **values: Any) -> None:
        """`table` is under [tool.gatewright]."""
        self._tables.append((table, {key.replace("_", "-"): value for key, value in values.items()}))

    def propose_for(self, package: Package, *table: str, **values: Any) -> None:
        self.propose("packages", package.name, *table, **values)

    def found(self, text: str) -> None:
        self.summary.found.append(text)

    def tell(self, text: str) -> None:
        self.summary.attention.append(text)

    def merged_into(self, manifest: str) -> str:
        for table, values in self._tables:
            manifest = merge(manifest, ("tool", "gatewright", *table), values)
        return merge(manifest, ("tool", "gatewright"), {})

    def applied(self) -> Run:
        """The repository as the gates will see it."""
        manifest = self.merged_into(Draft(self.run.root).text("pyproject.toml"))
        run = Run(self.run.root)
        run.config = config.parse(tomllib.loads(manifest)["tool"]["gatewright"])
        return run

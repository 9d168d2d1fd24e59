"""The checkout's files, as a user's repository gets them."""

import re
from collections.abc import Callable
from functools import cached_property

import tomlkit

from gatewright.core.errors import UsageError
from gatewright.core.workspace import LIBRARY
from gatewright.scaffold import gather
from gatewright.scaffold.gather import File

MANUAL = f"{LIBRARY}/docs"

_EXAMPLE = ("packages/", "tests/")
_GITIGNORE = """\
# A rule such as `docs/` or `coverage` in the repository's .gitignore must not drop a part of the library.
!*
__pycache__/
.*_cache/
.venv/
node_modules/
.env
.DS_Store
"""
_NOT_FOR_RUFF = '\n[tool.ruff]\nexclude = ["*"] # `ruff check .` at the root passes over this folder\n'
_NOT_FOR_BIOME = '{ "root": false, "files": { "includes": ["!**"] } }\n'


class Template:
    def __init__(self, source: dict[str, File]) -> None:
        self._source = source

    @classmethod
    def load(cls) -> "Template":
        if gather.ARCHIVE.is_file():
            return cls(gather.unpack(gather.ARCHIVE))
        if checkout := gather.checkout():
            return cls(gather.collect(checkout))
        raise UsageError(
            "This is a repository's own copy of Gatewright, which carries no template.",
            f"Run the `gatewright` that `uv tool install` gave you, without `uv run`. See {MANUAL}/adopting.md.",
        )

    def text(self, name: str) -> str:
        return self._source[name].content.decode()

    @cached_property
    def library(self) -> dict[str, File]:
        """The source and the manual, with what keeps the repository's own tools out of them."""
        source = self._under(f"{LIBRARY}/")
        manual = {f"{LIBRARY}/{name}": _moved_page(name, file) for name, file in self._under("docs/").items()}
        manifest = _without_own_tools(self.text(f"{LIBRARY}/pyproject.toml")) + _NOT_FOR_RUFF
        guards = {"pyproject.toml": manifest, ".gitignore": _GITIGNORE, "biome.json": _NOT_FOR_BIOME}
        return {**source, **manual, **{f"{LIBRARY}/{name}": File(text.encode()) for name, text in guards.items()}}

    @cached_property
    def github(self) -> dict[str, File]:
        return self._under(".github/")

    @cached_property
    def example(self) -> dict[str, File]:
        return self._under(_EXAMPLE)

    @cached_property
    def top(self) -> dict[str, File]:
        """Everything else. Like the example, it is the user's from the moment that it is written."""
        others = (LIBRARY, "docs/", ".github/", *_EXAMPLE)
        return {name: file for name, file in self._source.items() if not name.startswith(others)}

    @property
    def noxfile(self) -> str:
        return self.text("noxfile.py").partition(gather.OWN_CHECKS)[0].rstrip() + "\n"

    def _under(self, prefix: str | tuple[str, ...]) -> dict[str, File]:
        return {name: file for name, file in self._source.items() if name.startswith(prefix)}


def rewritten(file: File, change: Callable[[str], str]) -> File:
    return file._replace(content=change(file.content.decode()).encode())


def _moved_page(name: str, file: File) -> File:
    """A link that left docs/ for the root has two more folders to climb."""
    if not name.endswith(".md"):
        return file
    leaving = re.compile(rf"(?<=\]\()(?=(\.\./){{{name.count('/')}}})")
    return rewritten(file, lambda text: leaving.sub("../../", text))


def _without_own_tools(manifest: str) -> str:
    """The build hook and the tests stay behind, and so do their settings."""
    document = tomlkit.parse(manifest)
    document.pop("tool", None)
    return document.as_string().rstrip() + "\n"

"""Which source files count. This is the only place that decides: the tools' own settings do not."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gatewright.core.files import matcher, read_text
from gatewright.core.run import Run
from gatewright.core.workspace import SCRIPTS, Kind, Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.testcode import TEST_FILES, TEST_FOLDERS
from gatewright.gates.coverage.model import Language

GENERATED, EXCLUDED = "generated", "in `exclude`"

_LANGUAGES: dict[str, tuple[Language, Kind]] = {
    ".sol": ("solidity", "forge"),
    ".py": ("python", "python"),
    **dict.fromkeys(SCRIPTS, ("typescript", "node")),
}
# Relative to the package, in .gitignore syntax.
_LEFT_OUT = {
    "tests": " ".join((*TEST_FOLDERS, *TEST_FILES)),
    "mocks": "mock/ mocks/ __mocks__/ Mock[A-Z]*.sol *Mock.sol *.mock.*",
    "scripts": "/script/ /scripts/ *.s.sol /noxfile.py /tasks.py /setup.py /*.config.* /vitest.* .*",
    "examples and docs": "/example/ /examples/ /docs/ /benchmarks/",
    GENERATED: "generated/ __generated__/ typechain/ typechain-types/ /dist/ /build/ *.generated.* *.gen.* *_pb2*.py",
    "declarations": "*.d.ts *.d.mts *.d.cts",
}
_GENERATED_HEADER = re.compile(
    r"^\s*(//|/?\*|#|\"\"\").*(@generated|\bauto-?generated (by|file|code)|generated\b.*\bdo not (edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
_IGNORE_COMMENT = re.compile(
    r"#\s*pragma[:\s]?\s*no\s*(?:cover|branch)|(?://|/\*)[\s*]*(?:v8|c8|istanbul|node:coverage)\s+(?:ignore|disable)",
    re.IGNORECASE,
)


class Source(NamedTuple):
    """`file` is relative to the package. `ignore_comments` counts those that hide code from the tool."""

    package: Package
    file: str
    language: Language
    ignore_comments: int


class Scope:
    """`sources` are by path in the repository; `left_out` gives the reason for every other source file."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.sources: dict[str, Source] = {}
        self.left_out: dict[str, str] = {}
        self._by_package: dict[Package, dict[str, Source]] = defaultdict(dict)
        for package in run.workspace.packages:
            self._sort(package)

    def of(self, package: Package, language: Language | None = None) -> dict[str, Source]:
        return {path: each for path, each in self._by_package[package].items() if language in (None, each.language)}

    def why_out(self, package: Package, file: str, text: str = "") -> str | None:
        """Why a file does not count, by its name and, if it is given, its text."""
        settings, path = self._run.config.coverage, package.from_root(file)
        if matcher(settings.include)(path):
            return EXCLUDED if matcher(settings.exclude)(path) else None
        why = _by_default(package, file, text)
        return why or (EXCLUDED if matcher(settings.exclude)(path) else None)

    def _sort(self, package: Package) -> None:
        tests = {file.path for file in catalogue(self._run, package).files}
        for file in package.files:
            if not (language := language_of(package, file)) or (package.path / file).is_symlink():
                continue
            path, why = package.from_root(file), "tests" if file in tests else self.why_out(package, file)
            text = "" if why else source_text(package.path / file)
            if why := why or self.why_out(package, file, text):
                self.left_out[path] = why
            else:
                source = Source(package, file, language, len(_IGNORE_COMMENT.findall(text)))
                self.sources[path] = self._by_package[package][path] = source


def language_of(package: Package, file: str) -> Language | None:
    """None unless the file is source code of a kind that its package is."""
    found = _LANGUAGES.get(posixpath.splitext(file)[1])
    return found[0] if found and found[1] in package.kinds else None


def source_text(path: Path) -> str:
    return read_text(path, errors="replace")


def _by_default(package: Package, file: str, text: str) -> str | None:
    for why, patterns in _LEFT_OUT.items():
        if matcher(patterns.split())(file):
            return why
    if file.endswith(".sol") and not file.startswith(_solidity_folder(package)):
        return "outside forge's `src`"
    header = "\n".join(line[:300] for line in text.split("\n", 5)[:5])
    return GENERATED if _GENERATED_HEADER.search(header) else None


def _solidity_folder(package: Package) -> str:
    profiles = package.foundry_toml.get("profile", {})
    settings = {**package.default_profile, **profiles.get(package.settings.forge_profile, {})}
    detected = "contracts" if (package.path / "contracts").is_dir() and not (package.path / "src").is_dir() else "src"
    return f"{posixpath.normpath(str(settings.get('src', detected)))}/".removeprefix("./")

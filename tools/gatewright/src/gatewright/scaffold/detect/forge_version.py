"""The Foundry release that the repository uses, since its gas figures belong to that one."""

import posixpath
import re
from collections.abc import Iterator

from packaging.version import Version

from gatewright.core.config.toolchain import Toolchain
from gatewright.core.run import Run
from gatewright.core.toolchain import foundry, machine
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.habits import Habits
from gatewright.scaffold.toml_merge import lookup

DEFAULT = Toolchain().foundry
# `forge lint --deny`, which `nox -s lint` calls, came with this release.
OLDEST = "1.4.0"
# npm, where a machine without Foundry gets it, skipped the other releases before the default.
_ON_NPM = ("1.4.4", "1.5.1", "1.7.0")

_RELEASE = r"""["']?[v^~]?(\d+\.\d+\.\d+)(?![\w.-])"""
# By file name, the most deliberate pin first.
_PINS = (
    (r"\.foundry-version|\.foundryrc", rf"^\s*{_RELEASE}"),
    (r"\.tool-versions|\.?mise\.toml", rf"""^\S*(?:foundry|forge)\S*[ \t=]+(?:\{{ *version *= *)?{_RELEASE}"""),
    (r"package\.json", rf'"@foundry-rs/forge"\s*:\s*{_RELEASE}'),
    (r".*\.ya?ml", rf"foundry-toolchain@.*(?:\n(?![ \t]*- ).*){{0,6}}?\bversion:[ \t]*{_RELEASE}"),
    (r".*", rf"(?:\bFOUNDRY_VERSION[ \t]*[:?]*[:=]|foundryup[ \t]+(?:-i|--install|-v|--version))[ \t]*{_RELEASE}"),
)


def detect(findings: Findings, habits: Habits) -> None:
    run = findings.run
    if pinned := lookup(run.workspace.owner_of("").pyproject, "tool", "gatewright", "toolchain", "foundry"):
        findings.found(f"Foundry {pinned}, from pyproject.toml.")
        return
    installed = _installed(run)
    candidates = [*_pinned(habits), *([(installed, "the forge on PATH")] if installed else [])]
    version, origin = candidates[0] if candidates else (DEFAULT, "")
    if why := _unusable(version, installed):
        findings.tell(f"Foundry {version}, from {origin}, {why}. The pin is {DEFAULT}, so gas figures may move.")
        version = DEFAULT
    else:
        findings.found(f"Foundry {version}, from {origin}." if origin else f"No pinned Foundry; the pin is {DEFAULT}.")
    if not _is_fetchable(version):
        findings.tell(f"npm has no Foundry {version}, so CI and every other machine must have it on PATH.")
    findings.propose("toolchain", foundry=version)


def _pinned(habits: Habits) -> Iterator[tuple[str, str]]:
    for names, pattern in _PINS:
        for name, text in habits.texts.items():
            if re.fullmatch(names, posixpath.basename(name)) and (found := re.search(pattern, text, re.MULTILINE)):
                yield found[1], name


def _installed(run: Run) -> str | None:
    """A nightly is no release, and cannot be pinned."""
    versions = (foundry.version_of(run, path, "forge") for path in machine.on_path("forge"))
    return next((each for each in versions if each and re.fullmatch(r"\d+\.\d+\.\d+", each)), None)


def _unusable(version: str, installed: str | None) -> str | None:
    if Version(version) < Version(OLDEST):
        return f"is older than {OLDEST}, the oldest that Gatewright drives"
    return None if version == installed or _is_fetchable(version) else "is neither on PATH nor on npm"


def _is_fetchable(version: str) -> bool:
    return version in _ON_NPM or Version(version) >= Version(DEFAULT)

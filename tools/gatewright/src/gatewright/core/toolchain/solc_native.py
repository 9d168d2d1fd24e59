"""Native solc: the one that forge or the user installed, else the Solidity team's build."""

from hashlib import sha256
from pathlib import Path

import msgspec

from gatewright.core.errors import CouldNotRun
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, machine
from gatewright.core.toolchain.tool import Tool, host, may_download, registries_only

SOURCE = "soliditylang.org"
_SILENCE_SECONDS = 10
_RETRY_SECONDS = 24 * 3600


class _Build(msgspec.Struct):
    path: str
    sha256: str


class _Index(msgspec.Struct):
    builds: list[_Build]
    releases: dict[str, str]


class _Unavailable(Exception):
    """The host cannot be reached, or has no build that runs here. npm's solc stands in."""


def find(run: Run, version: str) -> Tool | None:
    return _on_machine(run, version) or _downloaded(run, version)


def at(run: Run, path: Path, source: str) -> Tool | None:
    """The solc at `path`, if it is one. It may be somebody's own launcher of the wasm build."""
    if not (full := machine.version_of(run, path, "solc", r"Version: (\S+)")):
        return None
    return Tool("solc", full.partition("+")[0], path, f"{source} (wasm)" if "Emscripten" in full else source)


def _on_machine(run: Run, version: str) -> Tool | None:
    homes = (
        Path.home() / ".svm",
        machine.folder("XDG_DATA_HOME", "~/.local/share") / "svm",
        Path.home() / "Library/Application Support/svm",
    )
    name = f"solc-{version}"
    kept = [*(home / version / name for home in homes), Path.home() / ".solc-select/artifacts" / name / name]
    # Not solc-select's script, whose version can be switched under a running build.
    unversioned = [path for path in machine.on_path("solc") if machine.is_direct(path, "solc")]
    found = (at(run, path, "machine") for path in (*machine.programs(kept), *machine.on_path(name), *unversioned))
    return next((tool for tool in found if tool and tool.version == version), None)


def _downloaded(run: Run, version: str) -> Tool | None:
    key, mirror = f"solc/{version}", run.config.toolchain.solc_mirror.rstrip("/")
    # Behind a firewall that drops packets, every run would wait for the timeout again.
    failure = cache.Setback(f"solc {version} {mirror}", _RETRY_SECONDS)
    if not cache.has(key, "solc") and (registries_only() or not may_download(run) or failure.is_recent()):
        return None
    try:
        folder = cache.fetched(
            run, key, f"solc {version}", SOURCE, lambda into: _download(run, mirror, version, into), "solc"
        )
    except _Unavailable as error:
        log.info("no native solc %s (%s): using the slower one from npm", version, error)
        failure.note()
        return None
    return Tool("solc", version, folder / "solc", SOURCE)


def _download(run: Run, mirror: str, version: str, folder: Path) -> None:
    system, processor = host()
    # The builds for macOS are universal, or run under Rosetta.
    platform = "macosx-amd64" if system == "darwin" else f"linux-{processor.replace('x64', 'amd64')}"
    build = _build(_get(f"{mirror}/{platform}/list.json"), version)
    program = _get(f"{mirror}/{platform}/{build.path}")
    if sha256(program).hexdigest() != build.sha256.removeprefix("0x"):
        raise CouldNotRun(
            f"The download of solc {version} does not match its published SHA-256.",
            "Run again. If it persists, check your proxy, or set GATEWRIGHT_REGISTRIES_ONLY=1.",
        )
    (folder / "solc").write_bytes(program)
    (folder / "solc").chmod(0o755)
    if not (tool := at(run, folder / "solc", SOURCE)) or tool.version != version:
        raise _Unavailable("it does not run on this machine")


def _build(listing: bytes, version: str) -> _Build:
    try:
        index = msgspec.json.decode(listing, type=_Index)
    except msgspec.DecodeError:
        raise _Unavailable("the list of builds is unreadable") from None
    for build in index.builds:
        if build.path == index.releases.get(version):
            return build
    raise _Unavailable("none is published for this platform")


def _get(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    try:
        with urlopen(Request(url, headers={"User-Agent": "gatewright"}), timeout=_SILENCE_SECONDS) as reply:
            return bytes(reply.read())
    except (OSError, HTTPException, ValueError) as error:
        raise _Unavailable(error) from None

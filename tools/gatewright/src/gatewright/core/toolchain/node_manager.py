"""pnpm, npm, yarn or bun: the version that `packageManager` pins, else one that reads the lockfile."""

import re
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha512
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, machine, npm
from gatewright.core.toolchain.node_workspace import LOCKFILES, NodeWorkspace, manifest, yaml_value
from gatewright.core.toolchain.tool import Tool, host

_BERRY = "@yarnpkg/cli-dist"
_PIN = re.compile(r"(pnpm|npm|yarn|bun)@([0-9]+\.[0-9]+\.[0-9]+(?:-[\w.]+)?)(?:\+(\w+)\.([0-9a-f]+))?")
_EXACT = r"[0-9]+\.[0-9]+\.[0-9]+"
_LOCKED_PNPM = re.compile(rf"(?s)packageManagerDependencies:.*?\spnpm:\s+specifier:[^\n]*\s+version: ({_EXACT})")


class Wanted(NamedTuple):
    """`version` is fetched unless the machine has one that `accepts` matches."""

    name: str
    version: str
    accepts: str
    sha512: str = ""


# Without a pin: by manager, the first row whose pattern is found near the top of the lockfile.
_BY_LOCKFILE = (
    (r"lockfileVersion: ['\"]?5", Wanted("pnpm", "7.33.7", r"7\..*")),
    (r"lockfileVersion: ['\"]?6", Wanted("pnpm", "8.15.9", r"8\..*")),
    (r"", Wanted("pnpm", "10.18.3", r"(9|\d\d)\..*")),
    (r"__metadata:\s+version: [4-6]\b", Wanted("yarn", "3.8.7", r"[23]\..*")),
    (r"__metadata:\s+version: [78]\b", Wanted("yarn", "4.10.3", r"4\.(\d|10)\..*")),
    (r"__metadata:", Wanted("yarn", "4.19.0", r"4\.(19|[2-9]\d)\..*")),
    (r"", Wanted("yarn", "1.22.22", r"1\..*")),
    (r"", Wanted("bun", "1.5.0", r".*")),
    (r"", Wanted("npm", "10.9.4", r"([7-9]|\d\d)\..*")),
)


def resolve(run: Run, workspace: NodeWorkspace) -> Tool:
    asked = wanted(workspace)
    return _checked_in(workspace, asked) or run.once(
        ("manager", asked), lambda: _on_machine(run, asked) or _fetch(run, asked)
    )


def wanted(workspace: NodeWorkspace) -> Wanted:
    if pinned := _pinned(workspace):
        return pinned
    name = _named(workspace)
    lockfile = lockfile_of(workspace, name)
    top = machine.head(lockfile, 2048).decode(errors="replace") if lockfile else ""
    if locked := _LOCKED_PNPM.search(top):  # every pnpm hands over to that one
        return Wanted(name, locked[1], re.escape(locked[1]))
    return next(row for pattern, row in _BY_LOCKFILE if row.name == name and re.search(pattern, top))


def lockfile_of(workspace: NodeWorkspace, name: str) -> Path | None:
    return next((path for path in workspace.lockfiles if LOCKFILES[path.name] == name), None)


def flavour(manager: Tool | Wanted) -> str:
    """The manager's name, or `berry` for yarn 2 and later, which is another program."""
    return "berry" if manager.name == "yarn" and not manager.version.startswith("1.") else manager.name


def _declared(workspace: NodeWorkspace) -> dict[str, Any]:
    engines = workspace.manifest.get("devEngines")
    found = engines.get("packageManager") if isinstance(engines, dict) else None
    return found if isinstance(found, dict) and found.get("name") in LOCKFILES.values() else {}


def _pinned(workspace: NodeWorkspace) -> Wanted | None:
    pin, declared = workspace.manifest.get("packageManager"), _declared(workspace)
    if not pin and re.fullmatch(_EXACT, str(declared.get("version"))):
        pin = f"{declared['name']}@{declared['version']}"
    if not pin:
        return None
    if not (match := _PIN.fullmatch(str(pin))):
        raise UsageError(
            f"{workspace.root / 'package.json'} has the packageManager `{pin}`.",
            "Give pnpm, npm, yarn or bun with a full version, such as pnpm@10.18.3.",
        )
    name, version, algorithm, digest = match.groups()
    return Wanted(name, version, re.escape(version), digest if algorithm == "sha512" else "")


def _named(workspace: NodeWorkspace) -> str:
    if declared := _declared(workspace):
        return str(declared["name"])
    names = {LOCKFILES[path.name] for path in workspace.lockfiles}
    if len(names) > 1:
        raise UsageError(
            f"{workspace.root} has lockfiles of {' and '.join(sorted(names))}.",
            "Delete the one that is not used, or set `packageManager` in package.json.",
        )
    return names.pop() if names else "pnpm" if (workspace.root / "pnpm-workspace.yaml").is_file() else "npm"


def _checked_in(workspace: NodeWorkspace, asked: Wanted) -> Tool | None:
    """Every yarn hands over to the release that `yarnPath` names, whatever is pinned."""
    settings = workspace.root / ".yarnrc.yml"
    if asked.name != "yarn" or not settings.is_file() or not (named := yaml_value(settings, "yarnPath")):
        return None
    release = workspace.root / str(named)
    version = re.search(rf"yarn-({_EXACT}.*)\.c?js$", release.name)
    if not release.is_file() or not version:
        raise UsageError(f"{settings} names `{named}`, which is no release.", "Run `yarn set version`.")
    if _pinned(workspace) and version[1] != asked.version:
        raise UsageError(
            f"`packageManager` pins yarn {asked.version}, but {settings} names {version[1]}.",
            f"Run `yarn set version {asked.version}`.",
        )
    return Tool("yarn", version[1], release, "repository")


def _on_machine(run: Run, asked: Wanted) -> Tool | None:
    for path in machine.on_path(asked.name):
        version = _installed_version(run, path, asked.name)
        if version and re.fullmatch(asked.accepts, version):
            return Tool(asked.name, version, path.resolve(), "machine")
    return None


def _installed_version(run: Run, path: Path, name: str) -> str | None:
    """None for corepack and other shims, which choose a version of their own, and may download it."""
    if machine.is_direct(path, name):
        return machine.version_of(run, path, name, rf"^({_EXACT}\S*)")
    for folder in path.resolve().parents[:2]:
        if (found := manifest(folder)).get("name") in (name, _BERRY):
            return str(found.get("version"))
    return None


def _fetch(run: Run, asked: Wanted) -> Tool:
    package, what = _BERRY if flavour(asked) == "berry" else asked.name, f"{asked.name} {asked.version}"
    folder = npm.install(run, package, asked.version, what)
    program = next((path for path in _programs(folder, asked.name) if path.is_file()), None)
    if not program:
        raise machine.wrong_download(what, None, folder)
    if asked.sha512 and _sha512(folder, package, program) != asked.sha512:
        raise CouldNotRun(
            f"The fetched {what} does not have the SHA-512 that `packageManager` gives.",
            f"Check the pin and your registry, and delete {folder}.",
        )
    return Tool(asked.name, asked.version, npm.executable(program), "npm")


def _programs(folder: Path, name: str) -> Iterator[Path]:
    """bun and recent pnpm keep the binary in a package for the platform, where a script would find it."""
    system, processor = host()
    modules = folder / "node_modules"
    yield modules / f"@pnpm/exe.{system}-{processor}/pnpm"
    yield modules / f"@oven/bun-{system}-{processor.replace('arm64', 'aarch64')}/bin/bun"
    if name != "bun":
        yield (modules / ".bin" / name).resolve()


def _sha512(folder: Path, package: str, program: Path) -> str:
    """As corepack reckons it: of the script for yarn 2 and later, else of the tarball."""
    if package == _BERRY:
        return cache.remembered(program, "sha512", lambda: sha512(program.read_bytes()).hexdigest())
    locked = files.read_json(folder / "package-lock.json", dict[str, Any])["packages"]
    entry = next(value for key, value in locked.items() if key.endswith(f"node_modules/{package}"))
    return b64decode(entry.get("integrity", "").removeprefix("sha512-")).hex()

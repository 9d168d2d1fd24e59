"""A throwaway project, outside the workspace, into which pnpm installs tarballs as a consumer would."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from gatewright.core import environment, files
from gatewright.core.errors import CouldNotRun
from gatewright.core.process import Argv
from gatewright.core.run import Run
from gatewright.core.toolchain import node, npm
from gatewright.core.toolchain.tool import may_download
from gatewright.gates.package import outage
from gatewright.gates.package.children import child
from gatewright.gates.package.npm.tarball import Tarball

PNPM = "12.31.0"

_SETTINGS = {
    "ignoreScripts": True,
    "ignorePnpmfile": True,
    "autoInstallPeers": True,
    # A package must not get by on what its dependencies bring along.
    "hoist": False,
    "updateNotifier": False,
    "virtualStoreType": "project",
    # Consumers who use npm get a release at once, and a sibling may have been published a minute ago.
    "minimumReleaseAge": 0,
    "fetchRetries": 2,
    "fetchRetryMintimeout": 200,
    "fetchRetryMaxtimeout": 2000,
}
_REGISTRY_LINE = re.compile(r"^\s*(?:(?:@[^:\s]+:)?registry|//\S+?|ca|strict-ssl|(?:https-|no)?proxy)\s*=.*$", re.M)


def install(
    run: Run, tarball: Tarball, siblings: Sequence[Tarball], wanted: Mapping[str, str], **settings: object
) -> Path:
    """A new consumer of `tarball` and `wanted`. Siblings come from their tarballs, whoever needs them."""
    consumer = folder(run)
    local = {each.manifest.name: _link(each, consumer, n) for n, each in enumerate([*siblings, tarball])}
    direct = {name: local.get(name, range) for name, range in {**wanted, tarball.manifest.name: ""}.items()}
    (consumer / "package.json").write_text(json.dumps({"private": True, "dependencies": direct}))
    (consumer / "pnpm-workspace.yaml").write_text(json.dumps({**_SETTINGS, "overrides": local, **settings}))
    argv: Argv = [*_pnpm(run), "install", "--ignore-scripts", "--no-frozen-lockfile", *registry_flags(run)]
    outage.require(
        child(run, argv, consumer, installer_env(run)),
        f"Installing {tarball.archive.path.name}",
        "A dependency or peer names a package or range that the registry does not have: correct package.json.",
    )
    return consumer


def folder(run: Run) -> Path:
    """An empty project with the repository's registries, from which Node can find no other package."""
    consumer = run.scratch("consumer", outside=True)
    for parent in consumer.parents:
        if parent == run.root or (parent / "node_modules").is_dir():
            raise CouldNotRun(
                f"A consumer under {consumer.parent} could resolve packages from {parent}.",
                "Point TMPDIR at a folder outside the repository, with no node_modules above it.",
            )
    if (run.root / ".npmrc").is_file():
        (consumer / ".npmrc").write_text("\n".join(_REGISTRY_LINE.findall(files.read_text(run.root / ".npmrc"))))
    return consumer


def installer_env(run: Run) -> dict[str, str]:
    return node.path_with({**environment.for_installers(run), "NO_COLOR": "1"}, node.runtime(run))


def registry_flags(run: Run) -> list[str]:
    """pnpm does not read npm's variable, which is how most CI names a mirror."""
    named = [value for name, value in installer_env(run).items() if name.lower() == "npm_config_registry"]
    return [*(f"--registry={url}" for url in named[:1] if url), *([] if may_download(run) else ["--offline"])]


def installed_version(consumer: Path, name: str) -> str:
    manifest = consumer / "node_modules" / name / "package.json"
    return str(json.loads(files.read_text(manifest)).get("version")) if manifest.is_file() else "absent"


def _link(tarball: Tarball, consumer: Path, number: int) -> str:
    """A plain name inside the consumer, since `#` or `%` in a path would be read as part of a URL."""
    (consumer / f"{number}.tgz").symlink_to(tarball.archive.path)
    return f"file:{consumer}/{number}.tgz"


def _pnpm(run: Run) -> list[Path]:
    package = (node.tool(run, "pnpm", PNPM) / "node_modules" / "pnpm").resolve()
    if native := next(package.parent.glob("@pnpm/exe.*/pnpm"), None):
        return [npm.executable(native)]
    raise CouldNotRun(f"pnpm {PNPM} has no binary for this platform.", "Run the gate on Linux or macOS.")

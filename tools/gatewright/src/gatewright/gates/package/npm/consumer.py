"""A throwaway project, outside the workspace, into which pnpm installs tarballs as a consumer would."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gatewright.core import environment, files
from gatewright.core.errors import CouldNotRun
from gatewright.core.process import Argv
from gatewright.core.run import Run
from gatewright.core.toolchain import node, npm
from gatewright.core.toolchain.tool import may_download
from gatewright.gates.package import outage
from gatewright.gates.package.children import child
from gatewright.gates.package.npm import store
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


@contextmanager
def installed(
    run: Run,
    tarballs: Sequence[Tarball],
    wanted: Mapping[str, str],
    kept_in: Path | None = None,
    **settings: object,
) -> Iterator[Path]:
    """A new consumer of the first tarball and `wanted`. The others are its siblings, whoever needs them.

    With `kept_in`, only the tarballs are unpacked for this consumer alone.
    """
    consumer, tarball = folder(run), tarballs[0]
    local = {each.manifest.name: _link(each, consumer, number) for number, each in enumerate(tarballs)}
    direct = {name: local.get(name, range) for name, range in {**wanted, tarball.manifest.name: ""}.items()}
    (consumer / "package.json").write_text(json.dumps({"private": True, "dependencies": direct}))
    settings = {**_SETTINGS, **(store.settings(kept_in) if kept_in else {}), "overrides": local, **settings}
    (consumer / "pnpm-workspace.yaml").write_text(json.dumps(settings))
    argv: Argv = [*_pnpm(run), "install", "--ignore-scripts", "--no-frozen-lockfile", *registry_flags(run)]
    outage.require(
        child(run, argv, consumer, installer_env(run)),
        f"Installing {tarball.archive.path.name}",
        "A dependency or peer names a package or range that the registry does not have: correct package.json.",
    )
    own = store.folders_of(consumer, local) if kept_in else set()
    try:
        yield consumer
    finally:
        # Now, beside the other rows' work, rather than one after another when the run ends.
        for each in (*own, consumer):
            shutil.rmtree(each, ignore_errors=True)


def folder(run: Run) -> Path:
    """An empty project with the repository's registries, from which Node can find no other package."""
    consumer = run.scratch("consumer", outside=True)
    if parent := store.leak_above(run, consumer):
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
    """A plain name, since `#` or `%` would be read as part of a URL; and a new one, which no store has seen."""
    (link := consumer / f"{consumer.name}-{number}.tgz").symlink_to(tarball.archive.path)
    return f"file:{link}"


def _pnpm(run: Run) -> list[Path]:
    package = (node.tool(run, "pnpm", PNPM) / "node_modules" / "pnpm").resolve()
    if native := next(package.parent.glob("@pnpm/exe.*/pnpm"), None):
        return [npm.executable(native)]
    raise CouldNotRun(f"pnpm {PNPM} has no binary for this platform.", "Run the gate on Linux or macOS.")

"""Getting a tarball: packed by the package manager that publishes it, or fetched from the registry."""

from pathlib import Path

from gatewright.core.errors import GateFailed
from gatewright.core.process import Argv
from gatewright.core.run import Run
from gatewright.core.toolchain import node, node_manager, npm
from gatewright.engines import build
from gatewright.gates.package import outage
from gatewright.gates.package.children import child, slot
from gatewright.gates.package.npm import consumer
from gatewright.gates.package.publishable import Source

NPM = "10.9.4"

_PACK = {
    "pnpm": ("pack", "--pack-destination", "{folder}"),
    "npm": ("pack", "--dry-run=false", "--pack-destination", "{folder}"),
    "yarn": ("pack", "--non-interactive", "--filename", "{folder}/{file}"),
    "berry": ("pack", "--out", "{folder}/{file}"),
    "bun": ("pm", "pack", "--destination", "{folder}"),
}


def from_source(run: Run, source: Source) -> Path:
    package = source.package
    tools = node.environment(run, package)
    with slot(run, "builds"):
        if "forge" in package.kinds:  # its artifacts may be shipped, or feed the build script
            from gatewright.engines.forge import Forge

            Forge(run, package).build()
        build.node_package(run, package)
    folder = run.scratch("tarball", outside=True)
    file = f"{source.name.removeprefix('@').replace('/', '-')}-{package.package_json.get('version')}.tgz"
    command = [each.format(folder=folder, file=file) for each in _PACK[node_manager.flavour(tools.manager)]]
    env = build.script_env(run, package, tools)
    with build.lock(run, package), build.tracked_files_kept(run, package, "Packing"):
        # Without a `build` script, only `prepack` or `prepare` can make the output.
        build.set_output_aside(run, package)
        child(run, tools.manage(*command), _published_folder(source, tools), env).require(
            f"Packing {package.name}: {tools.manager.name}", "Correct what it reports.", GateFailed
        )
    return _only_tarball(folder, f"Packing {package.name}")


def from_registry(run: Run, name: str, version: str) -> Path:
    """npm, because pnpm has no command that keeps the tarball."""
    folder = consumer.folder(run)
    program = npm.install(run, "npm", NPM) / "node_modules/npm/bin/npm-cli.js"
    patience = ("--fetch-retries=2", "--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=2000")
    argv: Argv = [node.runtime(run).path, program, "pack", f"{name}@{version}", "--ignore-scripts", "--prefer-online"]
    outage.require(
        child(run, [*argv, *patience, *consumer.registry_flags(run)], folder, consumer.installer_env(run)),
        f"Fetching {name}@{version} from npm",
        "The registry does not serve that version: check the name, and that the release finished.",
    )
    return _only_tarball(folder, f"Fetching {name}@{version}")


def _published_folder(source: Source, tools: node.NodeEnv) -> Path:
    """pnpm follows `publishConfig.directory` itself. With the others, release tools publish from there."""
    declared = (source.package.package_json.get("publishConfig") or {}).get("directory")
    directory = source.shipping.directory or (declared if tools.manager.name != "pnpm" else None)
    folder = source.package.path / (directory or ".")
    if not (folder / "package.json").is_file():
        raise GateFailed(
            f"{source.package.name} is published from `{directory}`, which has no package.json.",
            "Have the `build` script write one there.",
        )
    return folder


def _only_tarball(folder: Path, what: str) -> Path:
    if len(found := list(folder.glob("*.tgz"))) != 1:
        raise GateFailed(f"{what} gave {len(found)} tarballs.", "Run the package manager's `pack` to see why.")
    return found[0]

"""The Solidity team's npm build, behind a launcher that speaks the command line of native solc."""

import shlex
from pathlib import Path

from gatewright.core import environment, files, process
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, machine, node_runtime, npm
from gatewright.core.toolchain.tool import Tool

SOURCE = "npm (wasm)"
_DRIVER = Path(__file__).with_name("solc_driver.cjs")
# solc recurses deeply, and native builds have the usual 8 MiB for it; Node allows under one.
_STACK = "--stack-size=7000"
# These were published with a faulty compiler, and published again under a suffix.
_REPUBLISHED = ("0.8.7", "0.8.14", "0.8.23")

# forge asks for the version on every run, even when it has nothing to compile.
_LAUNCHER = """#!/bin/sh
case " $* " in *" --version "*)
  echo "solc, the solidity compiler commandline interface"
  echo {version}
  exit
esac
unset NODE_OPTIONS
exec {command} "$@"
"""


def launcher(run: Run, version: str) -> Tool:
    published = f"{version}-fixed" if version in _REPUBLISHED else version
    package = npm.install(run, "solc", published, f"solc {version}")
    node, driver = node_runtime.any_node(run), _DRIVER.read_bytes()

    def fill(folder: Path) -> None:
        files.write(folder / _DRIVER.name, driver)
        soljson = package / "node_modules/solc/soljson.js"
        command = [str(node.path), _STACK, str(folder / _DRIVER.name), str(soljson)]
        result = process.run([*command, "--prepare"], env=environment.for_installers(run))
        found = result.require(f"solc {version} from npm", f"Delete {package}.").stdout.strip()
        if found.partition("+")[0] != version:
            raise machine.wrong_download(f"solc {version}", found, package)
        script = _LAUNCHER.format(version=shlex.quote(f"Version: {found}"), command=shlex.join(command))
        files.write(folder / "solc", script)
        (folder / "solc").chmod(0o755)

    key = f"launchers/solc-{version}-{cache.digest(str(package), node, driver, _STACK, _LAUNCHER)}"
    return Tool("solc", version, cache.entry(key, fill, "solc") / "solc", SOURCE)

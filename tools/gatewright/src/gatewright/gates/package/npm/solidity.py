"""The `solidity` row: forge compiles an import of each shipped source from a consumer."""

import json
import re
from pathlib import Path
from typing import Any

from gatewright.core import environment
from gatewright.core.errors import GateFailed
from gatewright.core.process import Argv
from gatewright.core.run import Run
from gatewright.core.toolchain import foundry, solc
from gatewright.core.workspace import Package
from gatewright.gates.package.children import child
from gatewright.gates.package.npm.tarball import Tarball
from gatewright.gates.package.rows import Problem, Promise, skipped_entry
from gatewright.gates.verdict import plural

# Remappings name one folder for each package, so Solidity consumers have a flat node_modules.
LAYOUT: dict[str, Any] = {"nodeLinker": "hoisted", "hoist": True}
_NOT_FOUND = re.compile(r'Source "([^"]+)" not found|failed to resolve file: "([^"]+)"|Unable to resolve imports')


def configuration(run: Run, tarball: Tarball, promise: Promise) -> str:
    return f"forge {run.config.toolchain.foundry}, {plural(len(_sources(tarball, promise)), 'source')} imported"


def problems(run: Run, consumer: Path, tarball: Tarball, package: Package | None, promise: Promise) -> list[Problem]:
    if not (sources := _sources(tarball, promise)):
        return [Problem("no-sources", "`skip-entries` leaves no Solidity source to import. Narrow it.")]
    _write_project(consumer, [f"{tarball.manifest.name}/{source}" for source in sources])
    try:
        compilers = solc.forge_env(run, consumer, {"src": "probe", "solc": _pinned_solc(package)})
    except GateFailed as error:
        return [_explain(error.output)]
    # This command asks solc for no bytecode, which would depend on the consumer's optimizer settings.
    argv: Argv = [foundry.tool(run, "forge").path, "selectors", "list"]
    result = child(run, argv, consumer, {**environment.for_tests(run), **compilers})
    return [] if result.ok else [_explain(result.output)]


def _sources(tarball: Tarball, promise: Promise) -> list[str]:
    return [source for source in tarball.solidity if not skipped_entry(f"./{source}", promise)]


def _pinned_solc(package: Package | None) -> str | None:
    profile = package.default_profile if package else {}
    pin = str(profile.get("solc") or profile.get("solc_version"))
    return pin if re.fullmatch(r"[\d.]+", pin) else None


def _write_project(consumer: Path, imports: list[str]) -> None:
    """A file for each import, since sources may need different compilers or reuse a name."""
    (consumer / "probe").mkdir()
    for number, path in enumerate(imports):
        code = f"// SPDX-License-Identifier: MIT\nimport {json.dumps(path)};\ncontract Probe{number} {{}}\n"
        (consumer / "probe" / f"Probe{number}.sol").write_text(code)
    installed = sorted(path.name for path in consumer.glob("node_modules/[!.]*"))
    remappings = json.dumps([f"{name}/=node_modules/{name}/" for name in installed])
    (consumer / "foundry.toml").write_text(
        f'[profile.default]\nsrc = "probe"\nlibs = ["node_modules"]\n'
        f"auto_detect_remappings = false\nremappings = {remappings}\n"
    )


def _explain(output: str) -> Problem:
    if missing := _NOT_FOUND.search(output):
        name = (missing[1] or missing[2] or "a file").rpartition("node_modules/")[2]
        return Problem(
            "import-not-found",
            f"A shipped source imports {name}, which consumers do not get. Ship it or add its package to "
            "`dependencies`, and import by relative path or package name: your remappings do not travel.",
            output,
        )
    return Problem("solc", "The shipped sources do not compile in a consumer; the output has solc's error.", output)

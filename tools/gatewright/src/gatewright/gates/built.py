"""Builds the packages that another package's tests use, so that they never meet stale output."""

import os
from pathlib import Path
from zipfile import ZipFile

from gatewright.core import environment, files
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.core.workspace import Package
from gatewright.engines import build
from gatewright.engines.forge import Forge
from gatewright.engines.runners.job import Instrument, Job
from gatewright.gates import graph, static

_ARTIFACT = r"""\.sol/|["'`/](forge-)?(out|artifacts)["'`/]"""


def contracts_for(run: Run, package: Package) -> None:
    """Compile the Foundry projects whose artifacts a package's scripts read, or those would be stale or absent."""
    projects, real = run.workspace.of_kind("forge"), run.origin or run
    if not projects or package.name not in real.once("artifact readers", lambda: _artifact_readers(real)):
        return
    users = graph.dependents(real)
    reader = real.workspace.owner_of(package.folder)
    used = {package.name, *(each.name for each in real.workspace.of_kind("forge") if reader in users.get(each, ()))}
    for project in [each for each in projects if each.name in used] or projects:
        Forge(run, project).build()


def _artifact_readers(run: Run) -> set[str]:
    scripts = (*static.SUFFIXES["node"], *static.SUFFIXES["python"])
    return {run.workspace.owner_of(file).name for file, _ in graph.search(run, _ARTIFACT) if file.endswith(scripts)}


def for_job(run: Run, job: Job, instrument: Instrument) -> Instrument:
    """Build what the job uses. For `uses-built`, the result puts Node on PATH and, in e2e, wheels on PYTHONPATH."""
    contracts_for(run, job.package)
    if not job.package.settings.uses_built or job.tier in ("unit", "invariant"):
        return instrument
    is_used = files.matcher(job.package.settings.uses_built)
    used = [each for each in run.workspace.packages if each.folder and is_used(f"{each.folder}/")]
    base, env = environment.for_tests(run, job.package.path), dict[str, str]()
    for package in (each for each in used if "node" in each.kinds):
        build.node_package(run, package)
        env["PATH"] = node.path_with(base, node.runtime(run))["PATH"]
    if job.tier == "e2e" and (wheels := [str(_wheel(run, each)) for each in used if "python" in each.kinds]):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*wheels, base.get("PYTHONPATH")]))
    return lambda job: (extras := instrument(job))._replace(env={**env, **extras.env})


def _wheel(run: Run, package: Package) -> Path:
    """A folder with the contents of the package's wheel, which hide its editable install."""
    from gatewright.gates.package.python import pack

    def unpack() -> Path:
        folder = run.scratch("built")
        with ZipFile(pack.from_source(run, package)[0]) as wheel:
            wheel.extractall(folder)
        return folder

    return run.once(("unpacked wheel", package.name), unpack)

"""Solidity, through `forge coverage`. It compiles in memory, so the build cache stays as it is."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright.core.run import Run
from gatewright.engines.forge import Forge
from gatewright.engines.report import Check
from gatewright.engines.runners.job import Extras, Job
from gatewright.engines.tier_rules import as_tier
from gatewright.gates.coverage import lcov
from gatewright.gates.coverage.model import Coverage
from gatewright.gates.coverage.probes.probe import Probe, report_text
from gatewright.gates.coverage.scope import Scope

# Case matters: forge's standing warning speaks of "stack too deep" on every run.
_NEEDS_IR = re.compile(r"Stack too deep|too deep in(side)? the stack|via-ir|IR pipeline|only supported by the IR")
_SUMMARY_ROW = re.compile(r"^\| (.+\.sol) +\|[^|]*\|[^|(]*\((\d+)/(\d+)\)", re.MULTILINE)


class ForgeProbe(Probe):
    def __init__(self, run: Run, scope: Scope) -> None:
        super().__init__(run, scope)
        self._folders: dict[Path, Job] = {}
        self._statements: dict[Path, list[tuple[str, str, str]]] = {}

    def extras(self, job: Job) -> Extras:
        settings, folder = self.run.config.coverage, self.run.scratch("forge-coverage")
        forge = Forge(as_tier(self.run, job.tier), job.package)
        self._folders[folder] = job
        self.tools[job.package.name]["forge"] = forge.tool.version
        if forge.profile != "default":
            self.tools[job.package.name][f"forge profile of the {job.tier} tier"] = forge.profile
        args = [
            *("--report=lcov", "--report=summary", f"--report-file={folder / 'lcov.info'}"),
            f"--threads={settings.threads}",
            "--no-match-coverage=^node_modules/",  # which also overrides the project's own pattern
            *(["--ir-minimum"] if settings.uses_ir(job.package.name) else []),
        ]
        return Extras(
            args,
            _without_memory(forge, folder),
            "coverage",
            lambda result: self._statements.update({folder: _SUMMARY_ROW.findall(result.stdout)}),
        )

    def collect(self) -> Iterator[Coverage]:
        for folder, job in self._folders.items():
            report = lcov.parse(report_text(folder / "lcov.info", job), "forge")
            # forge gives statements only as a count. As numbered points, several runs merge to the best of them.
            for path, covered, total in self._statements[folder]:
                if path in report:
                    report[path]["statements"] = {f"0:{at}": int(at < int(covered)) for at in range(int(total))}
            # Another package compiles these files under its own settings, so only their own tests count.
            found = self.in_scope(job.package.path, report)
            yield {path: file for path, file in found.items() if self.scope.sources[path].package is job.package}

    def explain(self, failure: Check) -> Check:
        if not _NEEDS_IR.search(failure.output):
            return failure
        remedy = (
            "It fails with `ir-minimum` too: give the function that solc names fewer locals."
            if self.run.config.coverage.uses_ir(failure.package)
            else f'Set `ir-minimum = ["{failure.package}"]` under [tool.gatewright.coverage].'
        )
        reason = f"forge measures coverage without the optimizer, and cannot compile this project so. {remedy}"
        return replace(failure, outcome="error", reason=reason)


def _without_memory(forge: Forge, folder: Path) -> dict[str, str]:
    """Inputs that the fuzzer kept from earlier runs would make the figures depend on the machine."""
    return {name: str(folder / name.lower()) for name in forge.fuzz_folders}

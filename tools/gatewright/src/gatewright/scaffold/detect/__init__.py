"""What an existing repository holds, and the settings that it needs. Nothing is compiled, run or written."""

from gatewright.core.run import Run
from gatewright.scaffold.detect import baselines, chains, forge_settings, forge_version, packages, tiers
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.habits import Habits
from gatewright.scaffold.summary import Summary

__all__ = ["Findings", "survey"]


def survey(run: Run, summary: Summary) -> Findings:
    findings, habits = Findings(run, summary), Habits(run)
    forge_version.detect(findings, habits)
    forge_settings.detect(findings, habits)
    chains.detect(findings, habits, tiers.detect(findings))
    packages.detect_other_runners(findings)
    packages.detect_examples(findings)
    with findings.applied() as configured:
        summary.found[:0] = packages.describe(configured, findings)
        baselines.detect(configured, findings)
    return findings

"""Findings, and the judge that turns them and their exemptions into a verdict."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from gatewright.core.config.audit import Exemption, Level, Severity
from gatewright.core.errors import UsageError, suggest
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.engines.report import Check, NotRun
from gatewright.gates.audit import source as sources
from gatewright.gates.audit.roles import Role
from gatewright.gates.audit.source import Source
from gatewright.gates.verdict import Table, Verdict, plural

UNREADABLE = "unreadable"
EXEMPTION = "exemption"


class Finding(NamedTuple):
    """`message` may be printed, so it never quotes the source. `excerpt` is only compared with exemptions."""

    file: str
    line: int
    rule: str
    message: str
    severity: Severity = "error"
    excerpt: str = ""

    @classmethod
    def at(cls, source: Source, line: int, rule: str, message: str, severity: Severity = "error") -> "Finding":
        return cls(source.path, line, rule, message, severity, source.line(line))


class Allowance(NamedTuple):
    """An exemption in a comment at `line`, for the findings of `rule` on the lines that it `covers`."""

    file: str
    line: int
    rule: str
    covers: range
    reason: str


@dataclass
class Survey:
    """What an audit saw. `applied` counts, for each rule, the files that it examined."""

    applied: Counter[str] = field(default_factory=Counter)
    read: set[str] = field(default_factory=set)
    left_out: Collection[str] = ()
    findings: list[Finding] = field(default_factory=list)
    allowances: list[Allowance] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)

    @classmethod
    def of(cls, rules: Iterable[str], files: Iterable[str], chosen: Iterable[str]) -> "Survey":
        return cls(Counter(dict.fromkeys(rules, 0)), left_out={*files}.difference(chosen))

    def absorb(self, *others: "Survey") -> None:
        """Add what was seen of single files, which may have been in other processes."""
        for other in others:
            self.applied.update(other.applied)
            self.read |= other.read
            self.findings += other.findings
            self.allowances += other.allowances
            self.not_run += other.not_run

    def open(self, root: Path, path: str, role: Role = "shipped") -> Source | None:
        try:
            source = sources.read(root, path, role)
        except sources.Unreadable as problem:
            self.findings.append(Finding(path, 1, UNREADABLE, str(problem)))
            return None
        if source:
            self.read.add(path)
        else:
            self.not_run.append(NotRun(path, "not a text file"))
        return source


class Policy(NamedTuple):
    exemptions: Sequence[Exemption] = ()
    levels: Mapping[str, Level] = {}
    strict: bool = False


def require_known(names: Iterable[str], rules: Collection[str], table: str) -> None:
    for name in names:
        if name not in rules:
            raise UsageError(f"[tool.gatewright.{table}] names `{name}`, which is no rule.", suggest(name, rules))


def conclude(run: Run, survey: Survey, policy: Policy) -> Verdict:
    """`judge`, with each finding given to its package."""
    owners = {each.file: run.workspace.owner_of(each.file).name for each in survey.findings}
    manifest = sources.read(run.root, "pyproject.toml") if policy.exemptions else None
    verdict = judge(survey, policy, owners, manifest)
    if not verdict.checks and (run.options.changed or run.options.shard):
        return replace(verdict, outcome="skipped", reason="No rule applies to the files of this change or shard.")
    return verdict


def judge(survey: Survey, policy: Policy, owners: Mapping[str, str] = {}, manifest: Source | None = None) -> Verdict:
    off = {rule for rule, level in policy.levels.items() if level == "off"}
    distinct = {each[:4]: each for each in survey.findings if each.rule not in off}
    standing, exempted, unused = _apply_exemptions(sorted(distinct.values()), survey.allowances, policy.exemptions)
    standing = [each._replace(severity=_severity(each, policy)) for each in standing]
    errors = [each for each in standing if each.severity == "error"]
    errors += _stale([each for each in unused if each.rule not in off], survey, manifest)
    warnings = [each for each in standing if each.severity == "warning"]
    ran = {rule: files for rule, files in survey.applied.items() if files and rule not in off}
    failed = {each.rule for each in errors}
    return Verdict.of(
        [
            *(_as_check(each, owners.get(each.file, "root")) for each in errors),
            *(Check("", rule, "passed", data={"files": files}) for rule, files in ran.items() if rule not in failed),
        ],
        tables=[_table(warnings)] if warnings else [],
        notes=[_what_ran(survey, ran, (len(errors), len(warnings), len(exempted))), *survey.notes],
        not_run=[*_idle(survey, ran, off), *survey.not_run],
        details={
            "files": len(survey.read),
            "rules": ran,
            "warnings": [{**_place(each), "message": each.message} for each in warnings],
            "exempted": [{**_place(each), "reason": reason} for each, reason in exempted],
        },
    )


def _apply_exemptions(
    findings: Sequence[Finding], allowances: Sequence[Allowance], exemptions: Sequence[Exemption]
) -> tuple[list[Finding], list[tuple[Finding, str]], list[Allowance | Exemption]]:
    """The findings that stand, the others with their reasons, and the exemptions that covered nothing."""
    inline = {(each.file, line, each.rule): each for each in allowances for line in each.covers}
    standing, exempted, used = [], [], set[Allowance | Exemption]()
    for finding in findings:
        covering: list[Allowance | Exemption] = [each for each in exemptions if _covers(each, finding)]
        covering += filter(None, [inline.get(finding[:3])])
        used.update(covering)
        if covering:
            exempted.append((finding, covering[0].reason))
        else:
            standing.append(finding)
    given: list[Allowance | Exemption] = [*allowances, *exemptions]
    return standing, exempted, [each for each in given if each not in used]


def _covers(exemption: Exemption, finding: Finding) -> bool:
    in_path = exemption.rule == finding.rule and matcher([exemption.path])(finding.file)
    return in_path and exemption.contains in finding.excerpt


def _stale(unused: Iterable[Allowance | Exemption], survey: Survey, manifest: Source | None) -> Iterator[Finding]:
    for each in unused:
        if isinstance(each, Allowance):
            yield Finding(each.file, each.line, EXEMPTION, f"There is no `{each.rule}` finding to allow. Remove this.")
        elif not any(map(matcher([each.path]), survey.left_out)):
            message = f"The exemption from `{each.rule}` for {each.path} covers no finding. Remove it."
            yield Finding("pyproject.toml", line_of_setting(manifest, each.reason), EXEMPTION, message)


def line_of_setting(manifest: Source | None, text: str) -> int:
    """tomllib keeps no positions, so a setting is found again by its text."""
    return manifest.line_at(max(0, manifest.text.find(text))) if manifest else 1


def _severity(finding: Finding, policy: Policy) -> Severity:
    level = policy.levels.get(finding.rule, finding.severity)
    return "error" if policy.strict or level == "error" else "warning"


def _as_check(finding: Finding, package: str) -> Check:
    name = f"{finding.rule} {finding.file}:{finding.line}"
    return Check(package, name, "failed", finding.message, finding.file, finding.line, data={"rule": finding.rule})


def _place(finding: Finding) -> dict[str, Any]:
    return {"rule": finding.rule, "file": finding.file, "line": finding.line}


def _table(warnings: Sequence[Finding]) -> Table:
    rows = [(each.rule, f"{each.file}:{each.line} {each.message}") for each in warnings]
    return Table("Warnings", ("rule", "finding"), rows)


def _what_ran(survey: Survey, ran: Collection[str], counts: tuple[int, int, int]) -> str:
    errors, warnings, exempted = counts
    return (
        f"Read {plural(len(survey.read), 'file')} with {plural(len(ran), 'rule')} ({', '.join(ran) or 'none'}): "
        f"{plural(errors, 'error')}, {plural(warnings, 'warning')}, {exempted:,} exempted."
    )


def _idle(survey: Survey, ran: Collection[str], off: Collection[str]) -> Iterator[NotRun]:
    for rule in survey.applied:
        if rule not in ran:
            yield NotRun(rule, "turned off" if rule in off else "nothing to apply it to")
    if survey.left_out:
        yield NotRun(plural(len(survey.left_out), "file"), "not selected")

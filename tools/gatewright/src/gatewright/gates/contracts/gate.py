"""`contracts.check` and `contracts.update`."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from gatewright.core import git, process
from gatewright.core.errors import GatewrightError, UsageError
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates import selection, tree
from gatewright.gates.contracts import bindings, sizes, storage, subjects
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.findings import Findings
from gatewright.gates.contracts.subjects import Subject
from gatewright.gates.verdict import Verdict

Parts = Callable[[Subject, Build], Iterator[Findings]]


def check(run: Run) -> Verdict:
    base = _base(run)
    commit = base.commit if base else None

    def parts(subject: Subject, build: Build) -> Iterator[Findings]:
        if subject.itself:
            yield sizes.check(run, build, commit)
            yield storage.check(run, build, commit)
        yield bindings.check(run, build, subject.links)

    verdict = _verdict(run, _findings(run, parts))
    rows = sizes.figures(verdict.checks)
    details = {"base": base._asdict() if base else None, "sizes": rows}
    return replace(verdict, tables=[sizes.table(rows)] if rows else [], details=details)


def update(run: Run, accept_break: str | None = None) -> Verdict:
    if accept_break is not None and not accept_break.strip():
        raise UsageError("--accept-break needs a reason.", "Say why no deployed proxy is affected.")
    base = _base(run)

    def parts(subject: Subject, build: Build) -> Iterator[Findings]:
        if subject.itself:
            yield sizes.update(run, build)
            yield storage.update(run, build, base.commit if base else None, accept_break)
        yield bindings.update(run, build, subject.links)

    found = _findings(run, parts)
    verdict = _verdict(run, found)
    if verdict.outcome != "passed":
        return replace(verdict, notes=[*verdict.notes, "Nothing was written."])
    written = tree.replace(run.root, {path: text for each in found for path, text in each.contents.items()})
    return replace(verdict, notes=[*verdict.notes, *(written or ["Everything was up to date."])])


def _base(run: Run) -> git.Base | None:
    """Only a storage layout is gated by history, so only then is a shallow clone in CI an error."""
    if run.options.base or run.config.contracts.upgradeable or run.config.contracts.upgrades_from:
        return selection.required_base(run)
    return selection.merge_base(run)


def _findings(run: Run, parts: Parts) -> list[Findings]:
    if run.options.extra:
        raise UsageError(
            f"The contracts commands pass nothing to forge, and got `{run.options.extra[0]}`.", "Leave it out."
        )

    def of_subject(subject: Subject) -> list[Findings]:
        try:
            return list(parts(subject, Build(run, subject.package)))
        except UsageError:
            raise
        except GatewrightError as error:
            return [Findings([Check.of_error(subject.package.name, "build", error)])]

    return [each for found in process.side_by_side(of_subject, subjects.selected(run), run.jobs) for each in found]


def _verdict(run: Run, found: Sequence[Findings]) -> Verdict:
    left_out = selection.of(run).left_out(subjects.everywhere(run))
    return Verdict.of(
        [check for each in found for check in each.checks],
        notes=[note for each in found for note in each.notes],
        not_run=[*left_out, *(entry for each in found for entry in each.not_run)],
    )

"""Finds the declarations, surveys each chain, and then writes, compares or prints."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from typing import NamedTuple, TextIO

from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import selection
from gatewright.gates.facts import declared, page, table
from gatewright.gates.facts.declared import Fact
from gatewright.gates.facts.page import Page, Region
from gatewright.gates.facts.survey import Survey, check_of
from gatewright.gates.verdict import Verdict

Contents = Mapping[Region, list[str]]


class Orders(NamedTuple):
    """The docs are written only if they are neither compared nor printed."""

    chain: str | None = None
    compare: bool = False
    print_to: TextIO | None = None


def refresh(run: Run, orders: Orders) -> Verdict:
    run, writes = as_tier(run, "fork"), not (orders.compare or orders.print_to)
    pages = [each for each in page.find(run) if selection.of(run).in_paths(each.file)]
    surveys = [Survey(run, chain, facts) for chain, facts in _by_chain(run, pages, orders.chain).items()]
    for survey in surveys:
        survey.take(to_write=writes)
    contents = {region: lines for survey in surveys for region, lines in _rendered(run, survey)}
    if orders.print_to:
        in_order = (contents[region] for each in pages for region in each.regions if region in contents)
        print("".join("\n".join(lines) for lines in in_order).lstrip("\n"), end="", file=orders.print_to, flush=True)
    stale = list(_stale(pages, contents)) if orders.compare else []
    return _verdict(surveys, stale, _write(pages, contents) if writes else [], whole=not orders.chain)


def _by_chain(run: Run, pages: Sequence[Page], only: str | None) -> dict[str, list[Fact]]:
    named = {"[tool.gatewright.facts.confirm]": [*run.config.facts.confirm], "--chain": [only] if only else []}
    for where, names in named.items():
        if unknown := {*names} - run.config.fork.keys():
            raise UsageError(
                f"{where} names `{min(unknown)}`, which has no table.", suggest(min(unknown), run.config.fork)
            )
    found = defaultdict[str, list[Fact]](list)
    for region in (region for each in pages for region in each.regions):
        if only in (None, chain := declared.chain_of(run, region)):
            found[chain] += declared.facts(run, region)
    if not found:
        what = "No selected Markdown file" if only or run.options.path else "No Markdown file"
        raise GateFailed(f"{what} declares facts.", "facts.md in the manual shows the markers.")
    return found


def _rendered(run: Run, survey: Survey) -> Iterator[tuple[Region, list[str]]]:
    by_region = defaultdict(list)
    for fact in survey.facts:
        by_region[fact.region].append(fact)
    if survey.snapshot:
        for region, facts in by_region.items():
            yield region, table.lines(survey.chain, run.config.fork[survey.chain], survey.snapshot, facts)


def _stale(pages: Sequence[Page], contents: Contents) -> Iterator[Check]:
    for each in pages:
        for region in (region for region in each.regions if region in contents):
            if (held := each.holds(region)) != contents[region]:
                diff = "\n".join(unified_diff(held, contents[region], "the doc", "the chain", n=0, lineterm=""))
                reason = "The doc differs from the chain. Run `invoke fork.facts`."
                yield Check("", str(region), "failed", reason, region.file, region.line, output=diff)


def _write(pages: Sequence[Page], contents: Contents) -> list[str]:
    changed = {each: filled for each in pages if (filled := each.filled(contents)) != each.saved}
    for each in changed:
        if each.path.read_bytes() != each.saved:
            raise CouldNotRun(f"{each.file} was edited during the run, so nothing was written.", "Run again.")
    files.write_all({each.path: filled for each, filled in changed.items()})
    return [f"Wrote {each.file}." for each in changed]


def _verdict(surveys: Sequence[Survey], stale: Sequence[Check], written: Sequence[str], *, whole: bool) -> Verdict:
    outdated = {check.id for check in stale}
    read = [fact for each in surveys if each.snapshot for fact in each.facts if str(fact.region) not in outdated]
    checks = [*(check for each in surveys for check in each.checks), *stale, *map(check_of, read)]
    not_run = [entry for each in surveys for entry in each.not_run]
    verdict = Verdict.of(
        checks,
        not_run=not_run,
        notes=[*(note for each in surveys for note in each.notes), *written],
        fork=[use for each in surveys for use in each.usage],
        details={"confirmed_by": {each.chain: each.confirmed_by for each in surveys}},
        complete=whole and not not_run,
    )
    if all(check.outcome == "skipped" for check in checks):
        return replace(verdict, outcome="skipped", reason="Every chain with facts is optional, and missing.")
    return verdict

"""The rules of the ratchet, as pure functions of one package's standing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates.coverage.baseline import SCHEMA, Baseline, Drift, Floors, Reason, Terms, differences
from gatewright.gates.coverage.model import Figure, Figures, Language, Metric

_UPDATE = "`invoke coverage.update`"
_WITH_REASON = '`invoke coverage.update --reason "..."`'
_MOST_CHANGES = 5


class Standing(NamedTuple):
    """What was measured of a package, beside its baseline in the working tree and the one at the merge base.

    `file` is the baseline's path. The figures of `unfinished` languages lack a fork tier that could not run.
    """

    package: str
    file: str
    figures: dict[Language, Figures]
    terms: Terms
    working: Baseline | None = None
    base: Baseline | None = None
    since_working: Drift = Drift()
    since_base: Drift = Drift()
    unfinished: frozenset[Language] = frozenset()

    @property
    def rows(self) -> list[tuple[Language, Metric, Figure]]:
        return [(language, *item) for language, found in self.figures.items() for item in found.items()]

    @property
    def changes(self) -> list[str]:
        return list(dict.fromkeys([*self.since_working.changes, *self.since_base.changes]))

    @property
    def new_reasons(self) -> list[Reason]:
        """Those recorded since the merge base. An older one excuses nothing."""
        old = self.base.reasons if self.base else []
        recorded = self.working.reasons if self.working else []
        return [each for each in recorded if each not in old and each.reason.strip()]


def floor_in(holder: Baseline | Reason | None, language: Language, metric: Metric) -> float | None:
    return holder.floors.get(language, {}).get(metric) if holder else None


def judge(standing: Standing) -> list[Check]:
    if not standing.working:
        missing = "has been deleted. Restore it, or run" if standing.base else "does not exist. Run"
        absent = _failed(standing, "floors", f"{standing.file} {missing} {_UPDATE} and commit the result.")
        return [*([absent] if standing.rows else []), *_scope(standing)]
    if changed := differences(standing.working.scope.mode, standing.terms.mode):
        reason = f"Not comparable with the floors: {_listed(changed)}. Undo that, or run {_UPDATE}."
        return [_failed(standing, "mode", reason)]
    return [*_scope(standing), *_history(standing), *filter(None, (_floor(standing, *row) for row in standing.rows))]


def against(figure: Figure, metric: Metric, floor: float, *, unfinished: bool) -> tuple[CheckOutcome, str]:
    """More tests can only cover more, so an unfinished figure can pass, but cannot fail."""
    if figure.meets(floor):
        return "passed", ""
    below = f"{figure} of {metric} ({figure.covered:,} of {figure.total:,}) is below the floor of {floor:g}%"
    return ("skipped", f"{below}, but the fork tier did not run.") if unfinished else ("failed", f"{below}.")


def updated(standing: Standing, step: float, reason: str) -> Standing:
    """The standing once its floors are raised. Only a change of scope, with a reason, lets one fall.

    Where the rules refuse, the result fails `judge`, which says why.
    """
    if standing.since_working.narrowed and not reason:
        return standing
    floors, fell = _next_floors(standing, step, may_fall=bool(reason and standing.changes))
    earlier = standing.working or standing.base
    reasons = [*earlier.reasons] if earlier else []
    if reason and (fell or _unexplained(standing)):
        reasons.append(Reason(reason, standing.changes, floors))
    working = Baseline(schema=SCHEMA, floors=floors, reasons=reasons, scope=standing.terms)
    return standing._replace(working=working, since_working=Drift((), standing.since_working.other))


def _next_floors(standing: Standing, step: float, *, may_fall: bool) -> tuple[Floors, bool]:
    floors: Floors = {}
    fell = False
    for language, metric, figure in standing.rows:
        held = [floor_in(standing.working, language, metric), _least_allowed(standing, language, metric)]
        if may_fall:
            fell |= any(not figure.meets(floor) for floor in held if floor is not None)
            held = [floor for floor in held if floor is not None and figure.meets(floor)]
        known = [floor for floor in (*held, figure.rounded_down(step) if figure.total else None) if floor is not None]
        if known:
            floors.setdefault(language, {})[metric] = max(known)
    return floors, fell


def _least_allowed(standing: Standing, language: Language, metric: Metric) -> float | None:
    """The floor at the merge base, or the one that a reason has since accounted for."""
    at_base = floor_in(standing.base, language, metric)
    if at_base is None or not (standing.new_reasons and standing.since_base.changes):
        return at_base
    excused = floor_in(standing.new_reasons[-1], language, metric)
    return at_base if excused is None else min(at_base, excused)


def _unexplained(standing: Standing) -> list[str]:
    explained = {change for each in standing.new_reasons for change in each.changes}
    since_base = [change for change in standing.since_base.narrowed if change not in explained]
    return list(dict.fromkeys([*standing.since_working.narrowed, *since_base]))


def _scope(standing: Standing) -> Iterator[Check]:
    if narrowed := _unexplained(standing):
        reason = f"The scope has narrowed: {_listed(narrowed)}. Undo that, or record why with {_WITH_REASON}."
        yield _failed(standing, "scope", reason)


def _history(standing: Standing) -> Iterator[Check]:
    lowered = []
    for language, metric, _ in standing.rows:
        least, floor = _least_allowed(standing, language, metric), floor_in(standing.working, language, metric)
        if least is not None and (floor or 0) < least:
            lowered.append(f"{language} {metric} from {least:g}% to {floor or 0:g}%")
    if lowered:
        rule = "A floor may fall only when the scope has changed and a reason is recorded."
        yield _failed(standing, "ratchet", f"Lower than at the merge base: {_listed(lowered)}. {rule} Run {_UPDATE}.")


def _floor(standing: Standing, language: Language, metric: Metric, figure: Figure) -> Check | None:
    name, floor = f"{language}:{metric}", floor_in(standing.working, language, metric)
    if floor is None:
        return _failed(standing, name, f"There is no floor for {metric} yet. Run {_UPDATE}.") if figure.total else None
    outcome, reason = against(figure, metric, floor, unfinished=language in standing.unfinished)
    if outcome == "failed":
        lower = f", or, since {_listed(standing.changes)}, lower it with {_WITH_REASON}" if standing.changes else ""
        reason += f" Add tests{lower}."
    return Check(standing.package, name, outcome, reason, file=standing.file)


def _failed(standing: Standing, name: str, reason: str) -> Check:
    return Check(standing.package, name, "failed", reason, file=standing.file)


def _listed(items: Sequence[str]) -> str:
    more = f"; and {len(items) - _MOST_CHANGES:,} more" if len(items) > _MOST_CHANGES else ""
    return "; ".join(items[:_MOST_CHANGES]) + more

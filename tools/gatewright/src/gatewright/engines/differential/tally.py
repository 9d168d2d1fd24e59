"""What a run really reached, and whether that is enough to call it green. It keeps counts, not cases."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gatewright.engines.differential.records import BANDS, Lane, Order, Outline, Sdk, Trial

COLUMNS = (*BANDS, "accepted", "refused", "skipped", "expected", "failed")
# From this many cases on, it is no accident if the chain accepted none.
_ENOUGH = 20


class Tally:
    """`rows` has counts by operation, SDK and mode. `firsts` has the earliest failure of each kind in each lane."""

    def __init__(self) -> None:
        self.rows: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self.firsts: dict[tuple[Lane, str], Trial] = {}
        self.expected: Counter[tuple[Lane, str]] = Counter()
        self._skips: dict[Lane, str] = {}

    def add(self, trial: Trial) -> None:
        order, finding = trial.order, trial.finding
        row = self.rows[order.operation, order.sdk, order.mode]
        row["cases"] += 1
        if finding.accepted is not None:
            row.update(["ran", trial.draw.band, "accepted" if finding.accepted else "refused"])
        if finding.status == "skipped":
            row["skipped"] += 1
            self._skips.setdefault(order.lane, finding.detail)
        elif finding.status == "expected":
            row["expected"] += 1
            self.expected[order.lane, f"{finding.kind}: {finding.detail}"] += 1
        elif finding.status in ("mismatch", "broken"):
            row["failed"] += 1
            key = (order.lane, finding.kind or finding.status)
            self.firsts[key] = min(self.firsts.get(key, trial), trial, key=lambda each: each.order.serial or 0)

    def shortfalls(
        self, lanes: Sequence[Lane], outlines: Mapping[str, Outline], whole: Sequence[Order], most_skipped: float
    ) -> Iterator[tuple[Lane, str]]:
        """`whole` is the run of all shards. Each answers for the cases that it was dealt."""
        dealt = {(order.lane, order.mode) for order in whole}
        for lane in lanes:
            rows = {mode: self.rows.get((*lane, mode), Counter()) for mode in outlines[lane[0]].modes}
            skipped = f" Skipped: {self._skips[lane]}" if lane in self._skips else ""
            if not outlines[lane[0]].required and not any((lane, mode) in dealt for mode in rows):
                yield lane, "It got no case. Run more cases."
            for mode in outlines[lane[0]].required:
                if (lane, mode) not in dealt:
                    yield lane, f"The required mode `{mode}` never ran. Run more cases, or give it more weight."
                elif rows[mode]["cases"] and not rows[mode]["ran"]:
                    yield lane, f"The required mode `{mode}` never ran.{skipped}"
            total = sum(rows.values(), Counter[str]())
            if total["skipped"] * 100 > most_skipped * total["cases"]:
                yield (
                    lane,
                    f"{total['skipped']} of {total['cases']} cases were skipped: over {most_skipped:g}%.{skipped}",
                )
            if total["ran"] >= _ENOUGH and not total["accepted"]:
                yield lane, "The chain accepted no case, so no number was compared. Check the scene and `middle`."


def stale(example: Trial, outline: Outline) -> str | None:
    """What is wrong, if the example of a known mismatch does not show it."""
    order, finding = example.order, example.finding
    for known in outline.known:
        is_its = (known.mode, known.example) == (order.mode, order.inputs) and known.sdk in (None, order.sdk)
        if is_its and (finding.status, finding.kind) != ("expected", known.kind):
            now = "Take it out of `known`." if finding.status == "agreed" else f"Instead: {told(example)}"
            return f"The known {known.kind} ({known.reason}) no longer happens at {example.spelled}. {now}"
    return None


def told(trial: Trial) -> str:
    """Such as `NUMBERS at normal:assets=11 (assets at minimum + 1): fee was ...`."""
    place = f" ({trial.draw.place})" if trial.draw.place else ""
    where = f"at {trial.spelled}" if trial.draw.inputs else f"in the scene of `{trial.order.mode}`"
    return f"{trial.finding.kind or trial.finding.status.capitalize()} {where}{place}: {trial.finding.detail}"


def replay(trial: Trial, sdk: Sdk, fork: str | None) -> str:
    """A command that needs neither the seed nor the index, so it outlives changes to the other cases."""
    flags = ["--package", sdk.name, "--op", trial.order.operation, "--case", trial.spelled]
    return shlex.join([*sdk.launcher, "invoke", "differential.run", *flags, *(["--fork", fork] if fork else [])])

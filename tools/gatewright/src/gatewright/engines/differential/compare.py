"""The three ways in which a preview can differ from the chain."""

from __future__ import annotations

from collections.abc import Mapping

from gatewright.engines.differential.attempt import Broken
from gatewright.engines.differential.operation import Preview
from gatewright.engines.differential.records import Finding


def checked(said: object) -> Preview:
    """A promise or a text is truthy, and must not pass for a yes."""
    if not isinstance(said, Preview) or not isinstance(said.viable, bool):
        raise Broken(f"`preview` returned {repr(said)[:200]}. It must return a preview whose `viable` is a boolean.")
    return said


def with_refusal(said: Preview, why: str) -> Finding:
    if said.viable:
        return Finding("mismatch", f"The preview said go, and the chain refused. {why}", "FALSE_VIABLE", False)
    return Finding("agreed", accepted=False)


def with_numbers(said: Preview, real: Mapping[str, int], tolerance: Mapping[str, int]) -> Finding:
    if not said.viable:
        why = f" ({said.reason})" if said.reason else ""
        return Finding("mismatch", f"The preview said no{why}, and the chain accepted.", "FALSE_BLOCKED", True)
    _require_comparable(said.numbers, real)
    differences = [
        f"{name} was previewed as {said.numbers[name]}, and is {value} (off by {said.numbers[name] - value:+})"
        for name, value in real.items()
        if abs(said.numbers[name] - value) > tolerance.get(name, 0)
    ]
    if differences:
        return Finding("mismatch", f"{'; '.join(differences)}.", "NUMBERS", True)
    return Finding("agreed", accepted=True)


def _require_comparable(previewed: Mapping[str, int], real: Mapping[str, int]) -> None:
    for step, numbers in (("preview", previewed), ("numbers", real)):
        if not isinstance(numbers, Mapping) or any(type(value) is not int for value in numbers.values()):
            raise Broken(f"`{step}` gave {repr(numbers)[:200]}. It must give whole numbers (bigints), by name.")
    if previewed.keys() != real.keys():
        raise Broken(f"The preview has {sorted(previewed)}, and `numbers` has {sorted(real)}. Give both the same.")

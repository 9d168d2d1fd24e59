"""Whether new code can take over the storage that old code wrote. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gatewright.gates.contracts.storage.layout import Layout, Namespace, Type, Variable

_GAP = re.compile(r"_+gap(?![a-z])\w*|__\w*(?:_gap|Gap)")


def breaks(old: Layout, new: Layout) -> list[str]:
    """A sentence for each thing in `old` that `new` would misread."""
    comparison = _Comparison(old, new)
    found = [*comparison.variables(old.variables, new.variables, "")]
    for name, before in old.namespaces.items():
        found += comparison.namespace(name, before, _successor(name, before, new))
    return found


def _successor(name: str, before: Namespace, new: Layout) -> Namespace | None:
    """A struct that gets its annotation later is still where it was."""
    at_its_slot = (each for each in new.namespaces.values() if before.slot and each.slot == before.slot)
    return new.namespaces.get(name) or next(at_its_slot, None)


class _Comparison:
    """Every old variable has to keep its place. solc lets none overlap, so whatever is new took free space."""

    def __init__(self, old: Layout, new: Layout) -> None:
        self._old, self._new = old.types, new.types
        self._seen: set[tuple[str, str]] = set()

    def namespace(self, name: str, old: Namespace, new: Namespace | None) -> Iterator[str]:
        if new is None:
            yield f"The namespace {name} was removed."
            return
        if old.slot and new.slot != old.slot:
            yield f"The namespace {name} moved from slot {old.slot} to {new.slot or 'one that cannot be worked out'}."
        yield from self.variables(old.variables, new.variables, f"{name}: ")

    def variables(self, olds: Sequence[Variable], news: Sequence[Variable], prefix: str) -> Iterator[str]:
        at, named = {_place(each): each for each in news}, defaultdict(list)
        for each in news:
            named[each.name].append(each)
        for old in (each for each in olds if not self._is_gap(each)):
            path, there = prefix + old.name, at.get(_place(old))
            namesakes = [each for each in named[old.name] if _same_contract(old, each)]
            if there in namesakes and there:
                yield from self._type(old.type, there.type, path)
            elif namesakes:
                yield f"`{path}` moved from {_place(old)} to {_place(namesakes[0])}."
            else:
                yield f"`{path}` was removed" + (f" or renamed: `{there.name}` has its place." if there else ".")

    def _is_gap(self, variable: Variable) -> bool:
        return self._old[variable.type].kind == "array" and bool(_GAP.fullmatch(variable.name))

    def _type(self, was: str, now: str, path: str) -> Iterator[str]:
        old, new = self._old[was], self._new[now]
        if old.kind != new.kind or not self._holds(old, new):
            yield f"`{path}` changed its type from {_described(was, old)} to {_described(now, new)}."
        elif old.kind == "struct" and (was, now) not in self._seen:  # a struct can hold itself
            self._seen.add((was, now))
            yield from self.variables(old.members, new.members, f"{path}.")
        elif old.element:
            yield from self._elements(old, new, path)

    def _holds(self, old: Type, new: Type) -> bool:
        if old.kind == "enum":
            return old.size == new.size and new.values[: len(old.values)] == old.values
        if old.kind == "array":
            return int(new.length) >= int(old.length)
        return old.encoding == new.encoding

    def _elements(self, old: Type, new: Type, path: str) -> Iterator[str]:
        if old.key:
            yield from self._type(old.key, new.key, f"{path}[key]")
        inside = [*self._type(old.element, new.element, f"{path}[]")]
        yield from inside
        # Each value of a mapping has room of its own to grow into. An array's lie end to end.
        was, now = self._old[old.element].size, self._new[new.element].size
        if old.kind != "mapping" and was != now and not inside:
            yield f"The elements of `{path}` went from {was} to {now} bytes, which moves all but the first."


def _same_contract(old: Variable, new: Variable) -> bool:
    return not (old.contract and new.contract) or old.contract == new.contract


def _place(variable: Variable) -> str:
    return f"slot {variable.slot}" + (f", offset {variable.offset}" if variable.offset else "")


def _described(name: str, type: Type) -> str:
    inside = ", ".join(type.values) or type.encoding
    return f"{name} ({inside})" if inside and not name.startswith((inside, "contract ")) else name

"""The TypeScript file that uses every export of one entry point, and what an error on each line means."""

import json
from collections.abc import Collection
from typing import Literal, NamedTuple

from gatewright.gates.package.npm.declarations import IDENTIFIER, Declared
from gatewright.gates.package.npm.load import Loaded

Purpose = Literal["import", "use", "call", "any", "phantom", "phantom-call"]

# A declared `any` gives "any". The `any` that tsc makes up for an unresolved import swallows the whole
# conditional type, and only that one can be assigned to a symbol.
_KNOWN = 'type Known<T> = 0 extends 1 & T ? "any" : "typed";'
_CALLABLE = (
    "typeof m extends { default: infer D } ? 0 extends 1 & D ? never : D extends Function ? true : never : never"
)


class Line(NamedTuple):
    text: str
    purpose: Purpose = "use"
    name: str = ""


def write(
    specifier: str, loaded: Loaded | None, declared: Declared, ignored: Collection[str], exact: bool
) -> list[Line]:
    """`exact` says that `loaded` is just what this consumer gets, so the types may promise no more."""
    source = json.dumps(specifier)
    lines = [
        Line(f"import * as m from {source};", "import"),
        Line(_KNOWN),
        *_not_any("whole", "typeof m", "*"),
    ]
    values = [name for name in (set(loaded.names) - set(loaded.unset) if loaded else ()) if IDENTIFIER.fullmatch(name)]
    for name in sorted(set(values).difference(ignored)):
        lines += [
            Line(f"type v_{name} = typeof m.{name};", "use", name),
            *_not_any(f"v_{name}", f"v_{name}", name),
        ]
    for name in sorted(declared.names.difference(values, ignored)):
        lines.append(Line(f"import type {{ {name} as t_{name} }} from {source};", "use", name))
        lines += _not_any(f"t_{name}", f"t_{name}", name)
    if loaded and "default" not in ignored:
        lines += _default(source, loaded, exact)
    if loaded and exact and declared.by_name:
        real = " | ".join(map(json.dumps, sorted({"default", *loaded.names, *declared.const_enums, *ignored})))
        lines.append(Line(f"const phantom: never = null! as Exclude<keyof typeof m, {real}>;", "phantom"))
    return lines


def _default(source: str, loaded: Loaded, exact: bool) -> list[Line]:
    lines = []
    if loaded.default:
        lines += [
            Line(f"import main from {source};", "use", "default"),
            *_not_any("main", "typeof main", "default"),
        ]
    if loaded.callable:
        lines.append(Line("() => main();", "call", "default"))
    elif exact:
        lines.append(Line(f"const called: never = null! as ({_CALLABLE});", "phantom-call", "default"))
    return lines


def _not_any(label: str, type: str, name: str) -> list[Line]:
    return [
        Line("// @ts-expect-error", "any", name),
        Line(f"const any_{label}: symbol = null! as Known<{type}>;", "use", name),
    ]

"""What was meant to be taken out: markers, placeholders, debugging and focused tests."""

import re
from collections.abc import Iterator

from gatewright.gates.audit import allowances, imports
from gatewright.gates.audit.rules.hit import Hit, error_if_shipped
from gatewright.gates.audit.source import Source, start_of

# In capitals anywhere but in quotes or a longer name; in lower case only as the first word, or as a tag.
_MARKER = re.compile(
    r"""(?<![\w`'"/.-])(?:TODO|FIXME)(?![\w`'"]|\.\w)|(?<=[/#])(?:TODO|FIXME)\b(?!\.\w)(?<!\w/TODO)"""
    r"|^[/*# \t]*(?:@dev )?(?:(?:XXX|HACK)\b(?!-)|(?i:todo|fixme)(?=[ \t]*(?:[:(]|$))|(?:todo|fixme) )"
    r"|@(?:custom:)?todo\b",
    re.MULTILINE,
)
_UNWRITTEN = re.compile(
    r"(?i)\s*(?:(?:todo|fixme)\b.*|unimplemented|not (?:yet )?implemented(?: yet)?|implement me)[.!]?"
)
_RAISING = re.compile(r"\b(?:throw new \w+|raise \w+|revert|require\(\s*false,)\s*\(?\s*[\"'`]$")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)

_PLACEHOLDER = re.compile(
    r"(?i)lorem ipsum\b.*|<?(?:change|replace)[-_ ]?(?:me|this)>?"
    r"|(?:\S*[/=])?[<\[]?(?:your|insert)[-_ ](?:\w+[-_ ]){0,3}(?:key|token|secret|address|id|url|here)[>\]]?"
)
_MADE_UP_ADDRESS = re.compile(r"0x(?i:(?:1234567890){4}|(?:deadbeef){5}|(?:1234567890abcdef){2}12345678)\b")

_DEBUGGER = {
    "solidity": re.compile(r"\bvm\s*\.\s*breakpoint\s*\("),
    "typescript": re.compile(r"(?m)(?<![\w$.])debugger[ \t]*(?:;|$|\})"),
    "python": re.compile(r"(?<![\w.])(?<!def )breakpoint\s*\(|\b(?:i?pdb|pudb)\s*\.\s*set_trace\s*\("),
}
_LOGGING = {
    "solidity": re.compile(r"\b(?:console2?|safeconsole)\s*\.\s*log\w*\s*\("),
    "typescript": re.compile(r"(?<![\w$])console\s*\??\.\s*(?:log|debug|trace|dir|table)\s*\("),
    "python": re.compile(r"(?<![\w.])(?<!def )p?print\s*\((?![^\n]{0,300}\b(?:file|flush)=)"),
}
_CONSOLE_MODULE = re.compile(r"(?:^|/)(?:console2?|safeconsole)\.sol$")
_PROGRAM = re.compile(r"(?:^|/)(?:cli|bin|commands|__main__)[/.]")
_RUNS_ITSELF = re.compile(r"\bprocess\.argv\b|\bsys\.argv\b|\b__name__ *== *.__main__")

_FOCUS = {
    "typescript": re.compile(
        r"(?<![\w$.])(?:describe|context|suite|it|test|specify|bench|contract)(?:\s*\.\s*\w+){0,3}\s*\.\s*only\b"
        r"|(?<![\w$.])(?:fdescribe|fit)\s*\(\s*[\"'`]"
        r"|(?<![\w$.])(?:describe|it|test)\s*\(\s*[\"'`] *[\"'`]\s*,\s*\{[^{}]*\bonly\s*:\s*true"
    ),
    "python": re.compile(r"\bpytest\s*\.\s*mark\s*\.\s*(?:only|focus)\b"),
}


def unfinished(source: Source) -> Iterator[Hit]:
    severity = error_if_shipped(source)
    for comment in source.comments:
        for found in () if allowances.MARK in comment.text else _MARKER.finditer(comment.text):
            yield Hit(comment.start + found.end(), "A note of unfinished work. Finish it, or track it.", severity)
    for string in source.strings if source.role == "shipped" else ():
        if _UNWRITTEN.fullmatch(string.text) and _is_raised(source, string.start, string.text):
            yield Hit(string.start, "This fails because it is not written yet. Write it, or remove it.")
    for found in source.in_code(_CONFLICT, "<<<"):
        yield Hit(found.start(), "A merge conflict. Resolve it.")


def placeholders(source: Source) -> Iterator[Hit]:
    for string in source.strings:
        if len(string.text) < 1000 and _PLACEHOLDER.fullmatch(string.text):
            yield Hit(string.start, "Placeholder text in shipped code. Put the real value, or take it as input.")
    for found in _MADE_UP_ADDRESS.finditer(source.uncommented):
        if ">>>" not in source.line(source.line_at(found.start())):  # a doctest
            yield Hit(found.start(), "A made-up address in shipped code. What is sent there is lost.")


def debugging(source: Source) -> Iterator[Hit]:
    for found in source.in_code(_DEBUGGER[source.language], "breakpoint", "debugger", "set_trace"):
        yield Hit(found.start(), "A breakpoint. Remove it.")
    if source.role != "shipped" or _is_program(source):
        return
    for found in source.in_code(_LOGGING[source.language], "console", "print"):
        # Python has no other way to write a result, so there it may be meant.
        yield Hit(found.start(), "Debug output in shipped code.", "warning" if source.language == "python" else "error")
    for each in imports.of(source) if source.language == "solidity" else ():
        if _CONSOLE_MODULE.search(each.module):
            yield Hit(each.start, "Shipped code imports the debug console.")


def focused_tests(source: Source) -> Iterator[Hit]:
    pattern = _FOCUS.get(source.language)
    for found in source.in_code(pattern, "only", "focus", "fdescribe", "fit") if pattern else ():
        yield Hit(found.start(), "A focused test keeps the others from running. Remove the focus.")


def unparsed(source: Source) -> Iterator[Hit]:
    for node in source.nodes("ERROR")[:1]:
        yield Hit(start_of(node), "The parser cannot follow this, so the audits may miss something near it.", "warning")


def _is_raised(source: Source, start: int, message: str) -> bool:
    """`NotImplementedError` marks an abstract method, unless its message says otherwise."""
    raising = _RAISING.search(source.code, max(0, start - 100), start)
    return bool(raising and ("NotImplementedError" not in raising[0] or re.search("(?i)todo|fixme|yet", message)))


def _is_program(source: Source) -> bool:
    """Printing is a command's job."""
    if source.language == "solidity":
        return False
    return source.text.startswith("#!") or bool(_PROGRAM.search(source.path) or _RUNS_ITSELF.search(source.uncommented))

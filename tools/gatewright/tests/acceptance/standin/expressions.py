"""The part of GitHub's `${{ }}` language that the workflows use. Anything else is an error."""

import json
import re

_TOKEN = re.compile(r"\s*('(?:[^']|'')*'|[A-Za-z_][\w.-]*|\d+|==|!=|&&|\|\||[!(),])")
_EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}


def text(value):
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value)


def expand(template, scope):
    """A value of the YAML. One that is a single expression keeps its type."""
    if isinstance(template, dict):
        return {key: expand(value, scope) for key, value in template.items()}
    if not isinstance(template, str):
        return template
    if (whole := _EMBEDDED.fullmatch(template)) and template.count("${{") == 1:
        return evaluate(whole[1], scope)
    return _EMBEDDED.sub(lambda found: text(evaluate(found[1], scope)), template)


def holds(condition, scope):
    """An `if`. Without a status function of its own, it needs `success()` too."""
    source = _EMBEDDED.sub(r"\1", condition or "success()")
    if not re.search(r"\b(success|always|cancelled|failure)\(", source):
        source = f"success() && ({source})"
    return _is_true(evaluate(source, {name: value for name, value in scope.items() if name != "secrets"}))


def evaluate(source, scope):
    assert not _TOKEN.sub("", source).strip(), f"cannot read {source!r}"
    tokens = _TOKEN.findall(source)
    value = _either(tokens, scope)
    assert not tokens, f"cannot read {source!r}"
    return value


def _is_true(value):
    return value not in (None, False, "", 0)


def _take(tokens, *wanted):
    return tokens.pop(0) if tokens and tokens[0] in wanted else None


def _either(tokens, scope):
    value = _both(tokens, scope)
    while _take(tokens, "||"):
        other = _both(tokens, scope)
        value = value if _is_true(value) else other
    return value


def _both(tokens, scope):
    value = _comparison(tokens, scope)
    while _take(tokens, "&&"):
        other = _comparison(tokens, scope)
        value = other if _is_true(value) else value
    return value


def _comparison(tokens, scope):
    value = _term(tokens, scope)
    if operator := _take(tokens, "==", "!="):
        other = _term(tokens, scope)
        # GitHub would compare these as numbers, so that `true == 'true'` is false.
        assert None in (value, other) or type(value) is type(other), f"{value!r} {operator} {other!r}"
        return (text(value).lower() == text(other).lower()) == (operator == "==")
    return value


def _term(tokens, scope):
    token = tokens.pop(0)
    if token == "!":
        return not _is_true(_term(tokens, scope))
    if token == "(":
        return _arguments(tokens, scope)[0]
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    if token.isdecimal() or token in _CONSTANTS:
        return json.loads(token)
    if _take(tokens, "("):
        return {"fromJSON": json.loads, **scope}[token](*_arguments(tokens, scope))
    context, *path = token.split(".")
    value = scope[context]
    for key in path:
        value = (value or {}).get(key)
    return value


def _arguments(tokens, scope):
    values = []
    while not _take(tokens, ")"):
        values.append(_either(tokens, scope))
        _take(tokens, ",")
    return values

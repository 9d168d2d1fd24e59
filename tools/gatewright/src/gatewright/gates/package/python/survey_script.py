"""Runs inside a consumer, on any Python from 3.8 and with nothing of Gatewright's.

Compiles and imports every module of one installed distribution, follows the imports inside its functions,
and writes what it found as JSON. Usage: survey_script.py REQUEST REPORT
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib import metadata
from pathlib import Path, PurePath
from typing import Any

_COMPILED = (".py", ".so")
_MACHINE = ("sys", "os", "platform")
_PIN = re.compile(r"([\w.-]+) *\(?== *[\w.]+\)?")


def forget_bytecode(names: list[str]) -> None:
    """Bytecode is trusted by size and time alone, which is not enough for the code under test."""
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            for file in metadata.files(name) or ():
                if file.suffix == ".py":
                    Path(importlib.util.cache_from_source(str(file.locate()))).unlink(missing_ok=True)


def module_name(file: PurePath) -> str | None:
    parts = [*file.parts[:-1], file.name.partition(".")[0]]
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    importable = file.suffix in _COMPILED and parts and all(part.isidentifier() for part in parts)
    return ".".join(parts) if importable else None


def failure(where: str, error: BaseException) -> dict[str, Any]:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
    frames = [each for each in frames if "importlib" not in each.filename]
    return {
        "where": where,
        "raised_in": frames[-1].filename.rpartition("site-packages/")[2] if frames else "",
        "kind": type(error).__name__,
        "missing": (error.name or "") if isinstance(error, ModuleNotFoundError) else "",
        "trace": "".join([*traceback.format_list(frames[-4:]), *traceback.format_exception_only(type(error), error)]),
    }


def unguarded_imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """An import under `try` or a test of the platform is optional; so is one for type checkers only."""
    for inner in ast.iter_child_nodes(node):
        if isinstance(inner, (ast.Import, ast.ImportFrom)):
            yield inner
        elif not isinstance(inner, ast.expr) and not is_guard(inner):
            yield from unguarded_imports(inner)


def is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        caught = [ast.dump(handler.type) if handler.type else "Exception" for handler in node.handlers]
        return any(word in each for each in caught for word in ("ImportError", "NotFoundError", "Exception"))
    if isinstance(node, ast.With):
        return any("ImportError" in ast.dump(item) or "NotFoundError" in ast.dump(item) for item in node.items)
    # A branch on a parameter will run for some caller; one on a constant may never run here.
    return any(word.isupper() or word in (*_MACHINE, "typing", "t", "find_spec") for word in tested_names(node))


def tested_names(node: ast.AST) -> list[str]:
    return [getattr(each, "id", "") for each in ast.walk(node.test)] if isinstance(node, ast.If) else []


def imported_modules(statement: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    return [importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)]


def for_some_machines(tree: ast.AST, package: str) -> Iterator[str]:
    """Modules imported under a test of the platform or version. Where it holds, they get imported anyway."""
    for branch in ast.walk(tree):
        if set(tested_names(branch)) & set(_MACHINE):
            for statement in ast.walk(branch):
                if isinstance(statement, (ast.Import, ast.ImportFrom)):
                    yield from imported_modules(statement, package)


def mentioned(tree: ast.AST) -> Iterator[str]:
    """The last part of each name that could lead to a module: in an import, or in a string for `import_module`."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            yield from (part for name in names for part in name.split("."))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value.partition(":")[0].rpartition(".")[2]


def for_own_use(tree: ast.AST) -> set[str]:
    """Names that a module imports and then reads. One that it only imports is there to be exported."""
    nodes = list(ast.walk(tree))
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return imported & {node.id for node in nodes if isinstance(node, ast.Name)}


def exports(module: Any, tree: ast.AST) -> list[str]:
    """`__all__`; else the classes and functions that a module defines, or a package gathers from its own."""
    if hasattr(module, "__all__"):
        return [name for name in module.__all__ if isinstance(name, str)]
    borrowed = for_own_use(tree) if "." in module.__name__ else set()
    return [
        name
        for name, value in list(vars(module).items())
        if not name.startswith("_")
        and name not in borrowed
        and type(value).__name__ in ("function", "type", "ABCMeta", "EnumMeta", "EnumType")
        and f"{value.__module__}.".startswith(f"{module.__name__}.")
    ]


class Survey:
    def __init__(self, name: str, skipped: list[str], ignored: list[str]) -> None:
        self.distribution = metadata.distribution(name)
        self.skipped, self.ignored = skipped, ignored
        self.modules: list[tuple[str, str, str, ast.AST]] = []
        self.conditional: set[str] = set()
        self.mentioned = {each.value.partition(":")[0].rpartition(".")[2] for each in self.distribution.entry_points}
        self.mentioned.add("__main__")
        self.tops: set[str] = set()
        self.unused: list[str] = []
        self.failures: list[dict[str, Any]] = []
        self.exports: dict[str, list[str]] = {}
        self.imports: dict[str, str] = {}

    def run(self) -> dict[str, Any]:
        for file in sorted(self.distribution.files or ()):
            name = module_name(file)
            if name and not any(fnmatchcase(name, pattern) for pattern in self.skipped):
                self.attempt(name, self.parse, name, file)
        for module in self.modules:
            if not (module[0] in self.conditional and "._" in module[0]):  # a public one is promised to all
                before = len(self.failures)
                self.attempt(module[0], self.visit, *module)
                self.excuse(module[0], before)
        commands = [each for each in self.distribution.entry_points if each.group == "console_scripts"]
        for command in commands:
            self.attempt(f"the command {command.name}", command.load)
        return {
            "failures": self.failures,
            "exports": self.exports,
            "unused": self.unused,
            "commands": [command.name for command in commands],
            **providers(self.imports),
        }

    def attempt(self, where: str, work: Any, *arguments: Any) -> None:
        try:
            work(*arguments)
        except BaseException as error:  # a module may call `sys.exit`
            self.failures.append(failure(where, error))

    def excuse(self, name: str, start: int) -> None:
        """A private module that nothing imports is a maintainer's script, and may need a maintainer's tools."""
        lacking = {each["missing"].partition(".")[0] for each in self.failures[start:]}
        wants_tools = lacking and "" not in lacking and lacking.isdisjoint(self.tops)
        if wants_tools and "._" in name and name.rpartition(".")[2] not in self.mentioned:
            del self.failures[start:]
            self.unused.append(name)

    def parse(self, name: str, file: metadata.PackagePath) -> None:
        source = file.read_binary() if file.suffix == ".py" else b""
        compile(source, str(file), "exec", dont_inherit=True)
        tree, package = ast.parse(source), name if file.stem == "__init__" else name.rpartition(".")[0]
        self.conditional.update(for_some_machines(tree, package))
        self.mentioned.update(mentioned(tree))
        self.tops.add(name.partition(".")[0])
        self.modules.append((name, package, str(file), tree))

    def visit(self, name: str, package: str, file: str, tree: ast.AST) -> None:
        if not name.endswith("__main__"):
            module = importlib.import_module(name)
            self.exports[name] = exports(module, tree)
            if hasattr(module, "__all__"):
                exec(f"from {name} import *", {})
        for statement in unguarded_imports(tree):
            self.attempt(f"{file}:{statement.lineno}", self.follow, statement, package, file)

    def follow(self, statement: ast.Import | ast.ImportFrom, package: str, file: str) -> None:
        modules = imported_modules(statement, package)
        optional = [*self.ignored, *(f"{name}.*" for name in self.ignored), *self.skipped]
        standard = getattr(sys, "stdlib_module_names", ())
        if any(fnmatchcase(name, pattern) for name in modules for pattern in optional) or "__future__" in modules:
            return
        # Part of the standard library that this platform or build lacks, such as winreg or tkinter.
        if any(
            name.partition(".")[0] in standard and not importlib.util.find_spec(name.partition(".")[0])
            for name in modules
        ):
            return
        exec(compile(ast.Module([statement], []), file, "exec"), {"__package__": package, "__name__": package})
        for name in modules:
            self.imports.setdefault(name.partition(".")[0], f"{file}:{statement.lineno}")


def providers(imports: dict[str, str]) -> dict[str, Any]:
    """Which installed distributions hold each imported name, all their versions, and what each one pins."""
    found: dict[str, list[str]] = {}
    versions, pins = {}, {}
    for each in metadata.distributions():
        name = each.metadata["Name"]
        versions[name] = each.version
        pins[name] = [pin[1] for line in each.requires or () if (pin := _PIN.fullmatch(line))]
        tops = {line.partition("/")[0].partition(".")[0] for line in (each.read_text("RECORD") or "").splitlines()}
        for top in tops & imports.keys():
            found.setdefault(top, []).append(name)
    places = {top: [imports[top], names] for top, names in found.items()}
    return {"imports": places, "versions": versions, "pins": pins}


if __name__ == "__main__":
    request, report = json.loads(sys.argv[1]), Path(sys.argv[2])
    del sys.argv[1:]
    forget_bytecode(request["fresh"])
    report.write_text(json.dumps(Survey(request["name"], request["skipped"], request["ignored"]).run()))
    os._exit(0)  # a thread that the package started must not keep us waiting

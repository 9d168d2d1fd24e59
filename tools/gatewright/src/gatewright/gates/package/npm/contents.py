"""The `contents` row of an npm tarball: what it holds, and what its manifest promises."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from gatewright.core.config.package import Shipping
from gatewright.core.manifests import leaves, npm_name
from gatewright.gates.package import contents
from gatewright.gates.package.npm import lazy
from gatewright.gates.package.npm.declarations import Declarations
from gatewright.gates.package.npm.tarball import Tarball
from gatewright.gates.package.rows import Problem, some

_ALWAYS = ("/package.json", "README*", "[Rr]eadme*", "LICEN[CS]E*", "[Ll]icen[cs]e*")
_USUAL = (
    *("*.js", "*.cjs", "*.mjs", "*.jsx", "*.ts", "*.cts", "*.mts", "*.tsx", "*.map", "*.json", "*.wasm", "*.node"),
    *("*.css", "*.sol", "*.vy", "*.abi", "*.md", "NOTICE*", "CHANGELOG*", "COPYING*", "AUTHORS*"),
    *("remappings.txt", "foundry.toml", ".env.example", "!**/coverage/*.json", "!**/broadcast/**/*.json"),
)
_LOCAL_RANGE = re.compile(r"(workspace|catalog|link|portal|file|patch):|\.{0,2}/|~/")
_BUILT_IN = re.compile(
    r"node:.*|bun(:.*)?|#.*|assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|dns"
    r"|diagnostics_channel|domain|events|fs|https?|http2|inspector|module|net|os|path|perf_hooks|process|punycode"
    r"|querystring|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm|wasi|worker_threads|zlib"
)


def problems(tarball: Tarball, declarations: Declarations, shipping: Shipping) -> Iterator[Problem]:
    named = {*tarball.manifest.commands, *(path[2:] for path in leaves(tarball.subpaths) if "*" not in path)}
    yield from contents.leaks(tarball.archive, shipping)
    yield from _missing_targets(tarball)
    yield from _commands(tarball)
    offered = [entry for entry in tarball.entries if entry.subpath != "./package.json"]
    if not (offered or tarball.solidity or tarball.manifest.bin):
        yield Problem("empty", "Consumers can import nothing from it: give `exports` an entry point.")
    yield from contents.tests(tarball.archive, shipping)
    yield from contents.strays(tarball.archive, shipping, _USUAL, _ALWAYS, named)
    yield from _unanswered_imports(tarball, declarations, shipping)


def uninstallable(tarball: Tarball, siblings: Sequence[Tarball], private: Collection[str]) -> Iterator[Problem]:
    """Dependencies that only the workspace can satisfy. A registry is never asked for those names."""
    manifest = tarball.manifest
    versions = {each.manifest.name: each.manifest.version for each in siblings}
    for ranges in (manifest.dependencies, manifest.optional_dependencies, manifest.peer_dependencies):
        for name, range in ranges.items():
            if _LOCAL_RANGE.match(range):
                yield Problem(
                    "local-range",
                    f"{manifest.name} depends on `{name}` as `{range}`, "
                    "which means nothing outside the workspace. "
                    "Give a version range, or pack with the package manager that rewrites it.",
                )
            elif name in private:
                yield Problem(
                    "private-dependency",
                    f"{manifest.name} depends on `{name}`, which is never published. "
                    "Publish it, or bundle it and move it to `devDependencies`.",
                )
            elif name in versions and not _admits(range, versions[name]):
                yield Problem(
                    "sibling-range",
                    f"{manifest.name} asks for `{name}` at `{range}`, "
                    f"and the workspace ships {versions[name]}. "
                    "Update the range.",
                )


def _admits(range: str, version: str) -> bool:
    from semantic_version import NpmSpec, Version  # type: ignore[attr-defined]

    try:
        return bool(NpmSpec(re.sub(r"([<>=~^]) +", r"\1", range) or "*").match(Version(version)))
    except ValueError:  # a tag, an alias or a URL
        return True


def _missing_targets(tarball: Tarball) -> Iterator[Problem]:
    manifest, files = tarball.manifest, tarball.archive.files
    exported = [path for path in leaves(tarball.subpaths) if not path.endswith("/")]
    missing = {
        path for path in exported if not (tarball.matches(path) if "*" in path else posixpath.normpath(path) in files)
    }
    legacy = (
        manifest.main if tarball.entries else None,
        manifest.types,
        manifest.typings,
        *manifest.commands,
    )
    endings = ("", ".js", ".json", ".d.ts", "/index.js", "/index.d.ts")
    for path in legacy:
        if path and not any(posixpath.normpath(f"{path}{ending}") in files for ending in endings):
            missing.add(str(path))
    if missing:
        yield Problem(
            "missing-file",
            f"package.json points at {some(missing)}, which the tarball lacks. "
            "Have the `build` script make it, and list its folder in `files`.",
        )


def _commands(tarball: Tarball) -> Iterator[Problem]:
    for path in tarball.manifest.commands:
        if path.endswith(("js", ".ts")) and not tarball.archive.files.get(path, b"#!").startswith(b"#!"):
            yield Problem("bin", f"The command {path} cannot start: begin it with `#!/usr/bin/env node`.")


def _unanswered_imports(tarball: Tarball, declarations: Declarations, shipping: Shipping) -> Iterator[Problem]:
    known = {tarball.manifest.name, *tarball.manifest.needs, *shipping.ignore_imports}

    def is_provided(specifier: str) -> bool:
        return bool(_BUILT_IN.fullmatch(npm_name(specifier)) or known & {npm_name(specifier), specifier})

    for file, specifier in declarations.outside_imports(tarball.entries):
        typings = f"@types/{npm_name(specifier).removeprefix('@').replace('/', '__')}"
        if not is_provided(specifier) and typings not in known:
            yield _not_provided("types-import", file, specifier, "those types become `any`")
    for file, specifier in lazy.outside_imports(tarball, is_provided):
        if not is_provided(specifier):
            yield _not_provided("lazy-import", file, specifier, "a call will fail")


def _not_provided(code: str, file: str, specifier: str, effect: str) -> Problem:
    fix = "Ship that file" if specifier.startswith(".") else "Add it to `dependencies` or the peers"
    return Problem(
        code,
        f"{file} imports `{specifier}`, which consumers do not get, so {effect}. "
        f"{fix}, or list it under `ignore-imports`.",
    )

"""All rows of one npm tarball."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates.package.children import together
from gatewright.gates.package.npm import consumer, contents, load, solidity, store, typecheck
from gatewright.gates.package.npm.declarations import Declarations
from gatewright.gates.package.npm.tarball import Entry, Tarball
from gatewright.gates.package.rows import IDS, TYPESCRIPT_IDS, Problem, Promise, Row, attempt, reworded, skipped_entry
from gatewright.gates.verdict import plural

_MODES: tuple[load.Mode, ...] = ("require", "import")


@dataclass
class NpmGate:
    """`private` names the workspace's unpublished packages; `package` is where the tarball came from."""

    run: Run
    tarball: Tarball
    siblings: Sequence[Tarball]
    private: Collection[str]
    promise: Promise
    package: Package | None = None

    def rows(self) -> list[Row]:
        jobs = {
            (*TYPESCRIPT_IDS, *_MODES): self._consumers,
            ("peer-floors",): self._peer_floors,
            ("optional-peers",): self._optional_peers,
            ("commands",): self._commands,
            ("solidity",): self._solidity,
        }
        skips = self._skips
        wanted = [([id for id in ids if id not in skips], job) for ids, job in jobs.items()]
        if self._blockers:
            ran = [Row.of(id, "not installed", self._blockers[:1]) for ids, _ in wanted for id in ids]
            ran.append(self._contents())
        else:
            work = [partial(self._confirmed, job, ids) for ids, job in wanted if ids]
            ran = [row for rows in together(*work, lambda: [self._contents()]) for row in rows]
        rows = [*ran, *(Row.skip(id, reason) for id, reason in skips.items() if id in IDS["npm"])]
        order = [*IDS["npm"], "optional-peers", "commands", "solidity", *(f"{id}-strict" for id in TYPESCRIPT_IDS)]
        return sorted(rows, key=lambda row: order.index(row.id))

    def _confirmed(self, job: Callable[[list[str], Path | None], list[Row]], ids: list[str]) -> list[Row]:
        """Kept packages cannot see a consumer's other dependencies, and may be damaged. So they fail no row."""
        needed = {name for each in (self.tarball, *self.siblings) for name in each.manifest.needs}
        has_third_parties = needed - {each.manifest.name for each in self.siblings}
        is_flat = "solidity" not in self._skips
        keeps = has_third_parties and not (is_flat or self.promise.shipping.consumer_dependencies)
        if kept_in := keeps and store.folder(self.run):
            rows = attempt(ids, partial(job, ids, kept_in))
            if all(row.outcome == "passed" for row in rows):
                return rows
        return attempt(ids, partial(job, ids, None))

    @cached_property
    def entries(self) -> list[Entry]:
        offered = {entry.subpath: entry for entry in self.tarball.entries}
        for subpath in self.promise.entries:
            if subpath not in offered:
                raise UsageError(
                    f"{self.tarball.manifest.name} has no entry point `{subpath}`.", suggest(subpath, offered)
                )
        chosen = self.promise.entries or [each for each in offered if not skipped_entry(each, self.promise)]
        if offered and not chosen:
            raise UsageError(f"`skip-entries` leaves nothing of {self.tarball.manifest.name}.", "Narrow it.")
        return [offered[subpath] for subpath in dict.fromkeys(chosen)]

    @cached_property
    def _skips(self) -> dict[str, str]:
        """The rows that do not apply, each with its reason."""
        shipping, manifest = self.promise.shipping, self.tarball.manifest
        kinds = {entry.kind for entry in self.entries}
        nothing = "Solidity only" if self.tarball.solidity else "no entry point of that kind"
        built_by_forge = self.package is not None and "forge" in self.package.kinds
        has_root = any(entry.subpath == "." and entry.kind == "code" for entry in self.entries)
        rules = [
            (kinds <= {"asset"}, TYPESCRIPT_IDS, nothing),
            (kinds <= {"types"}, _MODES, nothing),
            (shipping.esm_only, ("cjs-node16", "cjs-bundler", "require"), "configured as ESM-only"),
            (not shipping.typed, TYPESCRIPT_IDS, "configured as untyped"),
            (not manifest.peer_dependencies, ("peer-floors",), "declares no peers"),
            (not (manifest.optional_peers and has_root), ("optional-peers",), ""),
            (not manifest.bin, ("commands",), ""),
            (not self.tarball.solidity or ("code" in kinds and not built_by_forge), ("solidity",), ""),
        ]
        return {id: reason for applies, ids, reason in reversed(rules) if applies for id in ids}

    @cached_property
    def _blockers(self) -> list[Problem]:
        everyone = (self.tarball, *self.siblings)
        return [problem for each in everyone for problem in contents.uninstallable(each, everyone, self.private)]

    @cached_property
    def _declarations(self) -> Declarations:
        return Declarations(self.tarball)

    @property
    def _modes(self) -> tuple[load.Mode, ...]:
        return ("import",) if self.promise.shipping.esm_only else _MODES

    def _installed(
        self, kept_in: Path | None, without: Collection[str] = (), **settings: Any
    ) -> AbstractContextManager[Path]:
        peers = self.tarball.manifest.peer_dependencies
        wanted = {name: range for name, range in peers.items() if name not in without}
        wanted = {**self.promise.shipping.consumer_dependencies, **wanted}
        return consumer.installed(self.run, [self.tarball, *self.siblings], wanted, kept_in, **settings)

    def _contents(self) -> Row:
        shipping = self.promise.shipping
        problems = [*contents.problems(self.tarball, self._declarations, shipping), *self._blockers]
        allow_list = "default" if shipping.allow is None else "configured"
        return Row.of(
            "contents", f"{plural(len(self.tarball.archive.files), 'file')}, {allow_list} allow-list", problems
        )

    def _consumers(self, ids: list[str], kept_in: Path | None) -> list[Row]:
        with self._installed(kept_in) as folder:
            loads = load.measure(self.run, folder, self.entries, self._modes)
            rows = [self._loaded(mode, loads) for mode in _MODES if mode in ids]
            if typed := [id for id in ids if id in TYPESCRIPT_IDS]:
                entries = [entry for entry in self.entries if entry.kind != "asset"]
                subject = typecheck.Subject(folder, entries, self._declarations, loads, self.promise)
                rows += attempt(typed, lambda: typecheck.rows(self.run, subject, typed))
        return rows

    def _loaded(self, mode: load.Mode, loads: load.Loads) -> Row:
        ignored = self.promise.shipping.ignore_exports
        problems = [*load.failures(mode, loads), *load.missing_names(mode, loads, ignored)]
        how = f"{load.configuration(self.run, mode)}, {plural(len(loads[mode]), 'entry point')}"
        return Row.of(mode, how, problems)

    def _peer_floors(self, _: list[str], kept_in: Path | None) -> list[Row]:
        compiles = "solidity" not in self._skips
        with self._installed(
            kept_in, resolutionMode="lowest-direct", **(solidity.LAYOUT if compiles else {})
        ) as folder:
            peers = self.tarball.manifest.peer_dependencies
            floors = ", ".join(f"{name} {consumer.installed_version(folder, name)}" for name in peers)
            problems = self._load_failures(folder, self.entries) + (self._compile(folder) if compiles else [])
        advice = f"With {floors}: {{}} If the other rows pass, raise the peer's lowest version."
        return [Row.of("peer-floors", floors, reworded(problems, advice))]

    def _optional_peers(self, _: list[str], kept_in: Path | None) -> list[Row]:
        optional = self.tarball.manifest.optional_peers
        with self._installed(kept_in, without=optional) as folder:
            problems = self._load_failures(folder, [entry for entry in self.entries if entry.subpath == "."])
        advice = "Without its optional peers: {} If the other rows pass, that peer is not optional."
        how = f"root entry without {', '.join(sorted(optional))}"
        return [Row.of("optional-peers", how, reworded(problems, advice))]

    def _commands(self, _: list[str], kept_in: Path | None) -> list[Row]:
        with self._installed(kept_in) as folder:
            problems = list(load.commands(self.run, folder, self.tarball.manifest))
        return [Row.of("commands", f"{plural(len(self.tarball.manifest.commands), 'command')}, --help", problems)]

    def _solidity(self, _: list[str], kept_in: Path | None) -> list[Row]:
        with self._installed(kept_in, **solidity.LAYOUT) as folder:
            problems = self._compile(folder)
        return [Row.of("solidity", solidity.configuration(self.run, self.tarball, self.promise), problems)]

    def _compile(self, folder: Path) -> list[Problem]:
        return solidity.problems(self.run, folder, self.tarball, self.package, self.promise)

    def _load_failures(self, folder: Path, entries: Sequence[Entry]) -> list[Problem]:
        loads = load.measure(self.run, folder, entries, self._modes)
        return [problem for mode in self._modes for problem in load.failures(mode, loads)]

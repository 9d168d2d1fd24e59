"""All rows of one Python release."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gatewright.core.run import Run
from gatewright.gates.package.children import together
from gatewright.gates.package.python import consumer, contents, survey, typed
from gatewright.gates.package.python.consumer import Consumer
from gatewright.gates.package.python.distribution import Distribution
from gatewright.gates.package.python.survey import Survey
from gatewright.gates.package.rows import IDS, Problem, Promise, Row, attempt, reworded, some
from gatewright.gates.verdict import plural

_UNSATISFIABLE = "Its dependencies cannot be satisfied or built on this Python: correct their ranges."


@dataclass
class PythonGate:
    """`private` names the workspace's unpublished packages; `checkout` is where the release was built."""

    run: Run
    release: Distribution
    siblings: Sequence[Distribution]
    private: Collection[str]
    promise: Promise
    checkout: Path | None = None

    def rows(self) -> list[Row]:
        jobs = {("wheel", "typed"): self._wheel, ("floors",): self._floors, ("sdist",): self._sdist}
        if self._blockers:
            rows = [Row.of(id, "not installed", self._blockers[:1]) for ids in jobs for id in ids]
        else:
            rows = [row for found in together(*(partial(attempt, *job) for job in jobs.items())) for row in found]
        return sorted([*rows, self._contents()], key=lambda row: IDS["pypi"].index(row.id))

    @cached_property
    def _blockers(self) -> list[Problem]:
        everyone = (self.release, *self.siblings)
        return [problem for each in everyone for problem in contents.uninstallable(each, self.private)]

    @property
    def _pythons(self) -> list[str]:
        return self.release.pythons(self.run.config.package.newest_python)

    def _contents(self) -> Row:
        shipping = self.promise.shipping
        problems = [*contents.problems(self.release, self.checkout, shipping), *self._blockers]
        how = [
            plural(len(self.release.wheel.files), "file"),
            f"{'default' if shipping.allow is None else 'configured'} allow-list",
            *(["compared with the checkout"] if self.checkout else []),
        ]
        return Row.of("contents", ", ".join(how), problems)

    def _wheel(self) -> list[Row]:
        with self._consumer("wheel", self._pythons[-1]) as user:
            found, problems = self._exercise(user, self.release.wheel.path)
            problems += survey.undeclared(found, {self.release.name, *self.release.needed_names})
            wheel = Row.of("wheel", f"Python {user.version}, newest dependencies, {_size(found)}", problems)
            return [wheel, *attempt(["typed"], lambda: [self._typed(user, found)])]

    def _typed(self, user: Consumer, found: Survey) -> Row:
        if not self.promise.shipping.typed:
            return Row.skip("typed", "configured as untyped")
        # A package that could not be imported is still worth a type checker's look.
        tops = {top: () for top in contents.top_level(self.release) if top.isidentifier()}
        problems = typed.problems(user, found.exports or tops, self.promise, self._pythons[0])
        return Row.of("typed", typed.configuration(user), problems)

    def _sdist(self) -> list[Row]:
        if not self.release.sdist:
            return [Row.skip("sdist", "no sdist came with the wheel")]
        with self._consumer("sdist", self._pythons[0]) as user:
            found, problems = self._exercise(user, self.release.sdist.path)
            return [Row.of("sdist", f"Python {user.version}, newest dependencies, {_size(found)}", problems)]

    def _floors(self) -> list[Row]:
        siblings = {each.name for each in self.siblings}
        needs = [
            each for each in self.release.needs_on(self._pythons[0]) if canonicalize_name(each.name) not in siblings
        ]
        if unbounded := [each.name for each in needs if not _has_floor(each)]:
            sentence = f"{some(unbounded)} has no lowest version, so its first release must work: add `>=`."
            return [Row.of("floors", "not installed", [Problem("no-floor", sentence)])]
        with self._consumer("floors", self._pythons[0]) as user:
            found, problems = self._exercise(user, self.release.wheel.path, lowest=needs)
            floors = [f"{each.name} {found.version_of(each.name)}" for each in needs]
            how = ", ".join([f"Python {user.version}", *(floors or ["no dependencies"])])
            advice = f"With {how}: {{}} If `sdist` passes, a lowest version is too low."
            return [Row.of("floors", how, [*reworded(problems[:1], advice), *problems[1:]])]

    def _consumer(self, row: str, python: str) -> AbstractContextManager[Consumer]:
        return consumer.fresh(self.run, self.release.name, row, python)

    def _exercise(
        self, user: Consumer, artifact: Path, lowest: Sequence[Requirement] = ()
    ) -> tuple[Survey, list[Problem]]:
        """Install, import everything, then start the commands and the probes."""
        found = self._install_and_survey(user, artifact, lowest, [])
        own = contents.top_level(self.release)
        only_wants_more = all(each.missing and each.where not in own for each in found.failures)
        if found.failures and only_wants_more and self.release.extras:
            # Below the top level, a module may count on an extra.
            found = self._install_and_survey(user, artifact, lowest, self.release.extras)
        problems = list(survey.failures(found, own))
        return found, problems or [*survey.commands(user, found), *survey.probes(user, self.promise)]

    def _install_and_survey(
        self, user: Consumer, artifact: Path, lowest: Sequence[Requirement], extras: Sequence[str]
    ) -> Survey:
        wanted = [
            f"{self.release.name}[{','.join(extras)}] @ {artifact.as_uri()}",
            *(f"{each.name} @ {each.wheel.path.as_uri()}" for each in self.siblings),
            # uv gives the lowest version only of what is named here.
            *map(str, lowest),
        ]
        cause = "A lowest version is too old to install on this Python: raise it." if lowest else _UNSATISFIABLE
        user.install(artifact.name, wanted, cause, lowest=bool(lowest))
        return survey.measure(user, self.release.name, [each.name for each in self.siblings], self.promise)


def _has_floor(requirement: Requirement) -> bool:
    return bool(requirement.url) or any(
        each.operator in (">=", ">", "==", "===", "~=") for each in requirement.specifier
    )


def _size(found: Survey) -> str:
    commands = f", {plural(len(found.commands), 'command')}" if found.commands else ""
    unused = f"; not loaded, private and never imported: {some(found.unused)}" if found.unused else ""
    return plural(len(found.exports), "module") + commands + unused

"""Follows pytest's setting up of each test, and keeps the chain in step with it.

A fixture wider than a function that changes the chain leaves a layer. When pytest hands its cached value to a
later test, the layer is used again if it was built on just what that test has so far; otherwise the fixture
is torn down and runs again. So no test sees what a fixture that it did not ask for has done.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from gatewright.core.errors import CouldNotRun
from gatewright.engines.chain.client import Lease
from gatewright.faces.pytest_plugin.layers import Layer, Layers
from gatewright.faces.pytest_plugin.link import Link

if TYPE_CHECKING:
    from _pytest.fixtures import FixtureDef, SubRequest

    Execute = Callable[[SubRequest], Any]

__tracebackhide__ = True

LEASE_FIXTURE = "_gatewright_chain"


class _Built(NamedTuple):
    layer: Layer
    on: Layer | None  # None: on a state that will not come again


class Isolation:
    def __init__(self, config: pytest.Config) -> None:
        self._link = Link(config)
        self._held: Layers | None = None
        self._built: dict[FixtureDef[Any], _Built] = {}
        self._made_for: dict[FixtureDef[Any], Layers] = {}  # whose `w3` or `chain` a fixture may be holding
        self._on_chain = {LEASE_FIXTURE}  # names of the wider fixtures that can reach the chain
        self._item: pytest.Item | None = None
        self._layers: Layers | None = None  # `_held`, once the current test has asked for it
        self._running = 0  # how deep we are in code that may be changing the chain
        self._faults: list[str] = []
        self._could_not_run = False

    @contextmanager
    def leased(self) -> Iterator[Layers]:
        assert self._item
        with self._link.lease(self._item) as lease:
            self._held = self._layers = Layers(lease)
            try:
                yield self._held
            finally:
                self._held = self._layers = None
                self._faults += _faults_of(lease)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._link.share_with(node)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._item, self._layers, self._running = item, None, 0
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        self._start_test()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        try:
            return (yield)
        finally:
            if faults := self._faults:
                self._faults, self._could_not_run = [], True
                pytest.fail("\n".join(["Could not run.", *faults]), pytrace=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A test whose node has died has not failed. Its teardown reports the error."""
        report = yield
        if report.failed and report.when == "call" and self._layers and (faults := _faults_of(self._layers.lease)):
            self._faults += faults
            report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1] or 0, "could not run")
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._could_not_run and self._link.is_own:
            session.exitstatus = CouldNotRun.exit_code

    def pytest_unconfigure(self) -> None:
        self._link.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: FixtureDef[Any], request: SubRequest) -> Generator[None, Any, Any]:
        if fixturedef.argname == LEASE_FIXTURE:
            _intercept(fixturedef, self._reuse_lease)
        elif fixturedef.func.__module__ == f"{__package__}.fixtures":  # ours change nothing
            self._on_chain.add(fixturedef.argname)
        elif request.scope == "function":
            self._start_test()
        else:
            with self._building(fixturedef, request):
                return (yield)
        return (yield)

    def _start_test(self) -> None:
        self._running = self._running or 1
        if self._layers:
            self._layers.show()

    @contextmanager
    def _building(self, fixture: FixtureDef[Any], request: SubRequest) -> Iterator[None]:
        """Around the body of a wider fixture."""
        on_chain = not self._on_chain.isdisjoint(fixture.argnames)
        if self._layers and on_chain and self._running:
            self._layers.keep()
        if self._layers:
            self._layers.show()
        held, before = self._held, self._layers and self._layers.top
        writes, repeatable = held.lease.writes if held else 0, on_chain or not self._running
        asked = _watch_requests(request)
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
        if layers := self._layers:
            wrote = layers.lease.writes != (writes if layers is held else 0)
            if on_chain or wrote or not self._on_chain.isdisjoint(asked):
                self._on_chain.add(fixture.argname)
                self._made_for[fixture] = layers
                _intercept(fixture, self._reuse_layer)
                self._record(fixture, layers, before or layers.root, wrote=wrote, repeatable=repeatable)

    def _record(
        self, fixture: FixtureDef[Any], layers: Layers, before: Layer, *, wrote: bool, repeatable: bool
    ) -> None:
        # A write that changed nothing here may change something on top of other fixtures.
        if (layer := layers.keep(always=wrote)) is before:
            return
        self._built[fixture] = _Built(layer, before if repeatable else None)

        def before_teardown() -> None:
            del self._built[fixture]
            if self._held is layers:
                layers.visit(layer)

        fixture.addfinalizer(before_teardown)

    def _reuse_lease(self, fixture: FixtureDef[Any], request: SubRequest, execute: Execute) -> Any:
        """Under bare pytest, one session can hold tests for a local chain and for several forks."""
        assert self._item
        if self._held is None or self._held.lease.fork != self._link.target(self._item):
            fixture.finish(request)
        else:
            self._layers = self._held
            self._held.begin(built.layer for built in self._built.values())
            if self._running:
                self._held.show()
        return execute(request)

    def _reuse_layer(self, fixture: FixtureDef[Any], request: SubRequest, execute: Execute) -> Any:
        for name in (LEASE_FIXTURE, *fixture.argnames):
            request.getfixturevalue(name)
        layers = self._layers
        assert layers
        top = layers.keep() if self._running else layers.top
        built = self._built.get(fixture)
        misplaced = built and built.on is not top and built.layer not in top
        if misplaced or self._made_for[fixture] is not layers:
            fixture.finish(request)
        value = execute(request)
        if built and built is self._built.get(fixture) and built.on is top:
            layers.choose(built.layer)
        if self._running:
            layers.show()
        return value


def _faults_of(lease: Lease) -> list[str]:
    try:
        return lease.faults()
    except CouldNotRun as error:  # the pool itself is gone
        return [str(error)]


def _watch_requests(request: SubRequest) -> set[str]:
    """The names that a fixture asks for in its body. pytest does not count them as dependencies."""
    asked: set[str] = set()
    ask = request.getfixturevalue

    def noted(argname: str) -> Any:
        asked.add(argname)
        return ask(argname)

    vars(request)["getfixturevalue"] = noted
    return asked


def _intercept(fixture: FixtureDef[Any], through: Callable[[FixtureDef[Any], SubRequest, Execute], Any]) -> None:
    """pytest has no hook for a fixture whose value comes from its cache."""
    execute = type(fixture).execute.__get__(fixture)
    vars(fixture)["execute"] = lambda request: through(fixture, request, execute)

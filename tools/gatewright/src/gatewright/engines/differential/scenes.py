"""Builds an operation's scene in one mode once, and returns to it for every case."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.engines.differential.attempt import Broken, require_endpoint
from gatewright.engines.differential.operation import Amount, Case, Mode, Operation, Skip
from gatewright.engines.differential.world import World


class Scene(NamedTuple):
    operation: Operation
    mode: Mode
    amounts: Mapping[str, Amount]
    state: int
    holds: bool


class Scenes:
    """Only the latest is kept: anvil's snapshots form a stack, and orders come sorted by scene."""

    def __init__(self, world: World) -> None:
        self._world = world
        # Or the second between a preview and its transaction would decide every case at a time limit.
        world.rpc("anvil_setBlockTimestampInterval", 0)
        self._bare = world.lease.save()
        self._latest: dict[tuple[Operation, str], Scene | Exception] = {}

    def get(self, operation: Operation, mode: str) -> Scene:
        """A scene that cannot be built raises the same error for each of its cases."""
        if (operation, mode) not in self._latest:
            try:
                self._latest = {(operation, mode): self._build(operation, _mode(operation, mode))}
            except GatewrightError:
                raise
            except Exception as error:
                self._latest = {(operation, mode): error}
                self._frames = error.__traceback__
        if isinstance(scene := self._latest[operation, mode], Exception):
            raise scene.with_traceback(self._frames)
        return scene

    def enter(self, scene: Scene, case: Case) -> None:
        """Bring the chain to where the case is previewed."""
        world = self._world
        world.lease.reset(scene.state)
        writes = world.lease.writes
        scene.operation.arrange(world, case)
        if not (scene.holds if world.lease.writes == writes else self._holds(scene.mode)):
            raise Skip(f"The chain is not in the mode `{scene.mode.name}`.")

    def _build(self, operation: Operation, mode: Mode) -> Scene:
        world = self._world
        world.lease.reset(self._bare)
        world.mode = mode.name
        operation.scene(world)
        if mode.enter:
            mode.enter(world)
        amounts, holds = operation.inputs(world), self._holds(mode)
        if not isinstance(amounts, Mapping) or not all(isinstance(each, Amount) for each in amounts.values()):
            raise Broken("`inputs` must return an Amount for each name.")
        require_endpoint(world)
        return Scene(operation, mode, amounts, world.lease.save(), holds)

    def _holds(self, mode: Mode) -> bool:
        return not mode.holds or bool(mode.holds(self._world))


def _mode(operation: Operation, name: str) -> Mode:
    modes = {mode.name: mode for mode in operation.modes}
    if name not in modes:
        raise UsageError(f"{type(operation).__name__} has no mode `{name}`.", suggest(name, modes))
    return modes[name]

"""The deploy hook's outcome: made once, kept by a hash of its inputs, and loaded by every node."""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from gatewright.core import files
from gatewright.core.config.chain import Hook
from gatewright.core.errors import UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import cache
from gatewright.engines.chain import hook as hooks
from gatewright.engines.chain.node import Node
from gatewright.engines.chain.state import unpack

SCHEMA = 1
_KEPT = 8


class Deployment(msgspec.Struct, frozen=True):
    """`state` is what `anvil_dumpState` returned."""

    schema: int
    addresses: dict[str, str]
    state: str


def fresh(run: Run, hook: Hook, args: tuple[str, ...]) -> Deployment:
    """Run the hook on a node of its own, so that every worker starts from the same loaded state."""
    log.info("deploying with %s", hook)
    with Node(run, args) as node:
        addresses = hooks.run_hook(run, hook, node.anvil)
        with node.watched():
            return Deployment(SCHEMA, addresses, node.anvil.rpc.call("anvil_dumpState"))


def cached(run: Run, hook: Hook, args: tuple[str, ...]) -> Deployment:
    """As `fresh`, unless this run or an earlier one has deployed from the same inputs."""
    if (key := _key(run, hook, args)) is None:
        log.info("the deploy hook runs every time: list the files that it reads in `inputs` to keep its state")
        setting = (run.options.forge_profile, repr(run.settings.env), run.settings.pass_env)
        return run.once(("deployment", hook, args, setting), lambda: fresh(run, hook, args))
    path = run.state / "chain" / "deployments" / f"{key}.json"
    with files.locked(path.with_name("lock"), "another run's deploy hook"):
        if stored := _read(path):
            return stored
        made = fresh(run, hook, args)
        if _key(run, hook, args) == key:  # else an input was saved while the hook ran
            files.write(path, msgspec.json.encode(made))
            _forget_oldest(path.parent)
        return made


def _key(run: Run, hook: Hook, args: tuple[str, ...]) -> str | None:
    if (inputs := hooks.input_hash(run, hook)) is None:
        return None
    loaded = hooks.contents_hash(run, (argument for argument in args if argument.startswith("/")))
    return cache.digest(SCHEMA, inputs, [argument.replace(str(run.root), "") for argument in args], loaded)


def _read(path: Path) -> Deployment | None:
    """A newer format has another key, so whatever cannot be read here is damaged."""
    if not path.exists():
        return None
    with suppress(UsageError, ValueError, EOFError, OSError, zlib.error):
        stored = files.read_stored(path, Deployment, schema=SCHEMA)
        unpack(stored.state)
        path.touch()
        return stored
    log.warning("%s is damaged; deploying again", path)
    return None


def _forget_oldest(folder: Path) -> None:
    for path in sorted(folder.glob("*.json"), key=lambda each: each.stat().st_mtime)[:-_KEPT]:
        path.unlink()

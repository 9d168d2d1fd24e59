"""`fork.exec`: any command, with the cache in place of the endpoints."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gatewright.core import environment, files, process
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, foundry
from gatewright.engines.forge import Forge
from gatewright.engines.fork import endpoints, session
from gatewright.engines.fork.session import Session
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check
from gatewright.engines.tier_rules import as_tier
from gatewright.gates.verdict import Verdict

_FOUNDRY: tuple[foundry.Name, ...] = ("forge", "cast", "anvil")


def check(run: Run) -> Verdict:
    """Passes if the command does, and the cache answered all that it asked."""
    if not (command := run.options.extra):
        raise UsageError("fork.exec got no command.", "Give one after `--`: invoke fork.exec -- cast block-number")
    run = as_tier(run, "fork")
    with session.serve(run) as fork:
        env = _environment(run, fork, command)
        result = process.run(_redirected(run, fork, command), env=env, timeout=None, terminal=True)
    program = Path(command[0]).name
    ran = Check("", program, "passed" if result.ok else "failed", "" if result.ok else f"It {result.ending}.")
    return Verdict.of([ran, *Loan(fork=fork).faults()], noun="command", notes=fork.notes(), fork=fork.usage())


def _redirected(run: Run, fork: Session, command: Sequence[str]) -> list[str]:
    """`{url}` is the default chain's. So is a real URL, which the shell makes of `$BASE_RPC_URL` before we run."""
    urls = {"{url}": fork.default.url}
    for name in run.config.fork:
        if found := endpoints.find(run, name):
            urls[found.url] = fork.url(name)
    pattern = "|".join(map(re.escape, sorted(urls, key=len, reverse=True)))
    return [re.sub(pattern, lambda match: urls[match[0]], argument) for argument in command]


def _environment(run: Run, fork: Session, command: Sequence[str]) -> dict[str, str]:
    here = run.workspace.owner_of(Path.cwd().resolve().relative_to(run.root).as_posix())
    named = [tool for tool in _FOUNDRY if re.search(rf"\b{tool}\b", " ".join(command))]
    if "forge" in named and "forge" in here.kinds:
        forge = Forge(run, here)
        env = {**forge.env, **fork.for_forge(forge)[0]}
    else:
        env = {**environment.for_tests(run, here.path), **fork.foundry_env(_declared(run, here.foundry_toml))}
    if named:
        pinned = cache.links({tool: foundry.tool(run, tool).path for tool in named})
        env["PATH"] = os.pathsep.join([str(pinned), env["PATH"]])
    # The command may load a .env by itself, which leaves alone a variable that is set, even to nothing.
    blanked = {variable: "" for name in run.config.fork for variable in endpoints.needed(run, name)}
    return {**blanked, "ETH_RPC_URL": fork.default.url, **env}


def _declared(run: Run, nearest: dict[str, Any]) -> dict[str, Any]:
    """Every alias that the command could meet: the user's own, and each project's."""
    personal = Path.home() / ".foundry" / "foundry.toml"
    manifests = [files.read_toml(personal)] if personal.is_file() else []
    manifests += [*(package.foundry_toml for package in run.workspace.of_kind("forge")), nearest]
    return {name: entry for manifest in manifests for name, entry in endpoints.declared(manifest).items()}

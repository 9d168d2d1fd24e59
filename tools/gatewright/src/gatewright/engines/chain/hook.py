"""Runs a project's deploy hook against a node, and says what the outcome depends on."""

import json
import os
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.config.chain import Hook
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, foundry
from gatewright.core.toolchain import node as node_tools
from gatewright.engines.anvil import Anvil
from gatewright.engines.chain.rpc import Rpc
from gatewright.engines.chain.script import Script


def run_hook(run: Run, hook: Hook, node: Anvil) -> dict[str, str]:
    """Deploy from the node's first account, and return the addresses by name.

    A script's transactions go one to a block.
    """
    sender = node.rpc.call("eth_accounts")[0]
    deploy = Script(run, hook).deploy if hook.script else _Command(run, hook).deploy
    try:
        named = deploy(node.url, checksummed(node.rpc, sender))
    except GateFailed as error:
        raise node.death() or error from None
    node.rpc.wait_until_mined(run.config.chain.start_timeout)
    return {name: checksummed(node.rpc, value) for name, value in named.items()}


def input_hash(run: Run, hook: Hook) -> str | None:
    """Changes whenever the hook could deploy something else. None if what it reads is not known."""
    script = Script(run, hook) if hook.script else None
    if not hook.inputs and (script is None or script.reads_other_files()):
        return None
    paths = {*_declared(run, hook), *(script.sources() if script else _named_in_command(run, hook))}
    settings = script.settings() if script else None
    variables = _configured_variables(run)
    return cache.digest(hook, run.config.toolchain.foundry, variables, settings, contents_hash(run, paths))


def contents_hash(run: Run, paths: Iterable[Path | str]) -> str:
    """The same in every clone."""
    return files.digest(run.root, sorted(os.path.relpath(path, run.root) for path in paths))


def checksummed(rpc: Rpc, value: str) -> str:
    """An address in the mixed case that web3 demands; any other text as it is.

    The node does the hashing, since eth_utils takes longer to import than a node to start.
    """
    if not re.fullmatch(r"0[xX][0-9a-fA-F]{40}", value):
        return value
    digits = value[2:].lower()
    marks = rpc.call("web3_sha3", "0x" + digits.encode().hex())[2:]
    return "0x" + "".join(digit.upper() if mark >= "8" else digit for digit, mark in zip(digits, marks, strict=False))


class _Command:
    def __init__(self, run: Run, hook: Hook) -> None:
        self._run, self._hook = run, hook

    def deploy(self, url: str, sender: str) -> dict[str, str]:
        run, hook = self._run, self._hook
        report = run.scratch("deploy") / "deployment.json"
        given = {"ETH_RPC_URL": url, "ETH_FROM": sender, "GATEWRIGHT_DEPLOYMENT_FILE": str(report)}
        argv = [each.replace("{rpc_url}", url).replace("{sender}", sender) for each in hook.command]
        env = {**self._environment(), **given}
        process.run(argv, env=env, cwd=run.root / hook.cwd, timeout=run.settings.timeout).require(
            f"The deploy hook `{hook}`", "See its output.", GateFailed
        )
        return self._addresses(report) if report.exists() else {}

    def _addresses(self, report: Path) -> dict[str, str]:
        """A shell leaves a line end on a value, or nothing of it, and a transaction to "" creates a contract."""
        source = f"What `{self._hook}` wrote to GATEWRIGHT_DEPLOYMENT_FILE"
        remedy = 'Write a JSON object of strings, such as {"vault": "0x..."}.'
        try:
            named = msgspec.json.decode(files.read_text(report), type=dict[str, object])
        except msgspec.DecodeError as error:
            raise UsageError(f"{source} cannot be read: {error}.", remedy) from None
        for name, value in named.items():
            if not (isinstance(value, str) and value.strip()):
                raise UsageError(f"{source} gives `{name}` the value {json.dumps(value):.60}.", remedy)
        return {name: str(value).strip() for name, value in named.items()}

    def _environment(self) -> dict[str, str]:
        """As a suite's command gets, with the pinned cast too."""
        from gatewright.engines.runners.command import environment_of

        run = self._run
        env = environment_of(run, run.workspace.owner_of(posixpath.normpath(self._hook.cwd)))
        env["GATEWRIGHT_SEED"] = "0"  # one deployment serves every seed
        return node_tools.path_with(env, foundry.tool(run, "cast"))


def _configured_variables(run: Run) -> list[tuple[str, str]]:
    wanted = (*run.config.pass_env, *run.settings.pass_env, *run.config.env, *run.settings.env)
    given = environment.for_tests(run).items()
    return sorted(pair for pair in given if any(fnmatchcase(pair[0], name) for name in wanted))


def _declared(run: Run, hook: Hook) -> Iterable[Path]:
    """Git-ignored files count when a pattern starts with their folder, as `out/*.json` does."""
    for pattern in hook.inputs:
        if pattern.startswith("!"):
            continue
        matches = files.matcher([pattern, *(each for each in hook.inputs if each.startswith("!"))])
        found = [run.root / name for name in {*run.workspace.all_files, *_beneath(run, pattern)} if matches(name)]
        if not found:
            raise UsageError(
                f"`{pattern}`, an input of the deploy hook, matches no file.",
                "Inputs are paths from the repository's root, in the syntax of .gitignore.",
            )
        yield from found


def _beneath(run: Run, pattern: str) -> Iterable[str]:
    """Every file at or under the part of `pattern` that has no wildcard."""
    fixed = re.sub(r"[^/]*[*?\[].*", "", pattern).strip("/")
    if fixed and (run.root / fixed).is_file():
        yield fixed
    elif fixed:
        yield from (os.path.relpath(path, run.root) for path in (run.root / fixed).rglob("*") if path.is_file())


def _named_in_command(run: Run, hook: Hook) -> Iterable[Path]:
    """The program itself, as in `node deploy.mjs`, which is easy to leave out of `inputs`."""
    named = (run.root / hook.cwd / argument for argument in hook.command)
    # `Path.is_file` raises for an argument that is too long to be a name, such as a script for `sh -c`.
    return [path for path in named if os.path.isfile(path) and path.is_relative_to(run.root)]  # noqa: PTH113

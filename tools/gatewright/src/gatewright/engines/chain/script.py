"""A forge script as a deploy hook."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core import files, process
from gatewright.core.config.chain import Hook
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache
from gatewright.engines.forge import Forge

# Cheatcodes through which a script learns things that its sources do not say.
_READS = re.compile(rb"\.\s*(read(File|FileBinary|Line|Dir)|ffi|tryFfi|unixTime|getDeployment|getBroadcast)s?\s*\(")
_IN_TREE = re.compile(r"^(?:[|` ][- ]{2} )*(.+\.(?:sol|vyi?))(?: |$)", re.MULTILINE)
_DEFAULT_PERMISSIONS = [{"access": "read", "path": "out"}]
# Settings that cannot change a deployment, and differ between runs or machines.
_IRRELEVANT = {"fuzz", "invariant", "fmt", "lint", "doc", "threads", "offline", "rpc_endpoints", "etherscan"}


class _Value(msgspec.Struct):
    value: str


class _Transaction(msgspec.Struct, rename="camel"):
    transaction_type: str
    contract_name: str | None = None
    contract_address: str | None = None


class _Broadcast(msgspec.Struct):
    transactions: list[_Transaction]
    returns: dict[str, _Value] = {}


def _key_of(run: Run, hook: Hook) -> str:
    """Where the configuration names this script."""
    origins = (name for name, chain in run.config.fork.items() if chain.origin is hook)
    name = next(origins, None)
    return f"`origin.script` of [tool.gatewright.fork.{name}]" if name else "`deploy.script` of [tool.gatewright.chain]"


class Script:
    def __init__(self, run: Run, hook: Hook) -> None:
        self._run, self._hook = run, hook
        path, colon, contract = str(hook.script).partition(":")
        path = posixpath.normpath(path)
        self._package = run.workspace.owner_of(path.lstrip("/"))
        if posixpath.isabs(path) or not (run.root / path).is_file() or "forge" not in self._package.kinds:
            raise UsageError(
                f"The deploy script {path} is not a file in a Foundry project.",
                f"In {_key_of(run, hook)}, give its path from the repository's root.",
            )
        self._file = posixpath.relpath(path, self._package.folder or ".")
        self._target = f"{run.root / path}{colon}{contract}"
        self._forge = Forge(run, self._package)

    def deploy(self, url: str, sender: str) -> dict[str, str]:
        """Its named return values; if it has none, the contracts that it created, by name."""
        if self.reads_other_files():
            self._forge.build_if_changed()  # it may read artifacts from `out`
        # Folders of our own: a real deployment's records for this chain id must survive, and `forge script`
        # would invalidate the project's build.
        build = self._run.state / "chain" / "build" / cache.digest(self._package.folder)
        records = self._run.scratch("broadcast")
        folders = {"FOUNDRY_OUT": build / "out", "FOUNDRY_CACHE_PATH": build / "cache", "FOUNDRY_BROADCAST": records}
        # With --unlocked only our node signs, so a script that selects a real endpoint cannot send to it.
        sending = ("--rpc-url", url, "--broadcast", "--unlocked", "--sender", sender, "--slow")
        arguments = ("script", self._target, *sending, "--non-interactive", "--no-storage-caching", *self._hook.args)
        env = {name: str(folder) for name, folder in folders.items()}
        with files.locked(build / "lock", "another deploy script"):
            result = self._call(*arguments, env={**env, "GATEWRIGHT_SEED": "0"})  # one deployment serves every seed
        result.require(f"The deploy script {self._hook}", "See its output.", GateFailed)
        return self._addresses(records)

    def sources(self) -> list[Path]:
        """All that forge compiles for it, libraries included."""
        return self._compiled

    def settings(self) -> str:
        kept = {key: value for key, value in self._forge.config.items() if key not in _IRRELEVANT}
        return files.pretty_json(kept).replace(str(self._run.root), "")

    def reads_other_files(self) -> bool:
        config: dict[str, Any] = self._forge.config
        readable = [each for each in config["fs_permissions"] if each["access"] not in (False, "write", "none")]
        if config["ffi"] or "--ffi" in self._hook.args or readable not in ([], _DEFAULT_PERMISSIONS):
            return True
        own = {self._package.path / name for name in self._package.files}
        return any(_READS.search(path.read_bytes()) for path in self._compiled if path in own)

    @cached_property
    def _compiled(self) -> list[Path]:
        # Without the tests, so that editing one deploys nothing again.
        env = {"FOUNDRY_TEST": ".gatewright/no-tests", "FOUNDRY_SCRIPT": posixpath.dirname(self._file) or "."}
        result = self._call("tree", "--charset", "ascii", env=env)
        result.require(f"Listing the sources of {self._hook}: forge", "See its output.", GateFailed)
        return [self._package.path / name for name in sorted({*_IN_TREE.findall(result.stdout), self._file})]

    def _call(self, *args: str, env: dict[str, str]) -> process.Result:
        """Without the project's lock: a `forge test` that holds it may be waiting for this chain."""
        return self._forge.call_unlocked(*args, env={**self._forge.env, **env})

    def _addresses(self, records: Path) -> dict[str, str]:
        if not (found := sorted(records.glob("*/*/*-latest.json"))):
            raise GateFailed(
                f"The deploy script {self._hook} sent no transaction to the chain.",
                "Deploy between vm.startBroadcast() and vm.stopBroadcast(), and select no fork.",
            )
        record = files.read_json(found[0], _Broadcast)
        named = {name: each.value for name, each in record.returns.items() if not name.isdigit()}
        return named or {
            each.contract_name: each.contract_address
            for each in record.transactions
            if each.transaction_type.startswith("CREATE") and each.contract_name and each.contract_address
        }

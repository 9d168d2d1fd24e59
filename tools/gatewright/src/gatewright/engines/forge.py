"""Calls the pinned forge on one project, with the run's settings and none of the shell's."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.errors import GateFailed, UsageError, suggest
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import Tool, foundry, solc, submodules
from gatewright.core.workspace import Package
from gatewright.engines.fork import aliases

# An alias that names an unset variable makes forge fail the test with that name, without any request.
REFUSED_ALIAS = "RPC_ALIASES_WORK_ONLY_IN_THE_FORK_TIER"


def profile_of(run: Run, package: Package) -> str:
    return run.options.forge_profile or run.settings.forge_profile or package.settings.forge_profile or "default"


class Forge:
    """forge loads `.env` from the folder it starts in, so it starts in an empty one and gets `--root`."""

    def __init__(self, run: Run, package: Package) -> None:
        self.run, self.package = run, package
        self.tool = foundry.tool(run, "forge")
        self.profile = profile_of(run, package)
        self._base_env = {**environment.for_tests(run, package.path), "FOUNDRY_PROFILE": self.profile}
        if package.settings.isolate is not None:
            self._base_env["FOUNDRY_ISOLATE"] = json.dumps(package.settings.isolate)

    @cached_property
    def config(self) -> dict[str, Any]:
        """`forge config --json`: the chosen profile with every default filled in."""
        settings = sorted(item for item in self._base_env.items() if item[0].startswith("FOUNDRY_"))
        return self.run.once(("forge config", self.package, *settings), self._read_config)

    @cached_property
    def env(self) -> dict[str, str]:
        """The environment of every call. Each RPC alias is refused, unless the caller redirects it."""
        submodules.check_out(self.run, (self.package.path / lib for lib in self.config["libs"]))
        base = self._with_node(self._base_env)
        return {
            **base,
            **solc.forge_env(self.run, self.package.path, self.config, base),
            **self._refused_endpoints(),
            # forge resolves these against its working folder, and all other paths against the project's.
            **{name: str(self.package.path / folder) for name, folder in self.fuzz_folders.items()},
            # Otherwise any run overwrites snapshots/*.json, even a filtered one.
            "FORGE_SNAPSHOT_EMIT": "false",
            "FOUNDRY_LINT_LINT_ON_BUILD": "false",
            "NO_COLOR": "1",
        }

    @property
    def out(self) -> Path:
        return self.package.path / str(self.config["out"])

    @property
    def index(self) -> Path:
        """forge's record of what it has compiled."""
        return self.package.path / str(self.config["cache_path"]) / "solidity-files-cache.json"

    @property
    def compilers(self) -> list[Tool]:
        return solc.compilers(self.run, self.package.path, self.config, self.env)

    @property
    def fuzz_folders(self) -> dict[str, str]:
        """Where the fuzzers keep inputs between runs, by the variable that moves each folder."""
        return {
            f"FOUNDRY_{kind}_{key}".upper(): folder
            for kind in ("fuzz", "invariant")
            for key in ("failure_persist_dir", "corpus_dir")
            if (folder := self.config[kind].get(key))
        }

    def call(
        self, command: str, *args: str | Path, env: Mapping[str, str] | None = None, terminal: bool = False
    ) -> process.Result:
        """Run `forge COMMAND ARGS`; a relative path in `args` is not relative to the project."""
        settings = {**self.env, **(env or {})}
        with files.locked(self._state / "lock", f"another forge in {self.package.name}"):
            return self.call_unlocked(command, *args, env=settings, terminal=terminal)

    def call_unlocked(
        self, command: str, *args: str | Path, env: Mapping[str, str], terminal: bool = False
    ) -> process.Result:
        """For a call that leaves the project's build alone. `env` is its whole environment."""
        argv = [self.tool.path, command, "--root", self.package.path, *args]
        cwd = foundry.neutral_folder(self.run)
        return process.run(argv, env=env, cwd=cwd, timeout=self.run.settings.timeout, terminal=terminal)

    def own_build(self, command: str) -> dict[str, str]:
        """Settings that keep a command out of the project's build; see `discard_hollow_build`."""
        folders = {"FOUNDRY_OUT": self._state / command / "out", "FOUNDRY_CACHE_PATH": self._state / command / "cache"}
        return {name: str(path) for name, path in folders.items()}

    def discard_hollow_build(self, sources: Iterable[str]) -> bool:
        """Have everything compiled anew if one of `sources` has an artifact without bytecode.

        A plain `forge lint` stores such artifacts as current, and `forge test` then passes over their tests.
        """
        names = {Path(each).name for each in sources}
        artifacts = (path for path in self.out.rglob("*.json") if path.parent.name in names)
        if all(b'"bytecode"' in path.read_bytes() for path in artifacts):
            return False
        # `--force` would delete the fuzz corpus too.
        self.index.unlink(missing_ok=True)
        return True

    def build(self) -> None:
        """Compile the whole project, once in a run."""
        key = ("forge build", self.package, self._fingerprint)
        self.run.once(key, self._build)

    def build_if_changed(self) -> None:
        """Compile after an edit, to save time only: forge still decides what is stale.

        With a filter, `forge test` compiles for their ABIs the files that have no artifact, and keeps
        nothing of it, on every run.
        """
        stamp = self._state / "built"
        if not (self.out.is_dir() and stamp.is_file() and stamp.read_text() == self._fingerprint):
            self.build()

    def _build(self) -> None:
        # A copy of the repository compiles once for each mutant, and reports its own progress.
        (log.debug if self.run.origin else log.info)("%s: compiling", self.package.name)
        self.discard_hollow_build(file for file in self.package.files if file.endswith(".sol"))
        result = self.call("build")
        if not result.ok and "Compiler run failed" in result.output:
            raise GateFailed(f"{self.package.name} does not compile.", output=result.output)
        result.require("forge build")
        files.write(self._state / "built", self._fingerprint)

    @cached_property
    def _fingerprint(self) -> str:
        sources = (self.package.path / file for file in self.package.files if file.endswith(".sol"))
        stamps = [(str(path), path.stat().st_mtime_ns) for path in sources]
        _ = self.env  # resolves the compiler, so that the receipt names it even when nothing is stale
        return hashlib.sha256(msgspec.json.encode([self.tool.version, self.config, stamps])).hexdigest()

    @cached_property
    def _state(self) -> Path:
        return self.run.state / "forge" / self.package.name

    def _read_config(self) -> dict[str, Any]:
        manifest = self.package.from_root("foundry.toml")
        known = {"default", *self.package.foundry_toml.get("profile", {})}
        result = self.call_unlocked("config", "--json", env=self._base_env)
        if "does not exist; falling back" in result.stderr:  # forge only warns, and runs the default
            problem = f"{manifest} has no profile `{self.profile}`, which a `forge-profile` flag or setting asks for."
            raise UsageError(problem, f"{suggest(self.profile, known)} Or add [profile.{self.profile}] to it.")
        result.require(f"forge cannot read {manifest}: it", "Correct the setting that it names.", UsageError)
        return msgspec.json.decode(result.stdout, type=dict[str, Any])

    def _with_node(self, env: dict[str, str]) -> dict[str, str]:
        """Install node_modules if the project imports from it, and lend Node to `ffi` scripts."""
        manifest = self.package.package_json
        mentions = "node_modules" in json.dumps([self.config["libs"], self.config["remappings"]])
        if not (mentions or manifest.get("dependencies") or manifest.get("devDependencies")):
            return env
        from gatewright.core.toolchain import node

        return node.environment(self.run, self.package).env(env)

    def _refused_endpoints(self) -> dict[str, str]:
        if self.run.lane == "live":
            return {}
        refusal = f"${{{REFUSED_ALIAS}}}"
        return {
            "FOUNDRY_RPC_ENDPOINTS": aliases.redirected(
                self.run, self.config.get("rpc_endpoints", {}), lambda _: refusal
            )
        }

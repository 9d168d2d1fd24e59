"""Calls into an SDK: in this process for Python, and through a long-lived child for Node."""

from __future__ import annotations

import json
import os
import socket
import subprocess
from pathlib import Path
from typing import Any

from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines.differential import loading
from gatewright.engines.differential.loading import NodeError
from gatewright.engines.differential.operation import Case, Preview, Refused, Skip
from gatewright.engines.differential.records import Sdk
from gatewright.engines.differential.world import World

_DRIVER = Path(__file__).with_name("driver.mjs")


class PythonAdapter:
    def __init__(self, sdk: Sdk, world: World) -> None:
        self._world = world
        self._classes = loading.names_in(sdk.adapter)
        self.names = list(self._classes)

    def preview(self, name: str, case: Case) -> Any:
        return self._classes[name]().preview(self._world, case)

    def execute(self, name: str, case: Case) -> Any:
        return self._classes[name]().execute(self._world, case)

    def close(self) -> None:
        """It holds nothing."""


class NodeAdapter:
    """The child's calls to the chain come back through here, so both kinds of SDK are watched alike."""

    def __init__(self, sdk: Sdk, world: World) -> None:
        self._sdk, self._world = sdk, world
        ours, theirs = socket.socketpair()  # apart from its output, where an SDK may print
        with ours, theirs:
            ours.settimeout(sdk.timeout)
            self._line = ours.makefile("rwb")
            # Not under the supervisor, which users' environments cannot import. It shares our process group,
            # and ends when its socket does.
            self._child = subprocess.Popen(
                [sdk.node, "--enable-source-maps", _DRIVER, str(theirs.fileno()), sdk.adapter],
                cwd=sdk.folder,
                env={**os.environ, "PATH": f"{Path(sdk.node).parent}{os.pathsep}{os.environ.get('PATH', '')}"},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        facts = {"url": world.url, "chainId": world.chain_id, "fork": world.fork, "accounts": world.accounts}
        try:
            self.names: list[str] = self._ask({"load": {**facts, "deployment": world.deployment}})
        except NodeError as error:
            self.close()
            raise UsageError(f"Cannot load {sdk.adapter}: {loading.summary(error)}", output=str(error)) from None

    def preview(self, name: str, case: Case) -> Any:
        said = self._call(name, "preview", case)
        if not isinstance(said, dict):
            return said
        return Preview(said.get("viable"), said.get("numbers", {}), said.get("reason", ""))  # type: ignore[arg-type]

    def execute(self, name: str, case: Case) -> Any:
        return self._call(name, "execute", case)

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._line.close()

    def _call(self, name: str, step: str, case: Case) -> Any:
        inputs = {key: str(value) for key, value in case.items()}
        return self._ask({"name": name, "step": step, "mode": self._world.mode, "inputs": inputs})

    def _ask(self, order: dict[str, Any]) -> Any:
        message = self._exchange(order)
        while "method" in message:
            calls = [(message["method"], message["params"])]
            message = self._exchange(self._world.lease.exchange(json.dumps(message).encode(), calls))
        if "thrown" in message:
            raise {"Refused": Refused, "Skip": Skip}.get(message["thrown"], NodeError)(message["text"])
        return message.get("returned")

    def _exchange(self, message: Any) -> Any:
        try:
            self._line.write(json.dumps(message).encode() + b"\n")
            self._line.flush()
            return json.loads(self._line.readline(), object_hook=_with_bigints)
        except TimeoutError:
            problem = f"{self._sdk.name} gave no answer for {self._sdk.timeout:g} s."
            raise CouldNotRun(problem, "If it is only slow, raise `timeout`.") from None
        except (OSError, ValueError):
            raise CouldNotRun(f"The Node process that drives {self._sdk.name} has ended.") from None


Adapter = PythonAdapter | NodeAdapter


def start(sdk: Sdk, world: World) -> Adapter:
    return NodeAdapter(sdk, world) if sdk.node else PythonAdapter(sdk, world)


def _with_bigints(value: dict[str, Any]) -> Any:
    return int(value["$bigint"]) if "$bigint" in value else value

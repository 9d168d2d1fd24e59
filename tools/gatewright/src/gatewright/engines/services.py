"""The servers that a suite needs: started on free loopback ports, waited for, and always stopped."""

import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple

from gatewright.core import process
from gatewright.core.config.suites import Service
from gatewright.core.errors import CouldNotRun


class Running(NamedTuple):
    """`env` has each service's URL under its `url-env`."""

    env: dict[str, str]
    children: dict[str, process.Child]

    def require_alive(self) -> None:
        for name, child in self.children.items():
            if (code := child.poll()) is not None:
                raise CouldNotRun(f"The service {name} {process.ending(code)}.", output=child.tail())


@contextmanager
def started(services: Sequence[Service], env: Mapping[str, str], cwd: Path) -> Iterator[Running]:
    """Each starts once those before it are ready, and sees their URLs."""
    running = Running({}, {})
    with ExitStack() as stack:
        for service in services:
            port = _free_port()
            argv = [word.replace("{port}", str(port)) for word in service.command]
            child = process.Child(argv, env={**env, **running.env, "PORT": str(port)}, cwd=cwd)
            running.children[service.url_env] = stack.enter_context(child)
            _wait(running, service, port)
            running.env[service.url_env] = f"http://127.0.0.1:{port}"
        yield running


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _wait(running: Running, service: Service, port: int) -> None:
    deadline = time.monotonic() + service.timeout
    while problem := _why_not_ready(port, service.ready_path):
        running.require_alive()
        if time.monotonic() > deadline:
            raise CouldNotRun(
                f"The service {service.url_env} was not ready after {service.timeout:g} s: {problem}.",
                "It must listen on `{port}` or $PORT; check `ready-path` and `timeout`.",
                output=running.children[service.url_env].tail(),
            )
        time.sleep(0.02)


def _why_not_ready(port: int, path: str | None) -> str | None:
    with closing(HTTPConnection("127.0.0.1", port, timeout=2)) as connection:
        try:
            connection.connect()
            if path:
                connection.request("GET", path)
                if (status := connection.getresponse().status) >= 400:
                    return f"{path} answered {status}"
        except (OSError, HTTPException):
            return "nothing answered on its port"
    return None

import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from gatewright.core.toolchain import cache
from support import Repo


class Project(Repo):
    """Each `run()` is a new command, which ends with the test."""

    def run(self, **options):
        return self.runs.enter_context(super().run(**options))


@pytest.fixture
def project(repo):
    made = Project(repo.root.resolve())
    with ExitStack() as made.runs:
        yield made


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_CACHE_DIR", str(tmp_path / "tool cache"))
    return cache.root()


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    """No tool of the user's is found. Downloads still go through their cache and registry settings."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("GATEWRIGHT_CACHE_DIR", str(cache.root().parent))
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", os.environ.get("NPM_CONFIG_USERCONFIG", f"{Path.home()}/.npmrc"))
    monkeypatch.setenv("HOME", str(home))
    for name in ("XDG_DATA_HOME", "FOUNDRY_DIR", "NVM_DIR", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Puts a shell script first on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    add.folder = folder
    return add


@pytest.fixture
def no_children(monkeypatch):
    """Once called, starting a child fails the test."""

    def refuse(argv, **_):
        pytest.fail(f"started {argv}")

    return lambda: monkeypatch.setattr("gatewright.core.process.Child", refuse)


class _Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `.files` on loopback, and lists what was `.asked`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Files) as http:
        http.files, http.asked, http.url = {}, [], f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        http.shutdown()

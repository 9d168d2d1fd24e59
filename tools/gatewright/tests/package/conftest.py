"""Small artifacts made by hand, and a loopback registry that serves them as npm and as a Python index."""

import base64
import hashlib
import io
import json
import sys
import tarfile
import textwrap
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from gatewright.core.toolchain import npm
from gatewright.gates import package
from gatewright.gates.package.npm.consumer import PNPM
from gatewright.gates.package.npm.pack import NPM

DUAL = {
    "import": {"types": "./index.d.mts", "default": "./index.mjs"},
    "require": {"types": "./index.d.cts", "default": "./index.cjs"},
}
SOUND = {
    "index.mjs": "export const add = (a, b) => a + b;",
    "index.cjs": "exports.add = (a, b) => a + b;",
    "index.d.mts": "export declare function add(a: number, b: number): number;",
    "index.d.cts": "export declare function add(a: number, b: number): number;",
}


class Maker:
    """Writes artifacts into a folder. A file given as None is left out."""

    def __init__(self, folder):
        self.folder = folder

    def tarball(self, files=(), base=SOUND, **manifest):
        manifest = {"name": "kit", "version": "1.0.0", "exports": {".": DUAL}, **manifest}
        manifest = {key: value for key, value in manifest.items() if value is not None}
        path = self.folder / f"{manifest['name'].replace('/', '-')}-{manifest['version']}.tgz"
        with tarfile.open(path, "w:gz") as archive:
            for name, text in {"package.json": json.dumps(manifest), **base, **dict(files)}.items():
                if text is not None:
                    member = tarfile.TarInfo(f"package/{name}")
                    member.size = len(text.encode())
                    archive.addfile(member, io.BytesIO(text.encode()))
        return path

    def wheel(self, files, name="kit", version="1.0", metadata=(), scripts=()):
        info = f"{name}-{version}.dist-info"
        head = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Requires-Python: >=3.11"]
        contents = {
            **{file: textwrap.dedent(text) for file, text in files.items()},
            f"{info}/METADATA": "\n".join([*head, *metadata, ""]),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/entry_points.txt": "\n".join(["[console_scripts]", *scripts, ""]),
        }
        contents[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*contents, f"{info}/RECORD"])
        with zipfile.ZipFile(path := self.folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
            for file, text in contents.items():
                archive.writestr(file, text)
        return path


class Registry(ThreadingHTTPServer):
    """`status` other than 200 is the answer to everything; `asked` holds each path."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.asked, self.pages, self.versions = 200, [], {}, {}

    def publish(self, path):
        content = path.read_bytes()
        self.pages[f"/files/{path.name}"] = ("application/octet-stream", content)
        (self._publish_wheel if path.suffix == ".whl" else self._publish_tarball)(path, content)

    def _publish_tarball(self, path, content):
        with tarfile.open(path) as archive:
            manifest = json.load(archive.extractfile("package/package.json"))
        digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
        versions = self.versions.setdefault(manifest["name"], {})
        dist = {"tarball": f"{self.url}/files/{path.name}", "integrity": f"sha512-{digest}"}
        versions[manifest["version"]] = {**manifest, "dist": dist}
        page = {"name": manifest["name"], "versions": versions, "dist-tags": {"latest": manifest["version"]}}
        self.pages[f"/{manifest['name']}"] = ("application/json", json.dumps(page).encode())

    def _publish_wheel(self, path, content):
        page = f"/simple/{path.name.partition('-')[0]}/"
        link = f'<a href="/files/{path.name}#sha256={hashlib.sha256(content).hexdigest()}">{path.name}</a>'
        self.pages[page] = ("text/html", self.pages.get(page, ("", b""))[1] + link.encode())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(path := unquote(self.path))
        if self.server.status != 200 or path not in self.server.pages:
            return self.send_error(404 if self.server.status == 200 else self.server.status)
        kind, content = self.server.pages[path]
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Rows(dict):
    """A verdict's checks by id. `red` has the code, or the outcome, of each one that is not fine."""

    def __init__(self, verdict, label=None):
        super().__init__({each.id: each for each in verdict.checks if label in (None, each.package)})
        self.verdict = verdict
        self.red = {id: (each.data or {}).get("code", each.outcome) for id, each in self.items() if each.bad}
        self.skipped = {id: each.reason for id, each in self.items() if each.outcome == "skipped"}


@pytest.fixture
def make(tmp_path):
    (folder := tmp_path / "made #1").mkdir()
    return Maker(folder)


@pytest.fixture
def registry(repo, monkeypatch):
    with repo.run() as run:  # the gate's own tools come from the real registry
        for name, version in (("pnpm", PNPM), ("npm", NPM), ("typescript", run.config.package.typescript)):
            npm.install(run, name, version)
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", server.url)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{server.url}/simple")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        yield server
        server.shutdown()


@pytest.fixture
def gate(repo):
    """Gates the given artifacts, else the repository, in this process. `settings` are for the package `kit`."""

    def call(*artifacts, settings=None, label=None, **flags):
        config = f'[tool.gatewright.package]\nnewest-python = "3.{sys.version_info.minor}"\n'
        if settings:
            config += f"[tool.gatewright.package.packages.kit]\n{settings}\n"
            if not (repo.root / "kit").exists():
                repo.write({"kit/package.json": {"name": "kit"}, "kit/pyproject.toml": '[project]\nname = "kit"'})
        with repo.configure(config).run() as run:
            staged = run.for_stage("package.gate")
            rows = Rows(package.check(staged, artifacts=list(map(str, artifacts)), **flags), label)
        print(*(f"{each.id}: {each.reason}\n{each.output}" for each in rows.values() if each.bad), sep="\n")
        return rows

    return call

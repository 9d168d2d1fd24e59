"""Fetching with the real npm, from a registry on loopback that the repository's .npmrc names."""

import io
import json
import logging
import tarfile
from base64 import b64encode
from hashlib import sha512

import pytest
from gatewright.core.errors import CouldNotRun
from gatewright.core.toolchain import node


def tarball(manifest):
    packed, content = io.BytesIO(), json.dumps(manifest).encode()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def registry(project, empty_cache, server, tmp_path, monkeypatch):
    manifest = {"name": "inhouse", "version": "1.0.0", "scripts": {"postinstall": "touch ran"}}
    packed = tarball(manifest)
    dist = {
        "tarball": f"{server.url}/inhouse.tgz",
        "integrity": f"sha512-{b64encode(sha512(packed).digest()).decode()}",
    }
    listing = {"name": "inhouse", "versions": {"1.0.0": {**manifest, "dist": dist}}}
    server.files |= {"/inhouse": json.dumps(listing).encode(), "/inhouse.tgz": packed}
    project.write({".npmrc": f"registry={server.url}\nfetch-retries=0\nupdate-notifier=false\n"})
    for name in ("NPM_CONFIG_REGISTRY", "npm_config_registry"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    return server


def test_the_repositorys_registry_is_used_and_no_script_runs(project, registry, caplog):
    caplog.set_level(logging.INFO)
    run = project.run()
    folder = node.tool(run, "inhouse", "1.0.0")
    assert [path.name for path in (folder / "node_modules/inhouse").iterdir()] == ["package.json"]
    assert not (folder / ".npmrc").exists()
    assert run.tools == {"inhouse": "1.0.0"}
    assert "fetching inhouse 1.0.0 from npm" in caplog.text


def test_a_tarball_that_differs_from_its_digest_is_not_kept(project, registry, empty_cache):
    registry.files["/inhouse.tgz"] = tarball({"name": "inhouse", "version": "1.0.0"})
    with pytest.raises(CouldNotRun, match=r"npm view inhouse@1\.0\.0") as raised:
        node.tool(project.run(), "inhouse", "1.0.0")
    assert "EINTEGRITY" in raised.value.output
    assert not list(empty_cache.rglob("package.json"))

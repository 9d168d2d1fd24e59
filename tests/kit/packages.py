"""Any one example package can be removed. That is the only reason for which a test here is skipped."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "packages"
_MANIFESTS = {"contracts": "foundry.toml", "sdk-py": "pyproject.toml", "sdk-ts": "package.json"}


def exists(name):
    return (FOLDER / name / _MANIFESTS[name]).is_file()


def require(name):
    """Goes by the manifest, so that a package which is there and does not build or import is a failure."""
    if not exists(name):
        pytest.skip(f"needs packages/{name}, which this repository does not have")

"""What no artifact may hold, whichever registry it is for."""

import re
from collections.abc import Collection, Iterable, Iterator

from gatewright.core import secrets
from gatewright.core.config.package import Shipping
from gatewright.core.files import matcher
from gatewright.engines.testcode import PYTEST_FILES, TEST_FILES, TEST_FOLDERS
from gatewright.gates.package.archive import Archive
from gatewright.gates.package.rows import Problem, some
from gatewright.gates.patterns import PEM_KEY

_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", "!.env.example", "!.env.sample", "!.env.template"),
    *(".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".git-credentials", ".git/", ".ssh/", ".aws/"),
    *("*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_rsa", "id_ecdsa", "id_ed25519", "utc--*"),
    *(".secret", ".secrets", "secret.json", "secrets.json", ".mnemonic", "mnemonic.txt"),
)
_TESTS = (*TEST_FILES, *(folder for folder in TEST_FOLDERS if folder != "test/"))
# Below other folders than those of a build, `test/` can be a part of the API, such as viem's `_esm/actions/test/`.
_TOP_TEST_FOLDER = re.compile(r"(_?(dist|lib|build|out|src|contracts|[cm]?js|esm?\d*|commonjs|types)/)*test/")
_PYTEST_CASE = re.compile(r"^\s*(async\s+)?def test", re.MULTILINE)
_PEM_KEY = re.compile(PEM_KEY.encode())
_KEYSTORE = re.compile(rb'"ciphertext"\s*:\s*"[0-9a-fA-F]{64}')
_RAW_KEY = re.compile(rb'"(?i:private_?key|mnemonic)"\s*:\s*"(?:(?:0x)?[0-9a-fA-F]{64}|(?:[a-z]+ ){11,23}[a-z]+)"')
_TOKEN = re.compile(r"[\w-]{16,}|(?:[a-z]{3,8} ){11,23}[a-z]{3,8}")
# anvil's and Hardhat's first account, which manuals quote.
_WELL_KNOWN = re.compile(r"(0x)?ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80|(test ){11}junk")
_REVIEWED = "or list what is harmless under `reviewed`."


def leaks(archive: Archive, shipping: Shipping) -> Iterator[Problem]:
    """Files that hold secrets by their name or their content. No value is ever repeated."""
    names = _unreviewed(archive, shipping)
    if found := [name for name in names if matcher(_SECRET_FILES)(name.lower()) or _holds_key(archive, name)]:
        yield Problem(
            "secret",
            f"{archive.path.name} ships {some(found)}, where secrets are kept. "
            f"Leave it out and replace any key that was published, {_REVIEWED}",
        )
    if found := [name for name in names if _holds_own_secret(archive.text(name))]:
        yield Problem(
            "secret",
            f"{some(found)} in {archive.path.name} holds part of a key or endpoint from your environment. "
            f"Stop the build from inlining it, {_REVIEWED}",
        )


def tests(archive: Archive, shipping: Shipping) -> Iterator[Problem]:
    if found := [name for name in _unreviewed(archive, shipping) if _is_test(archive, name)]:
        yield Problem(
            "tests",
            f"{archive.path.name} ships tests: {some(found)}. Leave them out of the build, {_REVIEWED}",
        )


def strays(
    archive: Archive, shipping: Shipping, usual: Iterable[str], always: Iterable[str], named: Collection[str] = ()
) -> Iterator[Problem]:
    """Files outside the allow-list: the configured one, else `usual` and those `named`; and `always` in both cases."""
    usual, named = (usual, named) if shipping.allow is None else (shipping.allow, ())
    allowed = matcher([*usual, *always])
    if found := [name for name in _unreviewed(archive, shipping) if not (name in named or allowed(name))]:
        yield Problem(
            "not-allowed",
            f"{archive.path.name} ships {some(found)}, outside the allow-list. "
            "Leave it out, or name it under `allow` or `reviewed`.",
        )


def _unreviewed(archive: Archive, shipping: Shipping) -> list[str]:
    reviewed = matcher(shipping.reviewed)
    return [name for name in archive.files if not reviewed(name)]


def _is_test(archive: Archive, name: str) -> bool:
    if matcher(_TESTS)(name) or _TOP_TEST_FOLDER.match(name):
        return True
    return matcher(PYTEST_FILES)(name) and bool(_PYTEST_CASE.search(archive.text(name)))


def _holds_key(archive: Archive, name: str) -> bool:
    content = archive.files[name]
    in_data = name.endswith(".json") or "." not in name.rpartition("/")[2]
    return bool(_PEM_KEY.search(content) or (in_data and (_KEYSTORE.search(content) or _RAW_KEY.search(content))))


def _holds_own_secret(text: str) -> bool:
    """Only a long token counts: a variable may as well hold `http://localhost:8545` or `password`."""
    if secrets.mask(text) == text:
        return False
    tokens = _TOKEN.findall(_WELL_KNOWN.sub("", text))
    return any(len(token) - len(secrets.mask(token).replace(secrets.MASK, "")) >= 16 for token in tokens)

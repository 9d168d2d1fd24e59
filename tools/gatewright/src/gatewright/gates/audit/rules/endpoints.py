"""URLs that carry a key."""

import re
from collections.abc import Iterator

from gatewright.gates.audit.rules.hit import Hit
from gatewright.gates.audit.source import Source

_URL = re.compile(
    r"""(?:http|ws)s?://(?:[^\s/@:"'`]*:(?P<password>[^\s/@"'`]*)@)?(?P<host>[\w.-]+)(?::\d+)?"""
    r"""(?P<path>[^\s?#"'`<>)\\]*)(?:\?(?P<query>[^\s#"'`<>)\\]*))?"""
)
_PROVIDER = re.compile(
    r"(?:^|\.)(?:infura\.io|alchemy(?:api)?\.(?:com|io)|quiknode\.pro|ankr\.com|chainstack\.com|p2pify\.com|blastapi\.io"
    r"|getblock\.(?:io|us)|drpc\.(?:org|live)|tenderly\.co|nodereal\.io|moralis(?:-nodes)?\.(?:io|com)|grove\.city"
    r"|pokt\.network|blockpi\.network|chainnodes\.org|dwellir\.com|nownodes\.io|thirdweb\.com|conduit\.xyz)$|rpc"
)
_WEBSITE = re.compile(r"(?:www|docs?|blog|dashboard|app|support|status)\.|[\w-]+\.\w+$")
_NOWHERE = re.compile(
    r"(?:^|\.)(?:localhost|test|invalid|example|local|example\.(?:com|org|net))$|^127\.|^0\.0\.0\.0$|^[^.]*$"
)
_NAMED_RPC = re.compile(r"(?i)(?:rpc|fork|provider|endpoint)[\w-]*\W{1,8}$")
_KEY_PARAMETER = re.compile(r"(?i)(?:^|&)(?:(?:x-)?api[-_]?key|d?key|(?:access_|auth_?)?token|auth|secret)=([\w-]+)")
_MADE_UP = re.compile(r"(?i)your|example|placeholder|secret|api_?key|xxxx|12345|abcdef|^0x")


def keyed_urls(source: Source) -> Iterator[Hit]:
    for url in _URL.finditer(source.text):
        if not _NOWHERE.search(url["host"].lower()) and _has_key(url):
            yield Hit(url.start(), "A URL with a key in it. Revoke the key, and read the URL from the environment.")


def _has_key(url: re.Match[str]) -> bool:
    tokens = [*_KEY_PARAMETER.findall(url["query"] or ""), *(url["path"].split("/")[-2:] if _is_endpoint(url) else [])]
    return any(_is_random(token.rstrip(".,;"), 20) for token in tokens) or _is_random(url["password"] or "", 8)


def _is_endpoint(url: re.Match[str]) -> bool:
    """Whether a long word in the path would be a key. Under `/ext/bc/`, Avalanche puts a chain's id there."""
    host, named = url["host"].lower(), _NAMED_RPC.search(url.string, max(0, url.start() - 60), url.start())
    is_provider = _PROVIDER.search(host) and not _WEBSITE.match(host)
    return bool(named or is_provider) and not url["path"].startswith("/ext/bc/")


def _is_random(token: str, shortest: int) -> bool:
    """Not a variable, a placeholder, an address or hyphenated words."""
    if len(token) < shortest or not re.fullmatch(r"[\w-]+", token) or _MADE_UP.search(token):
        return False
    is_words = all(re.fullmatch(r"[A-Z]?[a-z]*\d{0,4}|[A-Z]+\d{0,4}", part) for part in re.split("[-_]", token))
    return not is_words and len(set(token)) >= 7

"""Values that must not be shown or stored. All that Gatewright prints or writes goes through `mask`."""

import re
from urllib.parse import quote, unquote, urlsplit

MASK = "***"
# Shorter values would mask ordinary words, and no real key is that short.
_SHORTEST = 8
# Test runners shorten a long value to its two ends.
_BESIDE_ELLIPSIS = re.compile(r"(?<![\w-])[\w-]{6,}+(?=\.\.\.)|(?<=\.\.\.)[\w-]{6,}")

_known: tuple[str, ...] = ()


def register(value: str) -> None:
    """Mask `value` from now on. Of a URL, also mask each part that can hold a key."""
    global _known
    parts = {value, value.removeprefix("0x"), *_url_parts(value)}
    spellings = {form for part in parts for form in (part, unquote(part), quote(part, safe=""))}
    fresh = {form for form in spellings if len(form) >= _SHORTEST}
    _known = tuple(sorted(fresh.union(_known), key=len, reverse=True))


def mask(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return _BESIDE_ELLIPSIS.sub(_mask_fragment, text) if _known and "..." in text else text


def holds_key(url: str) -> bool:
    """Whether a URL has a login, a query, or a part that looks generated."""
    return bool(re.match(r"\w+://([^/]*@|.*\?.|.*/(?=[\w-]*\d)[\w-]{16})", url))


def _mask_fragment(found: re.Match[str]) -> str:
    return MASK if any(found[0] in secret for secret in _known) else found[0]


def _url_parts(value: str) -> list[str]:
    try:
        url = urlsplit(value)
    except ValueError:
        return []
    if not url.netloc:
        return []
    userinfo, _, host = url.netloc.rpartition("@")
    words = [*url.path.split("/"), *re.split("[&=]", url.query), host.partition(".")[0].partition(":")[0]]
    # Names such as `ethereum` in a path are no keys, and masking them would garble test ids.
    keys = [word for word in words if len(word) >= 16 or re.search(r"[\dA-Z]", word)]
    return [*userinfo.split(":"), userinfo, url.query, url.path if url.path.count("/") > 1 else "", *keys]

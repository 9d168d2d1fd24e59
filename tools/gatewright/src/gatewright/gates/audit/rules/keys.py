"""Private keys. Any 32 bytes could be one, so a value counts only where its name or its use says so."""

import posixpath
import re
from collections.abc import Iterator

from gatewright.gates.audit.rules.hit import Hit, public_secret
from gatewright.gates.audit.source import Source, words
from gatewright.gates.patterns import PEM_KEY

# How the first twenty keys of anvil's and Hardhat's default mnemonic begin.
PUBLIC_KEYS = (
    *("ac0974bec39a", "59c6995e998f", "5de4111afa1a", "7c852118294e", "47e179ec1974"),
    *("8b3a350cf5c3", "92db14e403b8", "4bbbf85ce337", "dbda1821b805", "2a871d0798f9"),
    *("f214f2b2cd39", "701b615bbdfb", "a267530f49f8", "47c99abed332", "c526ee95bf44"),
    *("8166f546bab6", "ea6c44ac03bf", "689af8efa8c6", "de9be858da4a", "df57089febba"),
)
_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141

_BYTES32 = re.compile(r"\b(?:0x)?([0-9a-fA-F]{64})\b")
_PEM = re.compile(PEM_KEY)
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:[- ](?i:keys?)\b)?")
# Types and conversions, which stand between a name and its value.
_WRAPPER = re.compile(
    r"(?i)u?int(?:256)?|bytes(?:32)?|hex(?:str|bytes|string)?|str(?:ing)?|final|from_?(?:hex)?|buffer|bigint|list"
    r"|(?:hex_?)?to_?bytes|process|env|environ|os|x|b|string|value|default|const|readonly"
)
_HOLDERS = "private|priv|secret|signer|signing|deployer|owner|admin|wallet|account|operator|relayer|keeper|sender|eoa"
_KEY_NAME = re.compile(rf"\b(?:(?:{_HOLDERS}) ?keys?|pks?|pkey|sk)\b")
_OTHER_NAME = re.compile(r"\b(?:hash|typehash|digest|slot|storage|role|root|salt|public|pub|id|x|y|max|order|mask)\b")
_SIGNERS = (
    r"privateKeyTo\w+|Wallet|SigningKey|PrivateKey|from_key|(?:start)?[bB]roadcast|rememberKey|createWallet"
    r"|vm\.addr|vm\.sign"
)
_SIGNS_WITH = re.compile(rf"\b(?:{_SIGNERS})\s*\(\s*([\w$]+)\s*[,)]")
_BEFORE_KEY = re.compile(rf"(?:\b(?:{_SIGNERS})\s*\(|\baccounts[\"']?\s*:\s*\[)[\s\"'`]*$")
# A comma after a string does not end it: `getenv("PRIVATE_KEY", "0x...")`.
_STATEMENT_END = re.compile(r"""[;})]|\n\s*\n|(?<!["']),""")
_FALLBACK = re.compile(r"""\b(\w+)\s*[:=][^;\n]*(?:\?\?|\|\||\bor)[\s"'`]*$""")
_KEY_FILE = re.compile(r"(?i)secret|private|\.key$|\.pk$")
_SEPARATOR = re.compile(r"[\s\"'`,-]*")
_REMEDY = "Treat it as stolen: move its funds and roles, and read the new one from the environment."


def private_keys(source: Source) -> Iterator[Hit]:
    for found in _keys(source):
        digits = found[1].lower()
        if digits.startswith(PUBLIC_KEYS) or _is_made_up(digits):
            yield from public_secret(source, found.start(), "key")
        else:
            yield Hit(found.start(), f"A private key. {_REMEDY}")
    for found in _PEM.finditer(source.text):
        if "ENCRYPTED" not in found[0]:
            yield Hit(found.start(), f"A PEM private key. {_REMEDY}")


def _keys(source: Source) -> Iterator[re.Match[str]]:
    candidates = list(_BYTES32.finditer(source.text))
    signing = set(_SIGNS_WITH.findall(source.text)) if candidates and source.grammar else set()
    end, is_key = 0, False
    for found in candidates:
        # The later items of a list are what its first is.
        if not (end and _SEPARATOR.fullmatch(source.text, end, found.start())):
            is_key = _is_introduced_as_key(source, source.text[max(end, found.start() - 200) : found.start()], signing)
        end = found.end()
        is_public = found[1].startswith(PUBLIC_KEYS) and source.text[found.start() - 1] in "\"'`( "
        if (is_key or is_public) and 0 < int(found[1], 16) < _CURVE_ORDER:
            yield found


def _is_introduced_as_key(source: Source, before: str, signing: set[str]) -> bool:
    file = posixpath.basename(source.path)
    if not before.strip():
        return bool(_KEY_FILE.search(file))
    if _BEFORE_KEY.search(before):
        return True
    statement = _STATEMENT_END.split(before.replace("`0x${string}`", ""))[-1]
    nearest = next((each for each in reversed(_NAME.findall(statement)) if not _WRAPPER.fullmatch(each)), "")
    return any(name in signing or _names_key(words(name), file) for name in (nearest, *_FALLBACK.findall(before)))


def _names_key(name: str, file: str) -> bool:
    in_dotenv = ".env" in file and name.endswith(("key", "secret"))
    return bool((in_dotenv or _KEY_NAME.search(name)) and not _OTHER_NAME.search(name))


def _is_made_up(digits: str) -> bool:
    """A small number, or a pattern that repeats."""
    return digits.startswith("0" * 24) or digits[:16] in digits[1:]

"""Keys, phrases and keyed URLs. All are made while the tests run, so that this file holds none."""

from hashlib import sha256

import pytest
from eth_account import Account
from eth_account.hdaccount.mnemonic import Mnemonic
from gatewright.gates.audit import rules
from gatewright.gates.audit.findings import Survey
from gatewright.gates.audit.rules.keys import PUBLIC_KEYS
from gatewright.gates.audit.source import Source
from hypothesis import given, settings
from hypothesis import strategies as st

KEY = sha256(b"made up").hexdigest()
TOKEN = KEY[:32]
PHRASE = Mnemonic().to_mnemonic(bytes.fromhex(TOKEN))
ANVIL_PHRASE = "test " * 11 + "junk"


def anvil_key(index):
    Account.enable_unaudited_hdwallet_features()
    return bytes(Account.from_mnemonic(ANVIL_PHRASE, account_path=f"m/44'/60'/0'/0/{index}").key).hex()


def findings(name, text, role="test"):
    survey = Survey.of(rules.RULES, [], [])
    rules.apply(survey, Source(name, text, role))
    return survey.findings


def found(name, text, role="test"):
    return [(each.rule, each.severity) for each in findings(name, text, role)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sol", "contract C { uint256 constant DEPLOYER_PK = 0x@; }"),
        ("a.sol", "contract C { function f() public { vm.startBroadcast(0x@); } }"),
        ("a.sol", "contract C { function f() public { uint256 k = 0x@; vm.addr(k); } }"),
        ("a.ts", 'const privateKey: `0x${string}` =\n  "0x@";'),
        ("a.ts", 'const account = privateKeyToAccount("0x@");'),
        ("a.ts", 'const key = process.env.PRIVATE_KEY ?? "0x@";'),
        ("a.js", 'module.exports = { accounts: [\n"0x@"] };'),
        ("a.py", 'signer_key = bytes.fromhex("@")'),
        ("a.py", 'private_key = os.getenv("SIGNER") or "0x@"'),
        ("a.py", 'key = os.getenv("PRIVATE_KEY", "0x@")'),
        ("a.py", "# the private key: @"),
        (".env.production", "KEY=@"),
        ("a.json", '{"privateKey": "0x@"}'),
        ("a.yml", "private_keys:\n  - 0x@"),
        ("README.md", "    cast send --private-key 0x@"),
        (".secret", "@\n"),
    ],
)
def test_a_private_key_is_an_error_even_in_tests(name, text):
    (finding,) = findings(name, text.replace("@", KEY))
    assert (finding.rule, finding.severity) == ("private-key", "error")
    assert KEY[:8] not in finding.message


@pytest.mark.parametrize(
    "text",
    [
        'const IMPLEMENTATION_SLOT = "0x@";',
        'const key = "0x@"; read(key);',
        'const OWNER_KEY_SLOT = "0x@";',
        'const publicKey = "0x@";',
        'const privateKeyHash = "0x@";',
        'const privateKey = load(); const hash = "0x@";',
        'sign({ privateKey, hash: "0x@" });',
        'sign(privateKey, "0x@");',
        'const privateKey = "0x@@";',
        "// sha256 @",
    ],
)
def test_other_32_bytes_are_no_key(text):
    assert found("a.ts", text.replace("@", KEY), "shipped") == []


def test_every_key_of_a_list_is_found():
    keys = ",\n".join(f'"0x{sha256(bytes(n)).hexdigest()}"' for n in range(6))
    assert [each.line for each in findings("a.json", f'{{"privateKeys": [{keys}]}}')] == [1, 2, 3, 4, 5, 6]


def test_a_pem_key_is_found_and_its_header_alone_is_not():
    header = "-----BEGIN EC " + "PRIVATE KEY-----"
    assert found("a.pem", f"{header}\nMHc{KEY}\n") == [("private-key", "error")]
    assert found("a.py", f"HEADER = '{header}'") == []


def test_the_public_keys_are_those_of_the_default_mnemonic():
    assert tuple(anvil_key(index)[:12] for index in range(20)) == PUBLIC_KEYS


@pytest.mark.parametrize(("role", "expected"), [("test", []), ("tooling", ["warning"]), ("shipped", ["error"])])
def test_public_secrets_belong_in_tests(role, expected):
    assert found("a.ts", f'use("0x{anvil_key(3)}");', role) == [("private-key", each) for each in expected]
    assert found("a.ts", f'use("{ANVIL_PHRASE}");', role) == [("mnemonic", each) for each in expected]


def test_manuals_and_comments_may_quote_public_secrets():
    assert found("README.md", f"--private-key 0x{anvil_key(0)}\n\n{ANVIL_PHRASE}", "shipped") == []
    assert found("a.ts", f"// privateKey: 0x{anvil_key(0)}", "shipped") == []


@settings(max_examples=40)
@given(
    st.binary(),
    st.sampled_from([16, 20, 24, 28, 32]),
    st.sampled_from([" ", "\n", '", "', ' " +\n  "']),
    st.sampled_from(["", "MNEMONIC=", "my seed phrase ", "words = ['"]),
)
def test_any_valid_phrase_is_found_however_it_is_laid_out(seed, size, separator, before):
    phrase = Mnemonic().to_mnemonic(sha256(seed).digest()[:size])
    assert found("notes.txt", before + separator.join(phrase.split())) == [("mnemonic", "error")]


def test_words_with_a_bad_checksum_and_word_lists_are_no_phrase():
    listed = Mnemonic().wordlist
    phrases = (" ".join([*PHRASE.split()[:-1], last]) for last in listed)
    assert found("a.txt", next(each for each in phrases if not Mnemonic().is_mnemonic_valid(each))) == []
    assert found("a.txt", "\n".join(listed)) == found("a.txt", " ".join(listed[:60])) == []


@pytest.mark.parametrize(
    "text",
    [
        "https://mainnet.infura.io/v3/@",
        "wss://base-mainnet.g.alchemy.com/v2/@",
        "https://some-name.base.quiknode.pro/@/",
        "https://lb.drpc.org/ogrpc?network=base&dkey=@",
        "https://api.etherscan.io/api?module=a&apikey=@",
        "https://user:@" + "\x40node.company.io",
        'BASE_RPC_URL="https://node.company.io/@"',
    ],
)
def test_a_keyed_url_is_an_error(text):
    (finding,) = findings("foundry.toml", text.replace("@", TOKEN, 1))
    assert finding.rule == "rpc-key"
    assert TOKEN[:8] not in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "https://mainnet.infura.io/v3/${INFURA_KEY}",
        "https://eth-mainnet.g.alchemy.com/v2/YOUR_ALCHEMY_API_KEY_HERE",
        "https://rpc.ankr.com/polygon_zkevm_cardona_testnet",
        "https://docs.alchemy.com/reference/@",
        "https://github.com/org/rpc/commit/@",
        "https://rpc.chain.io/ext/bc/@/rpc",
        "http://127.0.0.1:8545/@?apikey=@",
        "https://rpc.example.com/@",
    ],
)
def test_other_urls_are_not(text):
    assert found("foundry.toml", text.replace("@", TOKEN)) == []

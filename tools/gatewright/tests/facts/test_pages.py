"""Markers and declarations as people write and save them, and values as Markdown shows them."""

import json
from fractions import Fraction

import pytest
from facts.helpers import PAID, PRICE, declare, refresh, region, returning, values
from gatewright.core.errors import UsageError
from gatewright.engines import abi
from gatewright.gates.facts.reading import cell
from gatewright.gates.facts.values import scaled
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

PAGE = f"# Título\u2028\x0c\n\n```\n{region('an example')}```\n\n{region()}between  \n<details>\n{region(chain='')}end"


def rendered(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


@pytest.mark.parametrize(("bom", "ending"), [("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r")])
@pytest.mark.parametrize("page", [PAGE, region()])
def test_a_page_keeps_its_bytes_outside_the_markers(repo, endpoint, page, bom, ending):
    repo.write({"F.md": page.encode(), "my docs/G.md": (bom + page.replace("\n", ending)).encode()})
    (repo.root / "link.md").symlink_to("F.md")
    refresh(repo)
    clean = repo.read("F.md")
    assert (repo.root / "my docs/G.md").read_bytes().decode() == bom + clean.replace("\n", ending)
    table = clean[clean.index("\nChain `") : clean.index("\n\n<!-- /") + 2]
    assert (clean.replace(table, ""), clean.count(table)) == (page, page.count(PRICE))
    assert (refresh(repo, compare=True).outcome, refresh(repo).notes) == ("passed", [])
    assert (repo.root / "link.md").is_symlink()


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (region().replace("<!-- /fork.facts -->", "prose"), "F.md:1: these facts have no end"),
        (region().replace("<!-- /fork.facts -->", "prose") + region(), "F.md:1: these facts have no end"),
        ("\n<!-- /fork.facts -->", "F.md:2: this marker ends facts that never began"),
        (region().replace("\n-->", ""), "a line of its own"),
        (region('"a --> b" = 1'), "a line of its own"),
        (f"> {region()}", "outside any list or quote"),
        (region().replace("facts/1", "facts/2"), "gatewright upgrade"),
        (region(chain="bsae"), "Did you mean `base`"),
        (region(""), "no fact is declared"),
        ("\n\n" + region("a = "), "not valid TOML.*line 4"),
        (region().encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_marker_is_refused_before_anything_is_asked(repo, endpoint, page, message):
    with pytest.raises(UsageError, match=message):
        refresh(repo.write({"F.md": page, "A.md": region()}))
    assert (endpoint.calls, repo.read("A.md")) == ([], region())


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ('at = "reader"', "one of `call`"),
        ('at = "reader", slot = 1, call = "a()(bool)"', "one of `call`"),
        ("slot = 1", "missing required field `at`"),
        ('at = "reader", slot = 1, decimal = 6', "Did you mean `decimals`"),
        ('at = "raeder", slot = 1', "Did you mean `reader`"),
        ('at = "0x5fbDB2315678afecb367f032d93F642f64180aa3", slot = 1', "wrong checksum"),
        ('at = "reader", slot = -1', "is no uint256"),
        ('at = "reader", slot = 1, type = "string"', "not a string"),
        ('at = "reader", slot = 1, type = "address", offset = 13', "does not fit"),
        ('at = "reader", call = "owner()"', "lacks what it returns"),
        ('at = "reader", call = "owner"', "is no signature"),
        ('at = "reader", call = "a()(uint7)"', "is no ABI type"),
        ('at = "reader", call = "a()(bool)", item = 1', "counts from 0"),
        ('at = "reader", call = "a(uint8)(bool)"', "takes 1 `args`, not 0"),
        ('at = "reader", call = "a(uint8)(bool)", args = [256]', "256 is no uint8"),
        ('at = "reader", call = "a(bytes32)(bool)", args = ["0x01"]', "is no bytes32"),
        ('at = "reader", proxy = "logic"', "Invalid enum value"),
        (f'at = "reader", logs = "{PAID}", from-block = 901', "after the pin"),
        (f'at = "reader", logs = "{PAID}", from-block = 0, where.amount = 1', "no indexed parameter"),
    ],
)
def test_a_wrong_declaration_is_named(repo, endpoint, fact, message):
    with pytest.raises(UsageError, match=f"F.md:1: the fact `Bad` is wrong: .*{message}"):
        refresh(declare(repo, f"{PRICE}\nBad = {{ {fact} }}"))
    assert endpoint.calls == []


@pytest.mark.parametrize(("block", "message"), [('"latest"', "pins no block"), (10**12, "raise `from-block`")])
def test_an_unpinned_chain_and_an_endless_scan_are_refused(repo, endpoint, block, message):
    repo.edit("pyproject.toml", "block = 900", f"block = {block}")
    with pytest.raises(UsageError, match=message):
        refresh(declare(repo, f'Paid = {{ at = "reader", logs = "{PAID}", from-block = 0 }}'))


def test_a_label_and_a_value_stay_text_and_cannot_end_the_region(repo, endpoint):
    label, name = "*a* | <b> [c](d)", "`|\n<!-- /fork.facts -->\n[x](y)\u202e"
    endpoint.results["eth_call"] = returning(["string"], name)
    refresh(declare(repo, f'"{label}" = {{ at = "reader", call = "name()(string)" }}'))
    shown, value = [token.children for token in rendered(repo.read("F.md")) if token.type == "inline"][5:7]
    assert [(each.type, each.content) for each in shown] == [("text", label)]
    assert [json.loads(each.content) for each in value] == [name]
    assert (refresh(repo, compare=True).outcome, len(values(repo))) == ("passed", 3)


@given(st.text(st.sampled_from('`|\\<>&*[]"\n\r a') | st.characters(codec="utf-8")))
def test_any_string_is_one_code_span_that_reads_back(text):
    [[span]] = [t.children for t in rendered(f"| {cell('string', text)} |\n| --- |") if t.type == "inline"]
    assert (span.type, span.content.isascii(), json.loads(span.content)) == ("code_inline", True, text)


@given(st.integers(-(2**255), 2**256), st.integers(1, 77))
def test_scaling_is_exact(number, decimals):
    assert Fraction(scaled(number, decimals).replace(",", "")) == Fraction(number, 10**decimals)


@given(st.lists(st.sampled_from(["(", ")", ",", " ", "[", "]", "0", "2", "uint", "bool", " indexed", "x"])))
def test_a_signature_is_read_or_refused_and_what_is_read_is_stable(parts):
    try:
        read = abi.signature("f(" + "".join(parts) + ")")
    except ValueError as error:
        assert " is no " in str(error)
    else:
        assert str(abi.signature(str(read))) == str(read)

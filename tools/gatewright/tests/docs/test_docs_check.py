"""`docs.check`: links, the navigation and catalogues."""

import pytest
from gatewright.core.errors import UsageError
from gatewright.gates import docs
from gatewright.gates.audit.source import Source
from gatewright.gates.docs.page import Page, github_slug
from hypothesis import given
from hypothesis import strategies as st

GUIDE = '# Guide\n\n## Use `gas.check`!\n\n## Again\n\nAgain\n---\n\n<a name="own"></a>\n\n```\n# Code\n```\n'
TABLE = "# Project\n\n| page | about |\n|---|---|\n| [A](docs/a.md) | a |\n"


def verdict_of(repo, **options):
    with repo.run(**options) as run:
        return docs.check(run)


def errors(repo, **options):
    return [check.id for check in verdict_of(repo, **options).checks if check.bad]


@pytest.fixture
def linked(repo):
    files = {"guide/a b.md": GUIDE, "guide/README.md": "# Index", "src/a.sol": "1\n2\n", "out/built.md": ""}
    return lambda text: errors(repo.write({**files, "README.md": f"# Top é\n\nText\n{text}\n"}))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("broken-link", "[a](guide/gone.md)"),
        ("broken-link", "[a](Guide/README.md)"),
        ("broken-link", "[ignored by git](out/built.md)"),
        ("broken-link", "[![a](logo.png)](https://example.com)"),
        ("broken-link", "[a][label]\n\n[label]: gone.md"),
        ("broken-link", '<img src="logo.png">'),
        ("broken-anchor", "[a](#gone)"),
        ("broken-anchor", "[a](guide/a%20b.md#code)"),
        ("broken-anchor", "[a](guide/a%20b.md#again-2)"),
        ("broken-anchor", "[a](guide#gone)"),
        ("broken-anchor", "[a](src/a.sol#L2-L3)"),
    ],
)
def test_a_broken_link_is_found_at_its_line(linked, rule, text):
    assert linked(text) == [f"{rule} README.md:4"]


def test_good_links_and_things_that_only_look_like_links(linked):
    text = """
[a](<guide/a b.md#use-gascheck>) [b](/guide/a%20b.md#again-1) [c](guide/a%20b.md?plain=1#own) [d](guide/#index)
[e](#top-é) [f](#) [g](src/a.sol#L1-L2) [h](src) [i](https://example.invalid/gone) [j](mailto:a@example.com)
[k](../../issues) `[l](gone.md)` <!-- [m](gone.md) --> note[^1] []()

[^1]: gone.md

    [n](gone.md)
"""
    assert linked(text) == []


def test_lines_survive_front_matter_tables_and_windows(repo):
    text = "---\ntitle: '[a](gone.md)'\n---\n# A\n\n| a |\n|---|\n| b |\n| [c](gone.md) [d](#a) |\n"
    repo.write({"a.md": text, "b.md": text.replace("\n", "\r\n").encode("utf-8-sig")})
    assert errors(repo) == ["broken-link a.md:9", "broken-link b.md:9"]


def test_an_undefined_label_is_a_warning(repo):
    verdict = verdict_of(repo.write({"a.md": "See [the guide][guide], and m[i][j]."}))
    assert (verdict.outcome, len(verdict.details["warnings"])) == ("passed", 1)


@pytest.mark.parametrize(
    ("heading", "slug"),
    [
        ("A & B", "a--b"),
        ("🚀 Start", "-start"),
        ("snake_case (v1.2)", "snake_case-v12"),
        ("Привет, 世界", "привет-世界"),
    ],
)
def test_githubs_anchors(heading, slug):
    assert github_slug(heading) == slug


@given(st.lists(st.sampled_from(["a", "a-1", "A", "a 1", "b"])))
def test_every_heading_gets_an_anchor_of_its_own(headings):
    page = Page(Source("a.md", "".join(f"# {each}\n" for each in headings)))
    assert len(page.anchors(mkdocs=False) - {"", "top", "readme"}) == len(headings)


@given(st.lists(st.sampled_from([*"[]()<>!#|-`\n\\ ", "<![", "<a href=", "---\n", "a", "%", "<!--"]), max_size=30))
def test_no_text_breaks_the_parser(pieces):
    text = "".join(pieces)
    assert all(1 <= link.line <= text.count("\n") + 1 for link in Page(Source("a.md", text)).links)


def test_the_command_says_what_ran_then_goes_red(repo):
    result = repo.write({"README.md": TABLE, "docs/a.md": "# A"}).invoke("docs.check")
    assert result.returncode == 0
    assert "Compared README.md with 1 page in docs/." in result.stdout
    result = repo.write({"docs/a.md": "# Usage\n[a](#usge)"}).invoke("docs.check")
    assert result.returncode == 1
    assert "docs/a.md has no anchor #usge. Did you mean `usage`?" in result.stdout


def test_without_markdown_there_is_nothing_to_prove(repo):
    with repo.run() as run:
        assert docs.foresee(run).absent


def test_the_table_of_pages_both_ways(repo):
    readme = TABLE + "| [Gone](docs/gone.md) | b |\n| [More](docs/more) | c |\n\nProse is no entry: [b](docs/b.md).\n"
    repo.write({"README.md": readme, "docs/a.md": "", "docs/b.md": ""})
    repo.write({"docs/more/README.md": "[c](c.md)", "docs/more/c.md": "", "docs/more/d.md": ""})
    assert errors(repo) == ["missing-page README.md:6", "unlisted-page docs/b.md:1", "unlisted-page docs/more/d.md:1"]


def test_a_configured_navigation_holds_even_when_it_lists_nothing(repo):
    assert errors(repo.write({"README.md": "# A", "docs/a.md": ""})) == []
    assert errors(repo.configure('docs.navigation = "README.md"')) == ["unlisted-page docs/a.md:1"]
    with pytest.raises(UsageError, match="which is no file"):
        errors(repo.configure('docs.navigation = "INDEX.md"'))


def test_mkdocs(repo):
    settings = """\
        docs_dir: pages
        site_url: !ENV URL
        not_in_nav: |
          /private/
        nav:
          - index.md
          - Guide:
              - Gone: gone.md
              - Source: https://example.com/a.md
    """
    index = "# A & B\n## C {#own}\n[a](#a-b) [b](#own) [c](/served/) [d](extra/)"
    repo.write({"site/mkdocs.yml": settings, "site/pages/index.md": index})
    repo.write({"site/pages/extra.md": "", "site/pages/private/a.md": ""})
    assert errors(repo) == ["missing-page site/mkdocs.yml:8", "unlisted-page site/pages/extra.md:1"]
    assert errors(repo.write({"site/mkdocs.yml": "docs_dir: pages"})) == []
    with pytest.raises(UsageError, match=r"mkdocs\.yml:\d is not valid YAML"):
        errors(repo.write({"site/mkdocs.yml": "nav: [a"}))


def test_mdbook(repo):
    summary = "# Summary\n\n- [A](./a.md)\n  - [Gone](gone.md)\n- [Draft]()\n"
    repo.write({"book/book.toml": "", "book/src/SUMMARY.md": summary})
    repo.write({"book/src/a.md": "[b](b.html#b)", "book/src/b.md": "# B"})
    assert errors(repo) == ["missing-page book/src/SUMMARY.md:4", "unlisted-page book/src/b.md:1"]


def test_exemptions_apply_and_go_stale(repo):
    repo.configure('[[tool.gatewright.docs.exemptions]]\nrule = "broken-link"\npath = "a.md"\nreason = "Built."')
    assert errors(repo.write({"a.md": "[a](api/index.html)", "b.md": ""})) == []
    assert errors(repo.write({"a.md": ""})) == ["exemption pyproject.toml:5"]
    assert errors(repo, path=("b.md",)) == []


def test_changed_follows_links_into_what_changed_or_went(repo):
    repo.write({"a.md": "[b](target.md#b)\n[c](code.sol)", "target.md": "# B", "code.sol": "", "old.md": "[x](x.md)"})
    with repo.commit().write({"unrelated.py": ""}).run(changed=True) as run:
        assert not docs.foresee(run).absent
    assert errors(repo.write({"target.md": "# Renamed"}), changed=True) == ["broken-anchor a.md:1"]
    repo.write({"target.md": "# B"}).git("rm", "-q", "code.sol")
    assert "broken-link a.md:2" in errors(repo, changed=True)


CATALOGUE = '[tool.gatewright.docs.catalogues.ours]\nsources = ["src/"]\ndocs = ["README.md"]\ntests = ["test/"]\n'


def test_each_error_is_documented_and_tested(repo):
    source = "error Low();\n// error Old();\ninterface I {\nerror High(uint256 a);\nerror TooLow(); }"
    test = 'import {Low} from "a.sol"; // Low\ncontract T { bytes4 a = I.High.selector; string b = "TooLow()"; }'
    repo.write({"src/a.sol": source, "test/a.sol": test, "README.md": "`Low`, TooLow, Higher <!-- High -->"})
    repo.configure(CATALOGUE + 'solidity = "errors"')
    assert errors(repo) == errors(repo, path=("test",)) == ["untested src/a.sol:1", "undocumented src/a.sol:4"]


@pytest.mark.parametrize(
    ("setting", "name", "text"),
    [
        ('solidity = "events"', "a.sol", "contract C { error E();\nevent Paid(); }"),
        ('solidity = "functions"', "a.sol", "contract C { function a() private {}\nfunction b() external {} }"),
        ("pattern = 'code: \"([\\w-]+)\"'", "a.ts", '// code: "old"\nf({ code: "too-low" });'),
    ],
)
def test_other_catalogues(repo, setting, name, text):
    repo.write({f"src/{name}": text, "README.md": "too-lower"}).configure(CATALOGUE + setting)
    assert errors(repo) == [f"undocumented src/{name}:2", f"untested src/{name}:2"]


def test_an_empty_catalogue_fails_unless_it_is_optional_and_its_sources_are_gone(repo):
    settings = CATALOGUE + 'solidity = "errors"\n'
    assert errors(repo.write({"README.md": ""}).configure(settings)) == ["empty-catalogue pyproject.toml:2"]
    assert errors(repo.configure(settings + "required = false")) == []
    assert errors(repo.write({"src/a.sol": ""})) == ["empty-catalogue pyproject.toml:2"]


@pytest.mark.parametrize("setting", ["", "pattern = '('", "pattern = 'no group'"])
def test_a_catalogue_that_could_not_work_is_refused(repo, setting):
    with pytest.raises(UsageError, match="pattern"):
        errors(repo.configure(CATALOGUE + setting))

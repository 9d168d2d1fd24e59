"""The reference pages say what the code does. A new task, flag, key or format fails here until it is described."""

import ast
import re
import tomllib
from pkgutil import resolve_name

import gatewright
import msgspec
import pytest
from gatewright.core import config
from gatewright.core.options import FLAGS
from gatewright.faces import cli
from gatewright.gates import stages
from gatewright.gates.receipts import Receipt
from manual.pages import DOCS, blocks, code, keys, rows, sections
from support import CHECKOUT

SOURCE = CHECKOUT / "tools/gatewright/src/gatewright"
SHARED = {"--" + name.replace("_", "-") for name in FLAGS}
COMMANDS = sections("commands.md")
TABLES = {name: text for name, text in sections("configuration.md").items() if name != "Environment variables"}
EXAMPLES = {
    f"{page.name}:{block.map[0] + 1}": block.content
    for page in sorted([*DOCS.glob("*.md"), *CHECKOUT.glob("*.md")])
    for block in blocks(page, "toml")
    if re.search(r"(?m)^\[+tool\.gatewright[.\]]", block.content)
}
VERSIONED = {
    "baselines/gas.json": "gates.gas.baseline:SCHEMA",
    "baselines/sizes.json": "gates.contracts.sizes:SCHEMA",
    "baselines/storage.json": "gates.contracts.storage.history:SCHEMA",
    "baselines/coverage.json": "gates.coverage.baseline:SCHEMA",
    "baselines/mutation.json": "gates.mutation.register:SCHEMA",
    "tools/gatewright/installed.json": "scaffold.record:SCHEMA",
    "<!-- fork.facts/1": "gates.facts.page:VERSION",
    "receipts/<stage>.json": "gates.receipts:SCHEMA",
    "coverage/parts/<I>of<N>.json": "gates.coverage.parts:SCHEMA",
    "gas/<package>.json": "gates.gas.rewrites:SCHEMA",
    "fork/<chain id>/<block>/cache.sqlite": "engines.fork.store:SCHEMA",
    "chain/deployments/<hash>.json": "engines.chain.deployment:SCHEMA",
    "installs/<hash>": "core.toolchain.installs:_SCHEMA",
}
LIMITS = {
    "a manifest, a baseline": ("core.files:MAX_BYTES", 2**20),
    "that an audit parses": ("gates.audit.source:MAX_PARSED_BYTES", 2**20),
    "source to mutate": ("engines.mutation.sites:MOST_CHARACTERS", 1),
    "artifact, unpacked": ("gates.package.archive:MAX_BYTES", 2**30),
    "files in an artifact": ("gates.package.archive:MAX_FILES", 1),
    "request to the fork cache": ("engines.fork.server:MAX_REQUEST_BYTES", 2**20),
    "pin of a local origin": ("core.config.fork:HIGHEST_LOCAL_BLOCK", 1),
    "logs of one fact": ("gates.facts.logs:MOST_CHUNKS", 1),
    "differential cases": ("core.config.differential:MOST_CASES", 1),
    "CI jobs": ("gates.ci.matrix:MOST_JOBS", 1),
}


def flags(text):
    return set(re.findall(r"`(--[a-z][a-z-]*)", text))


def flags_of(task):
    names = {argument.name.replace("_", "-"): argument for argument in task.get_arguments()}
    return {f"--no-{name}" if argument.default is True else f"--{name}" for name, argument in names.items()}


def listed_keys(text):
    """A section's first line names its table, and its rows the keys in that."""
    table = code(text)[0].strip("[]").removeprefix("tool.gatewright").lstrip(".")
    return {f"{table}.{code(key)[0]}".lstrip("."): (kind, default) for key, kind, default in rows(text)}


def test_every_nox_session_is_listed():
    functions = [each for each in ast.parse((CHECKOUT / "noxfile.py").read_text()).body if hasattr(each, "name")]
    sessions = {each.name for each in functions if "nox.session" in map(ast.unparse, each.decorator_list)}
    assert {name for row in rows(COMMANDS["Nox sessions"]) for name in code(row[0])} == sessions


def test_every_task_is_listed_with_exactly_its_flags():
    namespace = gatewright.namespace()
    listed = {
        code(task)[0]: (SHARED if shared == "all" else flags(shared)) | flags(meaning)
        for task, shared, meaning in rows(COMMANDS["Invoke tasks"])
    }
    assert listed == {name: flags_of(namespace[name]) for name in namespace.task_names}


def test_every_shared_flag_is_listed():
    assert {flag for row in rows(COMMANDS["Shared flags"]) for flag in flags(row[0])} == SHARED


def test_the_script_is_listed_with_its_flags(capsys):
    listed = {code(row[0])[0].split()[1]: flags(row[1]) for row in rows(COMMANDS["The script"])}
    assert listed.keys() == cli._COMMANDS.keys()
    for command, its_flags in listed.items():
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
        assert set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"} == its_flags


def test_the_stages_are_listed_in_their_order():
    assert code(COMMANDS["Stages"].split("\n\n")[1]) == list(stages.known(config.Config()))


def test_every_key_is_listed_with_its_type_and_default():
    assert {key: row for text in TABLES.values() for key, row in listed_keys(text).items()} == keys()


@pytest.mark.parametrize("table", TABLES)
def test_every_key_is_explained_on_a_page_that_its_table_links_to(table):
    linked = "".join((DOCS / page).read_text() for page in re.findall(r"\]\(([\w-]+\.md)", TABLES[table]))
    names = {key.removesuffix(".NAME").removesuffix("[]").rpartition(".")[2] for key in listed_keys(TABLES[table])}
    assert {name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", linked)} == set()


@pytest.mark.parametrize("place", EXAMPLES)
def test_every_example_is_valid_configuration(place):
    assert config.parse(tomllib.loads(EXAMPLES[place])["tool"]["gatewright"]) != config.Config()


def test_every_task_and_session_that_a_page_runs_exists():
    text = "".join(page.read_text() for page in [*DOCS.glob("*.md"), *CHECKOUT.glob("*.md")])
    tasks = set(re.findall(r"\binvoke ([a-z]+(?:\.[a-z]+)?)\b", text))
    assert "verify" in tasks and tasks <= gatewright.namespace().task_names.keys()
    sessions = set(re.findall(r"\bnox -s ([a-z0-9]+)", text))
    assert "unit" in sessions and sessions <= set(code(COMMANDS["Nox sessions"]))


def test_every_stored_format_is_listed_with_its_version():
    listed = {code(row[0])[0]: row[1] for row in rows((DOCS / "formats.md").read_text())}
    assert {name: listed.get(name) for name in VERSIONED} == {
        name: str(resolve_name(f"gatewright.{constant}")) for name, constant in VERSIONED.items()
    }
    declared = {
        f"{'.'.join(path.relative_to(SOURCE).with_suffix('').parts)}:{name}"
        for path in SOURCE.rglob("*.py")
        for name in re.findall(r"(?m)^(_?SCHEMA|VERSION) = \d", path.read_text())
    }
    assert declared == set(VERSIONED.values())


def test_every_field_of_a_receipt_is_listed():
    listed = {name for row in rows(sections("receipts.md")["The format"]) for name in code(row[0])}
    assert listed == {field.encode_name for field in msgspec.structs.fields(Receipt)}


@pytest.mark.parametrize("words", LIMITS)
def test_the_size_limits_are_those_of_the_code(words):
    constant, unit = LIMITS[words]
    (line,) = (line for line in sections("limits.md")["Sizes"].splitlines() if words in line)
    assert line.split("|")[2].split()[0] == f"{resolve_name(f'gatewright.{constant}') // unit:,}"


def test_the_changelog_starts_with_this_version():
    assert re.search(r"(?m)^## (\S+)", (CHECKOUT / "CHANGELOG.md").read_text())[1] == gatewright.__version__

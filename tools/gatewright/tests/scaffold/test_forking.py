import pytest
from gatewright.core.files import matcher
from gatewright.scaffold.detect import chain_ids, forking
from gatewright.scaffold.detect.tiers import cover
from hypothesis import given, settings
from hypothesis import strategies as st

FORK = 'vm.createSelectFork("mainnet");'
TESTS = "function test_a() public {} function test_b() public {}"
BASE = f"abstract contract Base {{ function setUp() public virtual {{ {FORK} }} }}"
BOTH = {"test_a", "test_b"}


def forking_tests(source, **others):
    sources = {"test/T.t.sol": source, **{f"test/{name}/Base.sol": text for name, text in others.items()}}
    project = forking.Project({name: forking.without_comments(text) for name, text in sources.items()})
    return {name for suite in project.suites("test/T.t.sol") for name in suite.forking}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"{BASE} contract T is Base {{ {TESTS} }}", BOTH),
        (f"{BASE} abstract contract Mid is Base {{}} contract T is Test, Mid {{ {TESTS} }}", BOTH),
        (f"{BASE} contract T is Base {{ function setUp() public override {{ super.setUp(); }} {TESTS} }}", BOTH),
        (f"{BASE} contract T is Base {{ function setUp() public override {{ Base.setUp(); }} {TESTS} }}", BOTH),
        (f"{BASE} contract T is Base {{ function setUp() public override {{}} {TESTS} }}", set()),
        (f'contract T {{ function setUp() public {{ Vm(ADDRESS).createFork("a"); }} {TESTS} }}', BOTH),
        (f"contract T {{ constructor() {{ {FORK} }} {TESTS} }}", BOTH),
        (f'contract T {{ uint id = vm.createFork("a"); {TESTS} }}', BOTH),
        (f"contract T {{ function _fork() internal {{ {FORK} }} {TESTS} }}", set()),
        (
            f"contract T {{ modifier forked() {{ {FORK} _; }} function test_c() public forked {{}} {TESTS} }}",
            {"test_c"},
        ),
        (f"function go() {{ {FORK} }} contract T {{ function test_c() public {{ go(); }} {TESTS} }}", {"test_c"}),
        (
            f"library L {{ function go() internal {{ {FORK} }} }} contract T {{ function setUp() public {{ L.go(); }} "
            f"{TESTS} }}",
            BOTH,
        ),
        (
            "abstract contract B { function setUp() public { _hook(); } function _hook() internal virtual; "
            f"{TESTS} }} contract T is B {{ function _hook() internal override {{ {FORK} }} }}",
            BOTH,
        ),
        (
            f"{BASE} abstract contract Left is Base {{}} abstract contract Local is Base {{ function setUp() public "
            f"virtual override {{}} }} contract T is Local, Left {{ {TESTS} }}",
            set(),
        ),
        (f"contract T {{ function setUp() public {{ /* {FORK} */ log('}} {FORK}'); }} // {FORK}\n {TESTS} }}", set()),
        (f"contract A is T {{}} contract T is A {{ {TESTS} }}", set()),
    ],
)
def test_which_tests_fork(source, expected):
    assert forking_tests(source) == expected


@pytest.mark.parametrize(("path", "expected"), [("./remote/Base.sol", BOTH), ("test/local/Base.sol", set())])
def test_imports_tell_bases_of_one_name_apart(path, expected):
    source = f'import {{Base}} from "{path}"; contract T is Base {{ {TESTS} }}'
    assert forking_tests(source, remote=BASE, local="abstract contract Base {}") == expected


@given(st.lists(st.sampled_from([*"{};()\"'", "contract T ", "is T ", "function test_a() public ", "super.", FORK])))
def test_broken_source_is_no_error(words):
    assert forking_tests("".join(words)) <= {"test_a"}


PATHS = st.lists(st.sampled_from(["a", "b c", "[d]", "e*"]), min_size=1, max_size=4).map(lambda p: "/".join(p) + ".sol")


@settings(max_examples=50)
@given(st.sets(PATHS), st.sets(PATHS))
def test_patterns_cover_exactly_the_chosen_files(chosen, others):
    assert set(filter(matcher(cover(chosen, others - chosen)), chosen | others)) == chosen


@pytest.mark.parametrize(
    ("alias", "variable", "name"),
    [
        ("ethereum", None, "mainnet"),
        (None, "ETH_MAINNET_RPC_URL", "mainnet"),
        ("arbitrum_one", None, "arbitrum"),
        ("baseSepolia", None, "base-sepolia"),
        ("l2", "BASE_MAINNET_URL", "base"),
        ("my_chain", "RPC", "my-chain"),
        (None, "ETH_RPC_URL", "chain"),
    ],
)
def test_chain_names(alias, variable, name):
    assert chain_ids.name_for(alias, variable) == name

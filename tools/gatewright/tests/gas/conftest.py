import shutil

import pytest
from support import FOUNDRY_TOML, PRAGMA, VM, Repo

HELPERS = f"""{PRAGMA}
interface Vm {{
    function envOr(string calldata, bool) external view returns (bool);
    function randomUint(uint256, uint256) external view returns (uint256);
    function skip(bool) external;
    function snapshotGasLastCall(string calldata, string calldata) external returns (uint256);
    function snapshotValue(string calldata, uint256) external;
}}
Vm constant vm = {VM};
"""
STORE = f"""{PRAGMA}
contract Store {{
    mapping(uint256 => uint256) public values;
    function put(uint256 count) external {{ for (uint256 i; i < count; i++) values[i] = 1; }}
}}
"""
# Variables switch tests off, so that most cases need no new build.
TESTS = f"""{PRAGMA}
import "../src/Store.sol";
import "./Vm.sol";
contract StoreTest {{
    Store store;
    struct Pair {{ uint8 a; uint8[2] b; }}
    function setUp() public {{ store = new Store(); }}
    function test_one() public {{ store.put(1); vm.snapshotGasLastCall("Store", "one"); }}
    function test_two() public {{ store.put(2); vm.snapshotGasLastCall("Store", "two"); }}
    function test_random() public {{ store.put(vm.randomUint(1, 200)); }}
    function test_skippable() public {{ vm.skip(vm.envOr("SKIP_ONE", false)); }}
    function test_fallible() public view {{ require(!vm.envOr("FAIL", false), "planted"); }}
    function testFuzz_put(Pair memory pair) public {{ store.put(pair.a % 8); }}
}}
contract SkippableTest {{
    function setUp() public {{ vm.skip(vm.envOr("SKIP_ALL", false)); }}
    function test_inside() public {{}}
}}
"""
OTHER = f"""{PRAGMA}
import "./Vm.sol";
contract OtherTest {{
    function test_other() public {{ vm.snapshotValue("answer", 42); }}
}}
"""


class Project(Repo):
    def settings(self, toml):
        return self.configure(f'pass-env = ["SKIP_ONE", "SKIP_ALL", "FAIL"]\n{toml}')

    def statuses(self, stage="gas.check"):
        """What the receipt says of each entry that is not as it was."""
        return {change["id"]: change["status"] for change in self.receipt(stage)["details"]["changes"]}

    def not_run(self, stage="gas.check"):
        return {each["id"]: each["reason"].partition(";")[0] for each in self.receipt(stage)["not_run"]}

    def baseline(self):
        patterns = (".gas-snapshot", "snapshots/*", "baselines/*")
        return {path.name: path.read_bytes() for pattern in patterns for path in self.root.glob(pattern)}

    def append(self, *lines):
        return self.write({".gas-snapshot": "\n".join([self.read(".gas-snapshot"), *lines])})


@pytest.fixture(scope="session")
def _measured(tmp_path_factory):
    repo = Project.create(tmp_path_factory.mktemp("gas") / "repo").settings("")
    profiles = "[profile.default.fuzz]\nruns = 8\n[profile.deep.fuzz]\nruns = 16\n[profile.isolated]\nisolate = true\n"
    repo.write({"foundry.toml": FOUNDRY_TOML + profiles, "src/Store.sol": STORE, "test/Vm.sol": HELPERS})
    repo.write({"test/Store.t.sol": TESTS, "test/Other.t.sol": OTHER})
    assert repo.invoke("gas.update").returncode == 0
    return repo.commit()


@pytest.fixture
def project(_measured, tmp_path):
    """A compiled project with a committed baseline."""
    return Project(shutil.copytree(_measured.root, tmp_path / "my répo", symlinks=True))

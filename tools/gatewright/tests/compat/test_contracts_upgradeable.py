"""The storage check on OpenZeppelin's upgradeable contracts, which keep everything in ERC-7201 namespaces."""

import json
import shutil

from gatewright.core.toolchain import npm
from support import FOUNDRY_TOML, PRAGMA

TOKEN = f"""{PRAGMA}
import "@openzeppelin/contracts-upgradeable/access/OwnableUpgradeable.sol";
import "@openzeppelin/contracts-upgradeable/proxy/utils/UUPSUpgradeable.sol";
import "@openzeppelin/contracts-upgradeable/token/ERC20/extensions/ERC20VotesUpgradeable.sol";
contract Token is ERC20VotesUpgradeable, OwnableUpgradeable, UUPSUpgradeable {{
    function _authorizeUpgrade(address) internal override onlyOwner {{}}
}}
"""


def test_namespaces_are_found_at_their_slots_and_guarded(repo):
    with repo.run() as run:
        for name in ("contracts", "contracts-upgradeable"):
            installed = npm.install(run, f"@openzeppelin/{name}", "5.4.0") / "node_modules/@openzeppelin" / name
            shutil.copytree(installed, repo.root / "lib/oz" / name)
    repo.write({"foundry.toml": FOUNDRY_TOML + 'optimizer = true\nremappings = ["@openzeppelin/=lib/oz/"]\n'})
    repo.write({"src/Token.sol": TOKEN}).configure('contracts.upgradeable = ["Token"]')
    assert repo.invoke("contracts.update").returncode == 0
    result = repo.commit().invoke("contracts.check")
    assert (result.returncode, "erc7201" in result.stdout) == (0, False)  # no slot is in doubt
    found = json.loads(repo.read("baselines/storage.json"))["contracts"]["src/Token.sol:Token"]["layout"]["namespaces"]
    names = {name.removeprefix("erc7201:openzeppelin.storage.") for name in found}
    assert names == {"EIP712", "ERC20", "Initializable", "Nonces", "Ownable", "Votes"}

    repo.edit("lib/oz/contracts/utils/structs/Checkpoints.sol", "uint48 _key;", "uint48 _key; bool _inserted;")
    repo.edit("src/Token.sol", "OwnableUpgradeable, ", "").edit("src/Token.sol", "onlyOwner", "")
    checkpoints = repo.root / "lib/oz/contracts/utils/structs/Checkpoints.sol"
    checkpoints.write_text(checkpoints.read_text().replace("Checkpoint208({", "Checkpoint208({_inserted: true, "))
    result = repo.invoke("contracts.check")
    assert result.returncode == 1
    assert "erc7201:openzeppelin.storage.Ownable was removed" in result.stdout
    assert "._checkpoints[]._value` moved" in result.stdout

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Vault} from "../src/Vault.sol";
import {MockAsset} from "../test/mocks/MockAsset.sol";
import {vm} from "../test/utils/Vm.sol";
import {Deploy} from "./Deploy.s.sol";
import {OriginOracle} from "./OriginOracle.sol";

/// @notice Builds the chain that the fork tier forks in place of a public one: a vault in use, and an oracle.
/// The chain's table in pyproject.toml lists the addresses that result.
contract Origin {
    function run() external {
        (address vault, address asset,) = new Deploy().run();
        vm.startBroadcast();
        new OriginOracle();
        vm.stopBroadcast();

        depositAs(address(0x1001), Vault(vault), 250_000e6);
        depositAs(address(0x1002), Vault(vault), 1_000e6);

        vm.startBroadcast();
        MockAsset(asset).mint(vault, 500e6); // yield
        vm.stopBroadcast();
    }

    /// @dev An origin lets any address send.
    function depositAs(address user, Vault vault, uint256 assets) private {
        MockAsset asset = MockAsset(vault.asset());
        vm.startBroadcast();
        (bool funded,) = user.call{value: 1 ether}("");
        require(funded);
        vm.stopBroadcast();

        vm.startBroadcast(user);
        asset.mint(user, assets);
        asset.approve(address(vault), assets);
        vault.deposit(assets, user);
        vm.stopBroadcast();
    }
}

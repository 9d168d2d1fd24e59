// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Vault} from "../src/Vault.sol";
import {MockAsset} from "../test/mocks/MockAsset.sol";
import {MockFeed} from "../test/mocks/MockFeed.sol";
import {vm} from "../test/utils/Vm.sol";

/// @notice Deploys the vault over mocks, for local chains only. The sender owns it.
contract Deploy {
    address private constant TREASURY = address(0xFEE);
    uint256 private constant MIN_DEPOSIT = 10e6;
    uint256 private constant CAP = 1_000_000e8;

    /// @dev The names of the return values are the keys of the tests' `deployment` fixture.
    function run() external returns (address vault, address asset, address feed) {
        vm.startBroadcast();
        (, address sender,) = vm.readCallers();
        MockAsset mockAsset = new MockAsset();
        MockFeed mockFeed = new MockFeed();
        Vault deployed = new Vault(mockAsset, mockFeed, sender, TREASURY, MIN_DEPOSIT, CAP);
        vm.stopBroadcast();
        return (address(deployed), address(mockAsset), address(mockFeed));
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Vault} from "../../src/Vault.sol";
import {MockAsset} from "../mocks/MockAsset.sol";
import {MockFeed} from "../mocks/MockFeed.sol";
import {Test} from "./Test.sol";
import {vm} from "./Vm.sol";

/// @notice An empty vault, owned by the test, and two funded users who have approved it.
abstract contract VaultFixture is Test {
    uint256 internal constant START = 1_700_000_000;
    uint256 internal constant MIN = 10e6;
    /// @dev A million dollars in assets, at the feed's first price.
    uint256 internal constant ROOM = 1_000_000e6;
    uint256 internal constant FUNDS = 1e30;
    address internal constant ALICE = address(0xA11CE);
    address internal constant BOB = address(0xB0B);
    address internal constant TREASURY = address(0xFEE);

    MockAsset internal asset;
    MockFeed internal feed;
    Vault internal vault;

    function setUp() public virtual {
        vm.warp(START);
        asset = new MockAsset();
        feed = new MockFeed();
        vault = new Vault(asset, feed, address(this), TREASURY, MIN, 1_000_000e8);
        fund(ALICE);
        fund(BOB);
    }

    function fund(address user) internal {
        asset.mint(user, FUNDS);
        vm.prank(user);
        asset.approve(address(vault), type(uint256).max);
    }

    function deposit(address user, uint256 assets) internal returns (uint256 shares) {
        vm.prank(user);
        return vault.deposit(assets, user);
    }

    function redeem(address user, uint256 shares) internal returns (uint256 assets) {
        vm.prank(user);
        return vault.redeem(shares, user, user);
    }

    /// @dev Yield, or a gift: assets arrive and no share is minted.
    function donate(uint256 assets) internal {
        asset.mint(address(vault), assets);
    }
}

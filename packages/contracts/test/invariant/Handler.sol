// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Vault} from "../../src/Vault.sol";
import {MockAsset} from "../mocks/MockAsset.sol";
import {MockFeed} from "../mocks/MockFeed.sol";
import {Test} from "../utils/Test.sol";
import {vm} from "../utils/Vm.sol";

/// @notice Makes only calls that the vault's own limits allow, so any revert is a defect. The ghost
/// variables keep a second set of books.
contract Handler is Test {
    Vault private immutable VAULT;
    address[2] private users;

    uint256 public ghostPaidIn;
    uint256 public ghostPaidOut;
    uint256 public ghostShares;
    bool public ghostSharePriceFell;

    constructor(Vault vault, address alice, address bob) {
        VAULT = vault;
        users = [alice, bob];
    }

    modifier watchingSharePrice() {
        uint256 before = VAULT.convertToAssets(1e36);
        _;
        if (VAULT.convertToAssets(1e36) < before) ghostSharePriceFell = true;
    }

    function deposit(uint256 who, uint256 assets) external watchingSharePrice {
        address user = users[who % 2];
        uint256 most = VAULT.maxDeposit(user);
        if (most == 0) return;
        assets = bound(assets, VAULT.MIN_DEPOSIT(), most);
        if (VAULT.previewDeposit(assets) == 0) assets = most;
        vm.prank(user);
        ghostShares += VAULT.deposit(assets, user);
        ghostPaidIn += assets;
    }

    function redeem(uint256 who, uint256 shares) external watchingSharePrice {
        address user = users[who % 2];
        shares = bound(shares, 0, VAULT.maxRedeem(user));
        if (VAULT.previewRedeem(shares) == 0) return;
        vm.prank(user);
        ghostPaidOut += VAULT.redeem(shares, user, user);
        ghostShares -= shares;
    }

    function donate(uint256 assets) external {
        assets = bound(assets, 0, 1000e6);
        MockAsset(VAULT.asset()).mint(address(VAULT), assets);
        ghostPaidIn += assets;
    }

    function movePrice(uint32 price) external {
        MockFeed(address(VAULT.FEED())).setPrice(int256(bound(price, 0.5e8, 2e8)));
    }

    function wait(uint256 duration) external {
        skip(bound(duration, 1 hours, 3 days));
    }

    /// @dev Pauses one time in four, so that most of a run finds the vault open.
    function togglePause(uint256 dice) external {
        vm.startPrank(VAULT.owner());
        if (VAULT.paused()) VAULT.unpause();
        else if (dice % 4 == 0) VAULT.pause();
        vm.stopPrank();
    }
}

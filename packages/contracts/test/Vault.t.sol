// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";
import {Pausable} from "@openzeppelin/contracts/utils/Pausable.sol";
import {IVault} from "../src/IVault.sol";
import {VaultFixture} from "./utils/VaultFixture.sol";
import {vm} from "./utils/Vm.sol";

/// @notice Each rule, on both sides of its boundary.
contract VaultTest is VaultFixture {
    function test_deposit() public {
        uint256 shares = deposit(ALICE, 1000e6);
        vm.snapshotGasLastCall("Vault", "deposit");
        vm.assertEq(shares, 997e9);
        vm.assertEq(vault.balanceOf(ALICE), 997e9);
        vm.assertEq(vault.totalAssets(), 997e6);
        vm.assertEq(asset.balanceOf(TREASURY), 3e6);
    }

    function test_redeem() public {
        uint256 shares = deposit(ALICE, 1000e6);
        skip(1 days);
        uint256 assets = redeem(ALICE, shares);
        vm.snapshotGasLastCall("Vault", "redeem");
        vm.assertEq(assets, 997e6);
        vm.assertEq(asset.balanceOf(ALICE), FUNDS - 3e6);
    }

    function test_mintThenWithdraw() public {
        vm.startPrank(ALICE);
        vm.assertEq(vault.mint(997e9, ALICE), 1000e6);
        skip(1 days);
        vm.assertEq(vault.withdraw(997e6, ALICE, ALICE), 997e9);
    }

    function test_feeRoundsUp() public {
        deposit(ALICE, MIN + 1);
        vm.assertEq(asset.balanceOf(TREASURY), 30_001);
    }

    function test_depositExactlyTheMinimum() public {
        vm.assertEq(deposit(ALICE, MIN), 9.97e9);
    }

    function test_depositExactlyTheRoom() public {
        feed.setPrice(3e8);
        vm.assertEq(vault.maxDeposit(ALICE), 333_333_333_333);
        deposit(ALICE, 333_333_333_333);
    }

    function test_oldestAndLowestPriceIsAccepted() public {
        feed.setUpdatedAt(START - 1 hours);
        feed.setPrice(1);
        vm.assertEq(vault.maxDeposit(ALICE), ROOM * 1e8);
        deposit(ALICE, MIN);
    }

    function test_limitsEndAtTheMinimum() public {
        deposit(ALICE, 1000e6);
        donate(ROOM - MIN - 997e6);
        vm.assertEq(vault.maxDeposit(BOB), MIN);
        vm.assertEq(vault.maxMint(BOB), vault.previewDeposit(MIN));
        donate(1);
        assertClosedToDeposits();
    }

    function test_maxMintIsZeroWhenWholeSharesCostTooLittle() public {
        feed.setPrice(2e10); // the cap is 5,000 tokens
        donate(5000e6 - MIN); // a share costs 4.99 tokens, so only one fits
        vm.assertEq(vault.maxDeposit(ALICE), MIN);
        vm.assertEq(vault.maxMint(ALICE), 0);
    }

    function test_redeemNeedsNoPrice() public {
        uint256 shares = deposit(ALICE, MIN);
        skip(1 days);
        vm.etch(address(feed), "");
        vm.assertEq(redeem(ALICE, shares), 9.97e6);
    }

    function test_depositForAConsentingReceiver() public {
        vm.prank(BOB);
        vault.approve(ALICE, 1);
        vm.prank(ALICE);
        vault.deposit(MIN, BOB);
        vm.assertEq(vault.unlockAt(BOB), START + 1 days);
        vm.assertEq(vault.unlockAt(ALICE), 0);
    }

    function test_unpause() public {
        vault.pause();
        vault.unpause();
        vm.assertEq(vault.maxDeposit(ALICE), ROOM);
    }

    function test_stateOf() public {
        deposit(ALICE, 1000e6);
        deposit(BOB, 2000e6);
        feed.setUpdatedAt(START - 5);
        vault.pause();
        IVault.State memory expected = IVault.State({
            timestamp: START,
            paused: true,
            totalAssets: 2991e6,
            totalShares: 2991e9,
            minDeposit: MIN,
            feeBps: 30,
            cap: 1_000_000e8,
            assetUnit: 1e6,
            price: 1e8,
            priceUpdatedAt: START - 5,
            maxPriceAge: 1 hours,
            assetBalance: FUNDS - 1000e6,
            allowance: type(uint256).max,
            shareBalance: 997e9,
            unlockAt: START + 1 days
        });
        vm.assertEq(abi.encode(vault.stateOf(ALICE)), abi.encode(expected));
    }

    function testRevert_belowMinimum() public {
        vm.expectRevert(abi.encodeWithSelector(IVault.BelowMinimum.selector, MIN - 1, MIN));
        deposit(ALICE, MIN - 1);
        vm.expectRevert(abi.encodeWithSelector(IVault.BelowMinimum.selector, 2, MIN));
        vault.mint(1, address(this));
    }

    function testRevert_capExceeded() public {
        donate(1);
        vm.expectRevert(abi.encodeWithSelector(IVault.CapExceeded.selector, ROOM, ROOM - 1));
        deposit(ALICE, ROOM);
    }

    function testRevert_priceRoseAboveTheCap() public {
        deposit(ALICE, ROOM);
        feed.setPrice(2e8);
        assertClosedToDeposits();
        vm.expectRevert(abi.encodeWithSelector(IVault.CapExceeded.selector, MIN, 0));
        deposit(ALICE, MIN);
    }

    function testRevert_invalidPrice() public {
        for (int256 price = -1; price <= 0; price++) {
            feed.setPrice(price);
            assertClosedToDeposits();
            vm.expectRevert(abi.encodeWithSelector(IVault.InvalidPrice.selector, price));
            deposit(ALICE, MIN);
        }
    }

    function testRevert_stalePrice() public {
        feed.setUpdatedAt(START - 1 hours - 1);
        assertClosedToDeposits();
        vm.expectRevert(abi.encodeWithSelector(IVault.StalePrice.selector, START - 1 hours - 1));
        deposit(ALICE, MIN);
    }

    function testRevert_zeroShares() public {
        donate(ROOM - MIN);
        assertClosedToDeposits();
        vm.expectRevert(IVault.ZeroShares.selector);
        deposit(ALICE, MIN);
    }

    function testRevert_zeroAssets() public {
        deposit(ALICE, MIN);
        skip(1 days);
        vm.assertEq(redeem(ALICE, 1000), 1);
        vm.expectRevert(IVault.ZeroAssets.selector);
        redeem(ALICE, 999);
    }

    function testRevert_moreSharesThanHeld() public {
        vm.expectRevert(abi.encodeWithSelector(ERC4626.ERC4626ExceededMaxRedeem.selector, ALICE, 1, 0));
        redeem(ALICE, 1);
    }

    function testRevert_coolingDown() public {
        uint256 shares = deposit(ALICE, MIN);
        skip(1 days - 1);
        bytes memory coolingDown = abi.encodeWithSelector(IVault.CoolingDown.selector, START + 1 days);
        assertCannotLeave(shares, coolingDown);
        vm.expectRevert(coolingDown);
        vm.prank(ALICE);
        vault.transfer(BOB, shares); // forge-lint: disable-line(erc20-unchecked-transfer)
    }

    function testRevert_receiverDidNotConsent() public {
        vm.expectRevert(abi.encodeWithSelector(IVault.ReceiverDidNotConsent.selector, BOB));
        vm.prank(ALICE);
        vault.deposit(MIN, BOB);
    }

    function testRevert_paused() public {
        uint256 shares = deposit(ALICE, MIN);
        skip(1 days);
        vault.pause();
        assertClosedToDeposits();
        assertCannotLeave(shares, abi.encodeWithSelector(Pausable.EnforcedPause.selector));
        vm.expectRevert(Pausable.EnforcedPause.selector);
        deposit(ALICE, MIN);
    }

    function testRevert_onlyTheOwnerPauses() public {
        bytes memory refused = abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, ALICE);
        vm.startPrank(ALICE);
        vm.expectRevert(refused);
        vault.pause();
        vm.expectRevert(refused);
        vault.unpause();
    }

    function assertClosedToDeposits() private view {
        vm.assertEq(vault.maxDeposit(ALICE), 0);
        vm.assertEq(vault.maxMint(ALICE), 0);
    }

    function assertCannotLeave(uint256 shares, bytes memory revertData) private {
        vm.assertEq(vault.maxRedeem(ALICE), 0);
        vm.assertEq(vault.maxWithdraw(ALICE), 0);
        vm.expectRevert(revertData);
        redeem(ALICE, shares);
        vm.expectRevert(revertData);
        vm.prank(ALICE);
        vault.withdraw(1, ALICE, ALICE);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {FeeMath} from "../src/FeeMath.sol";
import {VaultFixture} from "./utils/VaultFixture.sol";
import {vm} from "./utils/Vm.sol";

/// @notice ERC-4626's rounding and round-trip properties, at any share price.
contract VaultPropertiesTest is VaultFixture {
    modifier atAnySharePrice(uint256 held, uint256 gain) {
        deposit(BOB, bound(held, MIN, ROOM / 4));
        donate(bound(gain, 0, ROOM / 4));
        _;
    }

    function testFuzz_depositThenRedeemGainsNothing(uint256 held, uint256 gain, uint256 assets)
        public
        atAnySharePrice(held, gain)
    {
        assets = bound(assets, MIN, vault.maxDeposit(ALICE));
        uint256 previewed = vault.previewDeposit(assets);
        vm.assertEq(deposit(ALICE, assets), previewed);
        skip(1 days);
        vm.assertLe(redeem(ALICE, previewed), assets - FeeMath.feeUp(assets, 30));
    }

    function testFuzz_mintThenWithdrawGainsNothing(uint256 held, uint256 gain, uint256 shares)
        public
        atAnySharePrice(held, gain)
    {
        shares = bound(shares, vault.previewDeposit(MIN) + 1, vault.maxMint(ALICE));
        uint256 previewed = vault.previewMint(shares);
        vm.startPrank(ALICE);
        vm.assertEq(vault.mint(shares, ALICE), previewed);
        skip(1 days);
        uint256 assets = vault.maxWithdraw(ALICE);
        vm.assertLe(vault.withdraw(assets, ALICE, ALICE), shares);
        vm.assertLe(assets, previewed - FeeMath.feeUp(previewed, 30));
    }

    function testFuzz_previewsRoundTowardsTheVault(uint256 held, uint256 gain, uint96 amount)
        public
        atAnySharePrice(held, gain)
    {
        vm.assertLe(vault.previewMint(vault.previewDeposit(amount)), amount);
        vm.assertGe(vault.previewDeposit(vault.previewMint(amount)), amount);
        vm.assertLe(vault.previewWithdraw(vault.previewRedeem(amount)), amount);
        vm.assertGe(vault.previewRedeem(vault.previewWithdraw(amount)), amount);
    }

    function testFuzz_grossUpIsTheLeastThatCoversTheFee(uint128 amount, uint256 feeBps) public pure {
        uint256 net = uint256(amount) + 1;
        feeBps = bound(feeBps, 0, 9999);
        uint256 gross = FeeMath.grossUp(net, feeBps);
        vm.assertEq(gross - FeeMath.feeUp(gross, feeBps), net);
        vm.assertLt(gross - 1 - FeeMath.feeUp(gross - 1, feeBps), net);
    }
}

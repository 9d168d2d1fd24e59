// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {VaultFixture} from "../utils/VaultFixture.sol";
import {vm} from "../utils/Vm.sol";
import {Handler} from "./Handler.sol";

contract VaultInvariantsTest is VaultFixture {
    Handler private handler;

    function setUp() public override {
        super.setUp();
        handler = new Handler(vault, ALICE, BOB);
    }

    /// @dev forge calls this to learn which contracts to fuzz.
    function targetContracts() public view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function invariant_assetsAreConserved() public view {
        uint256 fees = asset.balanceOf(TREASURY);
        vm.assertEq(vault.totalAssets() + fees + handler.ghostPaidOut(), handler.ghostPaidIn());
    }

    function invariant_everyShareIsBacked() public view {
        vm.assertEq(vault.totalSupply(), handler.ghostShares());
        uint256 owed = vault.previewRedeem(vault.balanceOf(ALICE)) + vault.previewRedeem(vault.balanceOf(BOB));
        vm.assertLe(owed, vault.totalAssets());
    }

    function invariant_sharePriceNeverFalls() public view {
        vm.assertTrue(!handler.ghostSharePriceFell());
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {IPriceFeed} from "../../src/IPriceFeed.sol";
import {IVault} from "../../src/IVault.sol";
import {Vault} from "../../src/Vault.sol";
import {MockAsset} from "../mocks/MockAsset.sol";
import {Test} from "../utils/Test.sol";
import {vm} from "../utils/Vm.sol";

/// @notice The vault as it is deployed, with other people's money in it.
contract VaultForkTest is Test {
    address private constant ALICE = address(0xA11CE);

    // From `addresses` in the chain's table.
    Vault private immutable VAULT = Vault(vm.envAddress("FORK_LOCAL_VAULT"));
    MockAsset private immutable ASSET = MockAsset(vm.envAddress("FORK_LOCAL_ASSET"));
    IPriceFeed private immutable ORACLE = IPriceFeed(vm.envAddress("FORK_LOCAL_ORACLE"));
    address private immutable WHALE = vm.envAddress("FORK_LOCAL_WHALE");

    function setUp() public {
        vm.createSelectFork("local"); // the chain's name is an alias, and no block means the pin
    }

    function testFork_DepositGetsItsPreviewAndDilutesNobody() public {
        uint256 whaleWorth = VAULT.previewRedeem(VAULT.balanceOf(WHALE));
        uint256 previewed = VAULT.previewDeposit(5_000e6);

        ASSET.mint(ALICE, 5_000e6);
        vm.startPrank(ALICE);
        ASSET.approve(address(VAULT), 5_000e6);
        vm.assertEq(VAULT.deposit(5_000e6, ALICE), previewed);

        vm.assertGe(VAULT.previewRedeem(VAULT.balanceOf(WHALE)), whaleWorth);
    }

    function testFork_WhaleLeavesWithItsYieldAfterTheCooldown() public {
        uint256 shares = VAULT.balanceOf(WHALE);
        vm.startPrank(WHALE);
        vm.expectRevert(abi.encodeWithSelector(IVault.CoolingDown.selector, VAULT.unlockAt(WHALE)));
        VAULT.redeem(shares, WHALE, WHALE);

        skip(VAULT.COOLDOWN());
        VAULT.redeem(shares, WHALE, WHALE);
        // It paid in 250,000, of which 750 were the fee.
        vm.assertLt(249_250e6, ASSET.balanceOf(WHALE));
    }

    function testFork_SharesWereCheaperBeforeTheYield() public {
        uint256 worthAtPin = VAULT.convertToAssets(1e9);
        vm.createSelectFork(vm.envString("LOCAL_RPC_URL"), 12);
        vm.assertLt(VAULT.convertToAssets(1e9), worthAtPin);
    }

    /// @dev Without the oracle's shim, `maxDeposit` would meet an invalid opcode.
    function testFork_NewVaultValuesItsCapThroughTheOracle() public {
        Vault next = new Vault(ASSET, ORACLE, address(this), address(0xFEE), 10e6, 1_000_000e8);
        vm.assertEq(next.maxDeposit(ALICE), 1_000_200_040_008); // a million dollars at 0.9998
    }
}

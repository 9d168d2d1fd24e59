// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {IERC4626} from "@openzeppelin/contracts/interfaces/IERC4626.sol";

/// @title An ERC-4626 vault with a minimum deposit, a cap, an entry fee, a cooldown and a pause.
/// @notice Every rounding favours the vault. The asset must neither rebase nor charge for transfers.
/// @dev Leaving never reads the price feed, so a broken feed cannot trap funds. While the feed itself
/// reverts, so do deposits, `maxDeposit`, `maxMint` and `stateOf`.
interface IVault is IERC4626 {
    /// @notice All that decides one account's deposit or redemption, read in one block.
    struct State {
        uint256 timestamp;
        bool paused;
        uint256 totalAssets;
        uint256 totalShares;
        uint256 minDeposit;
        uint256 feeBps;
        uint256 cap;
        uint256 assetUnit;
        int256 price;
        uint256 priceUpdatedAt;
        uint256 maxPriceAge;
        uint256 assetBalance;
        uint256 allowance;
        uint256 shareBalance;
        uint256 unlockAt;
    }

    /// @notice The deposit, fee included, is less than the minimum.
    error BelowMinimum(uint256 assets, uint256 minimum);
    /// @notice The feed's price is zero or negative.
    error InvalidPrice(int256 price);
    /// @notice The feed's price is more than `MAX_PRICE_AGE` old.
    error StalePrice(uint256 updatedAt);
    /// @notice The deposit, fee included, is more than the room left under the cap.
    error CapExceeded(uint256 assets, uint256 room);
    /// @notice The deposit would mint no share.
    error ZeroShares();
    /// @notice The redemption would pay nothing.
    error ZeroAssets();
    /// @notice The shares can be neither redeemed nor transferred before `unlockAt`.
    error CoolingDown(uint256 unlockAt);
    /// @notice A deposit restarts the receiver's cooldown, so only the receiver may make it, or a
    /// caller to whom the receiver has given an allowance of shares.
    error ReceiverDidNotConsent(address receiver);

    /// @notice Stops deposits and redemptions. Only the owner may.
    function pause() external;

    /// @notice Resumes deposits and redemptions. Only the owner may.
    function unpause() external;

    /// @notice The first second in which `account` may redeem or transfer its shares.
    function unlockAt(address account) external view returns (uint256);

    /// @notice What an SDK needs to preview `account`'s next deposit or redemption.
    function stateOf(address account) external view returns (State memory);
}

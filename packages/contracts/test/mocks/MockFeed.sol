// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {IPriceFeed} from "../../src/IPriceFeed.sol";

/// @notice An eight-decimals feed that anyone can set. It starts at one dollar, and is always fresh
/// until `setUpdatedAt` stops its clock, so that a test can move time without tending it.
contract MockFeed is IPriceFeed {
    int256 private price = 1e8;
    uint256 private updatedAt;

    function setPrice(int256 newPrice) external {
        price = newPrice;
    }

    /// @param timestamp Zero makes the feed follow the chain's clock again.
    function setUpdatedAt(uint256 timestamp) external {
        updatedAt = timestamp;
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        uint256 time = updatedAt == 0 ? block.timestamp : updatedAt;
        return (1, price, time, time, 1);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

/// @notice The part of a Chainlink-style aggregator that the vault reads.
interface IPriceFeed {
    /// @dev `answer` is the price of one whole token.
    function latestRoundData()
        external
        view
        returns (uint80 roundId, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredInRound);
}

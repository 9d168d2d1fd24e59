// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {IPriceFeed} from "../src/IPriceFeed.sol";

/// @notice Plays an oracle that is built into a chain's nodes: the node answers an `eth_call` to it, while a
/// contract on a fork meets an invalid opcode, as it does at a real precompile. shims.py stands in for it.
contract OriginOracle is IPriceFeed {
    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        if (msg.sender != address(0)) {
            assembly {
                invalid()
            }
        }
        return (1, 99_980_000, block.timestamp, block.timestamp, 1);
    }
}

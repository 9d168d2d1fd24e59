// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

/// @notice A fee in basis points, taken out of a gross amount.
library FeeMath {
    uint256 internal constant BPS = 10_000;

    /// @notice The fee on `gross`, rounded up.
    function feeUp(uint256 gross, uint256 feeBps) internal pure returns (uint256) {
        return Math.mulDiv(gross, feeBps, BPS, Math.Rounding.Ceil);
    }

    /// @notice The least amount that leaves `net` after its fee.
    function grossUp(uint256 net, uint256 feeBps) internal pure returns (uint256) {
        return Math.mulDiv(net, BPS, BPS - feeBps, Math.Rounding.Ceil);
    }
}

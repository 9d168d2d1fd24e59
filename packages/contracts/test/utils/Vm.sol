// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

/// @notice The cheatcodes that this project uses. To use another, add its signature here.
interface Vm {
    function assertEq(bytes calldata left, bytes calldata right) external pure;
    function assertEq(uint256 left, uint256 right) external pure;
    function assertGe(uint256 left, uint256 right) external pure;
    function assertLe(uint256 left, uint256 right) external pure;
    function assertLt(uint256 left, uint256 right) external pure;
    function assertTrue(bool condition) external pure;
    function createSelectFork(string calldata urlOrAlias) external returns (uint256 forkId);
    function createSelectFork(string calldata urlOrAlias, uint256 blockNumber)
        external
        returns (uint256 forkId);
    function envAddress(string calldata name) external view returns (address);
    function envString(string calldata name) external view returns (string memory);
    function etch(address target, bytes calldata code) external;
    function expectRevert(bytes calldata revertData) external;
    function expectRevert(bytes4 selector) external;
    function getBlockTimestamp() external view returns (uint256);
    function prank(address sender) external;
    function readCallers() external view returns (uint8 mode, address sender, address origin);
    function snapshotGasLastCall(string calldata group, string calldata name) external returns (uint256);
    function startBroadcast() external;
    function startBroadcast(address sender) external;
    function startPrank(address sender) external;
    function stopBroadcast() external;
    function stopPrank() external;
    function warp(uint256 timestamp) external;
}

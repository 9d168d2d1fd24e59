// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IERC4626} from "@openzeppelin/contracts/interfaces/IERC4626.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";
import {IERC20Metadata} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Metadata.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Pausable} from "@openzeppelin/contracts/utils/Pausable.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {FeeMath} from "./FeeMath.sol";
import {IPriceFeed} from "./IPriceFeed.sol";
import {IVault} from "./IVault.sol";

/// @notice An example to test, not audited code. `IVault` documents the rules.
contract Vault is IVault, ERC4626, Ownable, Pausable {
    uint256 public constant FEE_BPS = 30;
    uint256 public constant COOLDOWN = 1 days;
    uint256 public constant MAX_PRICE_AGE = 1 hours;

    IPriceFeed public immutable FEED;
    /// @notice Receives the entry fees.
    address public immutable TREASURY;
    /// @notice In the asset's smallest unit, fee included.
    uint256 public immutable MIN_DEPOSIT;
    /// @notice The most that deposits may make the vault worth, in the feed's currency and decimals.
    uint256 public immutable CAP;
    uint256 private immutable ASSET_UNIT;

    /// @inheritdoc IVault
    mapping(address account => uint256) public unlockAt;

    constructor(
        IERC20Metadata token,
        IPriceFeed feed,
        address admin,
        address treasury,
        uint256 minDeposit,
        uint256 cap
    ) ERC20("Example Vault", "xVLT") ERC4626(token) Ownable(admin) {
        FEED = feed;
        TREASURY = treasury;
        MIN_DEPOSIT = minDeposit;
        CAP = cap;
        ASSET_UNIT = 10 ** token.decimals();
    }

    /// @inheritdoc IVault
    function pause() external onlyOwner {
        _pause();
    }

    /// @inheritdoc IVault
    function unpause() external onlyOwner {
        _unpause();
    }

    // The four entry points check the rules first: OpenZeppelin's "exceeded max" would hide which refused.

    function deposit(uint256 assets, address receiver)
        public
        override(ERC4626, IERC4626)
        returns (uint256 shares)
    {
        _requireMayEnter(assets);
        shares = previewDeposit(assets);
        _deposit(msg.sender, receiver, assets, shares);
    }

    function mint(uint256 shares, address receiver)
        public
        override(ERC4626, IERC4626)
        returns (uint256 assets)
    {
        assets = previewMint(shares);
        _requireMayEnter(assets);
        _deposit(msg.sender, receiver, assets, shares);
    }

    function redeem(uint256 shares, address receiver, address holder)
        public
        override(ERC4626, IERC4626)
        returns (uint256)
    {
        _requireMayLeave(holder);
        return super.redeem(shares, receiver, holder);
    }

    function withdraw(uint256 assets, address receiver, address holder)
        public
        override(ERC4626, IERC4626)
        returns (uint256)
    {
        _requireMayLeave(holder);
        return super.withdraw(assets, receiver, holder);
    }

    function previewDeposit(uint256 assets) public view override(ERC4626, IERC4626) returns (uint256) {
        return super.previewDeposit(assets - FeeMath.feeUp(assets, FEE_BPS));
    }

    function previewMint(uint256 shares) public view override(ERC4626, IERC4626) returns (uint256) {
        return FeeMath.grossUp(super.previewMint(shares), FEE_BPS);
    }

    function maxDeposit(address) public view override(ERC4626, IERC4626) returns (uint256) {
        (int256 price, uint256 updatedAt) = _readFeed();
        if (paused() || price <= 0 || _isStale(updatedAt)) return 0;
        uint256 room = _roomDown(price);
        return room < MIN_DEPOSIT || previewDeposit(room) == 0 ? 0 : room;
    }

    function maxMint(address receiver) public view override(ERC4626, IERC4626) returns (uint256) {
        uint256 shares = previewDeposit(maxDeposit(receiver));
        return previewMint(shares) < MIN_DEPOSIT ? 0 : shares;
    }

    /// @dev OpenZeppelin derives `maxWithdraw` from this.
    function maxRedeem(address holder) public view override(ERC4626, IERC4626) returns (uint256) {
        return paused() || _isCoolingDown(holder) ? 0 : balanceOf(holder);
    }

    /// @inheritdoc IVault
    function stateOf(address account) external view returns (State memory state) {
        state.timestamp = block.timestamp;
        state.paused = paused();
        state.totalAssets = totalAssets();
        state.totalShares = totalSupply();
        state.minDeposit = MIN_DEPOSIT;
        state.feeBps = FEE_BPS;
        state.cap = CAP;
        state.assetUnit = ASSET_UNIT;
        (state.price, state.priceUpdatedAt) = _readFeed();
        state.maxPriceAge = MAX_PRICE_AGE;
        state.assetBalance = IERC20Metadata(asset()).balanceOf(account);
        state.allowance = IERC20Metadata(asset()).allowance(account, address(this));
        state.shareBalance = balanceOf(account);
        state.unlockAt = unlockAt[account];
    }

    function _deposit(address caller, address receiver, uint256 assets, uint256 shares) internal override {
        if (shares == 0) revert ZeroShares();
        if (caller != receiver && allowance(receiver, caller) == 0) revert ReceiverDidNotConsent(receiver);
        unlockAt[receiver] = block.timestamp + COOLDOWN;
        super._deposit(caller, receiver, assets, shares);
        SafeERC20.safeTransfer(IERC20Metadata(asset()), TREASURY, FeeMath.feeUp(assets, FEE_BPS));
    }

    function _withdraw(address caller, address receiver, address holder, uint256 assets, uint256 shares)
        internal
        override
    {
        if (assets == 0) revert ZeroAssets();
        super._withdraw(caller, receiver, holder, assets, shares);
    }

    /// @dev Without this, a transfer to a second account would dodge the cooldown.
    function _update(address from, address to, uint256 shares) internal override {
        _requireCooledDown(from);
        super._update(from, to, shares);
    }

    /// @dev A thousand virtual shares make inflating the share price by a donation a losing trade.
    function _decimalsOffset() internal pure override returns (uint8) {
        return 3;
    }

    function _requireMayEnter(uint256 assets) private view whenNotPaused {
        if (assets < MIN_DEPOSIT) revert BelowMinimum(assets, MIN_DEPOSIT);
        (int256 price, uint256 updatedAt) = _readFeed();
        if (price <= 0) revert InvalidPrice(price);
        if (_isStale(updatedAt)) revert StalePrice(updatedAt);
        uint256 room = _roomDown(price);
        if (assets > room) revert CapExceeded(assets, room);
    }

    function _requireMayLeave(address holder) private view whenNotPaused {
        _requireCooledDown(holder);
    }

    function _requireCooledDown(address holder) private view {
        if (_isCoolingDown(holder)) revert CoolingDown(unlockAt[holder]);
    }

    /// @dev The assets that still fit under the cap at `price`.
    function _roomDown(int256 price) private view returns (uint256) {
        return Math.saturatingSub(Math.mulDiv(CAP, ASSET_UNIT, SafeCast.toUint256(price)), totalAssets());
    }

    function _readFeed() private view returns (int256 price, uint256 updatedAt) {
        (, price,, updatedAt,) = FEED.latestRoundData();
    }

    function _isStale(uint256 updatedAt) private view returns (bool) {
        return Math.saturatingSub(block.timestamp, updatedAt) > MAX_PRICE_AGE;
    }

    function _isCoolingDown(address holder) private view returns (bool) {
        return block.timestamp < unlockAt[holder];
    }
}

/** What the vault will do with a deposit or a redemption, worked out with no chain. */

/** The vault's rules and one account's position, in one block. Amounts are in their smallest unit. */
export interface VaultState {
  /** The time to judge at. Replace it to preview a later block. */
  readonly timestamp: bigint;
  readonly paused: boolean;
  readonly totalAssets: bigint;
  readonly totalShares: bigint;
  readonly minDeposit: bigint;
  readonly feeBps: bigint;
  /** In the price's currency and decimals. */
  readonly cap: bigint;
  /** One whole token, which is what `price` prices. */
  readonly assetUnit: bigint;
  readonly price: bigint;
  readonly priceUpdatedAt: bigint;
  readonly maxPriceAge: bigint;
  readonly assetBalance: bigint;
  /** The assets that the account lets the vault take. */
  readonly allowance: bigint;
  readonly shareBalance: bigint;
  readonly unlockAt: bigint;
}

export type Reason =
  | "PAUSED"
  | "BELOW_MINIMUM"
  | "INVALID_PRICE"
  | "STALE_PRICE"
  | "CAP_EXCEEDED"
  | "ZERO_SHARES"
  | "INSUFFICIENT_ALLOWANCE"
  | "INSUFFICIENT_BALANCE"
  | "COOLING_DOWN"
  | "INSUFFICIENT_SHARES"
  | "ZERO_ASSETS";

export interface Preview {
  readonly viable: boolean;
  /** Every rule that refuses, in the vault's order: the first is the one that it reverts with. */
  readonly reasons: readonly Reason[];
  /** Paid in, fee included, or paid out. */
  readonly assets: bigint;
  /** Minted or burned. */
  readonly shares: bigint;
  readonly fee: bigint;
}

const BPS = 10_000n;
const VIRTUAL_ASSETS = 1n;
const VIRTUAL_SHARES = 1_000n;

/** Previews the account's deposit of `assets` for itself. */
export function previewDeposit(state: VaultState, assets: bigint): Preview {
  requireUint256(assets);
  const fee = feeUp(state, assets);
  const shares = toSharesDown(state, assets - fee);
  const reasons = refusals([
    ["PAUSED", state.paused],
    ["BELOW_MINIMUM", assets < state.minDeposit],
    ["INVALID_PRICE", state.price <= 0n],
    ["STALE_PRICE", state.timestamp - state.priceUpdatedAt > state.maxPriceAge],
    ["CAP_EXCEEDED", exceedsCap(state, assets)],
    ["ZERO_SHARES", shares === 0n],
    ["INSUFFICIENT_ALLOWANCE", assets > state.allowance],
    ["INSUFFICIENT_BALANCE", assets > state.assetBalance],
  ]);
  return { viable: reasons.length === 0, reasons, assets, shares, fee };
}

/** Previews the account's redemption of its own `shares`. */
export function previewRedeem(state: VaultState, shares: bigint): Preview {
  requireUint256(shares);
  const assets = toAssetsDown(state, shares);
  const reasons = refusals([
    ["PAUSED", state.paused],
    ["COOLING_DOWN", state.timestamp < state.unlockAt],
    ["INSUFFICIENT_SHARES", shares > state.shareBalance],
    ["ZERO_ASSETS", assets === 0n],
  ]);
  return { viable: reasons.length === 0, reasons, assets, shares, fee: 0n };
}

function requireUint256(amount: bigint): void {
  if (BigInt.asUintN(256, amount) !== amount) {
    throw new RangeError(`An amount must be from 0 to 2**256 - 1, not ${amount}.`);
  }
}

function refusals(rules: [reason: Reason, refuses: boolean][]): Reason[] {
  return rules.filter(([, refuses]) => refuses).map(([reason]) => reason);
}

/** Multiplies where the vault divides, so that a price of zero needs no special case. */
function exceedsCap(state: VaultState, assets: bigint): boolean {
  return (state.totalAssets + assets) * state.price > state.cap * state.assetUnit;
}

function feeUp(state: VaultState, assets: bigint): bigint {
  return (assets * state.feeBps + BPS - 1n) / BPS;
}

function toSharesDown(state: VaultState, assets: bigint): bigint {
  return (assets * (state.totalShares + VIRTUAL_SHARES)) / (state.totalAssets + VIRTUAL_ASSETS);
}

function toAssetsDown(state: VaultState, shares: bigint): bigint {
  return (shares * (state.totalAssets + VIRTUAL_ASSETS)) / (state.totalShares + VIRTUAL_SHARES);
}

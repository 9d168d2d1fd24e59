import type { Reason } from "./preview.js";

const REASONS = new Map<string, Reason>([
  ["EnforcedPause", "PAUSED"],
  ["BelowMinimum", "BELOW_MINIMUM"],
  ["InvalidPrice", "INVALID_PRICE"],
  ["StalePrice", "STALE_PRICE"],
  ["CapExceeded", "CAP_EXCEEDED"],
  ["ZeroShares", "ZERO_SHARES"],
  ["ERC20InsufficientAllowance", "INSUFFICIENT_ALLOWANCE"],
  ["ERC20InsufficientBalance", "INSUFFICIENT_BALANCE"],
  ["CoolingDown", "COOLING_DOWN"],
  ["ERC4626ExceededMaxRedeem", "INSUFFICIENT_SHARES"],
  ["ZeroAssets", "ZERO_ASSETS"],
]);

/** The vault refused, under the reason that a preview gives. Nothing was sent. */
export class VaultError extends Error {
  override readonly name = "VaultError";
  readonly reason: Reason;
  /** The arguments of the contract's error. */
  readonly values: readonly unknown[];

  constructor(reason: Reason, values: readonly unknown[], options?: ErrorOptions) {
    super(`The vault refused: ${reason}(${values.join(", ")})`, options);
    this.reason = reason;
    this.values = values;
  }
}

/** The transaction passed its simulation, and was mined without doing what it was sent for. */
export class TransactionFailedError extends Error {
  override readonly name = "TransactionFailedError";
  readonly hash: `0x${string}`;

  constructor(hash: `0x${string}`) {
    super(`Transaction ${hash} was mined and had no effect. Read the state and preview again.`);
    this.hash = hash;
  }
}

interface DecodedRevert {
  data?: { errorName?: string; args?: readonly unknown[] };
}

/**
 * Finds the vault's refusal among the causes of a viem error; any other failure gives `undefined`.
 * It goes by shape, because `instanceof` fails where both viem's ESM and CommonJS builds are loaded.
 */
export function toVaultError(error: unknown): VaultError | undefined {
  for (let link = error; link instanceof Error; link = link.cause) {
    const { errorName = "", args = [] } = (link as DecodedRevert).data ?? {};
    const reason = REASONS.get(errorName);
    if (reason) return new VaultError(reason, args, { cause: error });
  }
  return undefined;
}

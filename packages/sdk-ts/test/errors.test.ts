import { expect, test } from "vitest";
import { vaultAbi } from "../src/abi/Vault.js";
import { TransactionFailedError, toVaultError } from "../src/errors.js";

/** viem puts the decoded revert on a cause of the error that it throws. */
function revert(errorName: string, args?: unknown[]): Error {
  return new Error("call failed", {
    cause: Object.assign(new Error("reverted"), { data: { errorName, args } }),
  });
}

test.each([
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
])("the contract's %s is %s", (name, reason) => {
  expect(vaultAbi).toContainEqual(expect.objectContaining({ type: "error", name }));
  expect(toVaultError(revert(name))).toMatchObject({ reason, values: [] });
});

test("a refusal keeps its values and its cause", () => {
  const cause = revert("BelowMinimum", [9n, 10n]);
  const message = "The vault refused: BELOW_MINIMUM(9, 10)";
  expect(toVaultError(cause)).toMatchObject({ message, values: [9n, 10n], cause });
});

test("other failures are not refusals", () => {
  for (const error of [revert("Panic"), new Error("connection refused"), undefined]) {
    expect(toVaultError(error)).toBeUndefined();
  }
});

test("a failed transaction names its hash", () => {
  expect(new TransactionFailedError("0xab")).toMatchObject({
    hash: "0xab",
    message: expect.stringContaining("0xab"),
  });
});

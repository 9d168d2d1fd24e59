import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { previewDeposit, previewRedeem, type Reason, type VaultState } from "../src/preview.js";

fc.configureGlobal({ seed: Number(process.env.GATEWRIGHT_SEED ?? 1) });

const AMOUNT = 10_000_000n;

/** Depositing or redeeming `AMOUNT` here is exactly on the edge of every rule. */
const EDGE: VaultState = {
  timestamp: 100_000n,
  paused: false,
  totalAssets: 90_000_000n,
  totalShares: 60_000_000_000n,
  minDeposit: AMOUNT,
  feeBps: 30n,
  cap: 200n * 10n ** 8n,
  assetUnit: 10n ** 6n,
  price: 2n * 10n ** 8n,
  priceUpdatedAt: 96_400n,
  maxPriceAge: 3_600n,
  assetBalance: AMOUNT,
  allowance: AMOUNT,
  shareBalance: AMOUNT,
  unlockAt: 100_000n,
};

describe("previewDeposit", () => {
  test("is viable on the edge of every rule", () => {
    const amounts = { assets: AMOUNT, shares: 6_646_666_703n, fee: 30_000n };
    expect(previewDeposit(EDGE, AMOUNT)).toEqual({ viable: true, reasons: [], ...amounts });
  });

  test.each<[Reason, Partial<VaultState>]>([
    ["PAUSED", { paused: true }],
    ["BELOW_MINIMUM", { minDeposit: AMOUNT + 1n }],
    ["INVALID_PRICE", { price: 0n }],
    ["STALE_PRICE", { timestamp: 100_001n }],
    ["CAP_EXCEEDED", { totalAssets: 90_000_001n }],
    ["ZERO_SHARES", { totalShares: 0n, totalAssets: 9_970_000_000n, price: 1n }],
    ["INSUFFICIENT_ALLOWANCE", { allowance: AMOUNT - 1n }],
    ["INSUFFICIENT_BALANCE", { assetBalance: AMOUNT - 1n }],
  ])("gives %s one step past the edge", (reason, change) => {
    expect(previewDeposit({ ...EDGE, ...change }, AMOUNT)).toMatchObject({
      viable: false,
      reasons: [reason],
    });
  });

  test("gives every reason, in the vault's order", () => {
    const { reasons } = previewDeposit({ ...EDGE, paused: true, price: -1n }, 0n);
    expect(reasons).toEqual(["PAUSED", "BELOW_MINIMUM", "INVALID_PRICE", "ZERO_SHARES"]);
  });

  test("rounds the fee up", () => {
    expect(previewDeposit({ ...EDGE, feeBps: 1n }, 10_000n).fee).toBe(1n);
    expect(previewDeposit({ ...EDGE, feeBps: 1n }, 10_001n).fee).toBe(2n);
  });
});

describe("previewRedeem", () => {
  test("is viable on the edge of every rule, whatever the price", () => {
    const amounts = { assets: 14_999n, shares: AMOUNT, fee: 0n };
    expect(previewRedeem({ ...EDGE, price: 0n }, AMOUNT)).toEqual({ viable: true, reasons: [], ...amounts });
  });

  test.each<[Reason, Partial<VaultState>]>([
    ["PAUSED", { paused: true }],
    ["COOLING_DOWN", { timestamp: 99_999n }],
    ["INSUFFICIENT_SHARES", { shareBalance: AMOUNT - 1n }],
    ["ZERO_ASSETS", { totalAssets: 5_999n }],
  ])("gives %s one step past the edge", (reason, change) => {
    expect(previewRedeem({ ...EDGE, ...change }, AMOUNT)).toMatchObject({ viable: false, reasons: [reason] });
  });

  test("pays one unit for a thousand shares of an empty vault", () => {
    const empty = { ...EDGE, totalAssets: 0n, totalShares: 0n };
    expect([999n, 1_000n].map((shares) => previewRedeem(empty, shares).assets)).toEqual([0n, 1n]);
  });
});

test.each(Object.entries({ previewDeposit, previewRedeem }))("%s takes only a uint256", (_, preview) => {
  expect(preview(EDGE, 2n ** 256n - 1n).viable).toBe(false);
  expect(() => preview(EDGE, 2n ** 256n)).toThrow(RangeError);
  expect(() => preview(EDGE, -1n)).toThrow(RangeError);
});

test("a round trip never gains", () => {
  const amount = fc.bigInt(0n, 2n ** 96n);
  fc.assert(
    fc.property(amount, amount, amount, (totalAssets, totalShares, assets) => {
      const { shares, fee } = previewDeposit({ ...EDGE, totalAssets, totalShares }, assets);
      const after = { ...EDGE, totalAssets: totalAssets + assets - fee, totalShares: totalShares + shares };
      expect(previewRedeem(after, shares).assets).toBeLessThanOrEqual(assets - fee);
    }),
  );
});

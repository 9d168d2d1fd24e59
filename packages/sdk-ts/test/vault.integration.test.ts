/** The SDK against the deployed vault. Every test starts from a clean chain. */

import { useChain } from "gatewright";
import { createClient, custom } from "viem";
import { writeContract } from "viem/actions";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import {
  approve,
  deposit,
  previewDeposit,
  previewRedeem,
  readState,
  redeem,
  vaultAbi,
} from "../src/index.js";

const DOLLAR = 10n ** 6n;
const DAY = 86_400n;

const chain = useChain<"vault" | "asset">({ beforeAll, beforeEach, afterAll });
const client = createClient({ transport: custom(chain.provider, { retryCount: 0 }), cacheTime: 0 });
const alice = () => ({ vault: chain.deployment.vault, account: chain.accounts[1] });

test("a new vault is empty", async () => {
  expect(await readState(client, alice())).toMatchObject({
    totalAssets: 0n,
    totalShares: 0n,
    assetBalance: 0n,
  });
});

describe("with 1,000 dollars, all approved", () => {
  beforeAll(async () => {
    await chain.deal(chain.deployment.asset, alice().account, 1_000n * DOLLAR);
    await approve(client, { ...alice(), assets: 1_000n * DOLLAR });
  });

  test.for([10n * DOLLAR, 333_333_333n, 1_000n * DOLLAR])(
    "depositing %s mints the previewed shares",
    async (assets) => {
      const { shares, fee } = previewDeposit(await readState(client, alice()), assets);
      expect(await deposit(client, { ...alice(), assets })).toMatchObject({ shares });
      expect(await readState(client, alice())).toMatchObject({
        shareBalance: shares,
        totalAssets: assets - fee,
      });
    },
  );

  test.for([
    { assets: 10n * DOLLAR - 1n, reason: "BELOW_MINIMUM" },
    { assets: 1_000n * DOLLAR + 1n, reason: "INSUFFICIENT_ALLOWANCE" },
  ])("a deposit is refused with $reason, as previewed", async ({ assets, reason }) => {
    expect(previewDeposit(await readState(client, alice()), assets).reasons[0]).toBe(reason);
    await expect(deposit(client, { ...alice(), assets })).rejects.toMatchObject({ reason });
  });

  test("a paused vault takes no deposit", async () => {
    const owner = { account: chain.accounts[0], chain: null };
    await writeContract(client, { ...owner, abi: vaultAbi, address: alice().vault, functionName: "pause" });
    await expect(deposit(client, { ...alice(), assets: 100n * DOLLAR })).rejects.toMatchObject({
      reason: "PAUSED",
    });
  });

  test("shares unlock on the second that the cooldown ends", async () => {
    const { shares } = await deposit(client, { ...alice(), assets: 100n * DOLLAR });
    const unlockAt = (await chain.timestamp()) + DAY;

    await chain.setNextTimestamp(unlockAt - 1n);
    await expect(redeem(client, { ...alice(), shares })).rejects.toMatchObject({ reason: "COOLING_DOWN" });

    await chain.setNextTimestamp(unlockAt);
    expect(await redeem(client, { ...alice(), shares })).toMatchObject({ assets: 99_700_000n });
  });

  test("a redemption pays the previewed assets", async () => {
    const shares = (await deposit(client, { ...alice(), assets: 100n * DOLLAR })).shares / 3n;
    await chain.warp(DAY);
    expect(previewRedeem(await readState(client, alice()), shares).assets).toBe(33_233_333n);
    expect(await redeem(client, { ...alice(), shares })).toMatchObject({ assets: 33_233_333n });
  });
});

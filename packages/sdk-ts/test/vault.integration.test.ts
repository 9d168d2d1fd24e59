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
  TransactionFailedError,
  vaultAbi,
} from "../src/index.js";

const DOLLAR = 10n ** 6n;
const DAY = 86_400n;

const chain = useChain<"vault" | "asset">({ beforeAll, beforeEach, afterAll });
const client = createClient({ transport: custom(chain.provider, { retryCount: 0 }), cacheTime: 0 });
const alice = () => ({ vault: chain.deployment.vault, account: chain.accounts[1] });

/** A client whose wallet changes a transaction, or refuses it, after the simulation. */
function wallet(change: (transaction: object) => object) {
  const request = ({ method, params }: { method: string; params: [object] }) =>
    chain.provider.request({
      method,
      params: method === "eth_sendTransaction" ? [change(params[0])] : params,
    });
  return createClient({ transport: custom({ request }, { retryCount: 0 }), cacheTime: 0 });
}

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

  test("an account object stands for its address", async () => {
    const account = { type: "json-rpc", address: alice().account } as const;
    expect(await readState(client, { ...alice(), account })).toMatchObject({ allowance: 1_000n * DOLLAR });
  });

  test("a transaction that reverts when mined is an error", async () => {
    const short = wallet((transaction) => ({ ...transaction, gas: "0x59d8" }));
    await expect(approve(short, { ...alice(), assets: 1n })).rejects.toThrow(TransactionFailedError);
  });

  test("a deposit that the wallet cancels is an error", async () => {
    const cancels = wallet((transaction) => ({ ...transaction, to: alice().account, data: "0x" }));
    const sent = deposit(cancels, { ...alice(), assets: 100n * DOLLAR });
    await expect(sent).rejects.toThrow(TransactionFailedError);
  });

  test("the wallet's own error passes through", async () => {
    const locked = wallet(() => {
      throw new Error("the wallet is locked");
    });
    const sent = deposit(locked, { ...alice(), assets: 100n * DOLLAR });
    await expect(sent).rejects.toMatchObject({ details: "the wallet is locked" });
  });
});

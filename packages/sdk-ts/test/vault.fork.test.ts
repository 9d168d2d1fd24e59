/** The SDK against a vault that already has holders, at the pinned block. */

import { useChain } from "gatewright";
import { createClient, custom } from "viem";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { approve, deposit, previewDeposit, previewRedeem, readState, redeem } from "../src/index.js";

const DOLLAR = 10n ** 6n;
const DAY = 86_400n;

const chain = useChain<"vault" | "asset" | "whale">({ beforeAll, beforeEach, afterAll });
const client = createClient({ transport: custom(chain.provider, { retryCount: 0 }), cacheTime: 0 });

test("a newcomer pays for the yield so far", async () => {
  const newcomer = { vault: chain.deployment.vault, account: chain.accounts[1], assets: 1_000n * DOLLAR };
  await chain.deal(chain.deployment.asset, newcomer.account, newcomer.assets);
  await approve(client, newcomer);
  const { shares, fee } = previewDeposit(await readState(client, newcomer), newcomer.assets);

  expect(await deposit(client, newcomer)).toMatchObject({ shares });
  expect(shares).toBeLessThan((newcomer.assets - fee) * 1_000n);
});

describe("the whale", () => {
  const whale = () => ({ vault: chain.deployment.vault, account: chain.deployment.whale });

  beforeAll(async () => {
    await chain.fund(whale().account, 10n ** 18n);
    await chain.impersonate(whale().account);
  });

  test("is still cooling down", async () => {
    const { shareBalance: shares } = await readState(client, whale());
    await expect(redeem(client, { ...whale(), shares })).rejects.toMatchObject({ reason: "COOLING_DOWN" });
  });

  test("leaves with a gain", async () => {
    await chain.warp(DAY);
    const state = await readState(client, whale());
    const { assets } = await redeem(client, { ...whale(), shares: state.shareBalance });

    expect(assets).toBe(previewRedeem(state, state.shareBalance).assets);
    expect(assets).toBeGreaterThan(249_250n * DOLLAR); // its deposit, less the fee
  });
});

/** The operations, as the built TypeScript SDK previews and sends them. */

import { deposit, previewDeposit, previewRedeem, readState, redeem } from "@example/vault-sdk";
import { createClient, custom } from "viem";

const client = (world) =>
  createClient({ transport: custom(world.provider, { retryCount: 0 }), cacheTime: 0 });
const position = (world) => ({ vault: world.deployment.vault, account: world.accounts[1] });

/** @type {import("gatewright").Adapter} */
export const Deposit = {
  async preview(world, inputs) {
    const state = await readState(client(world), position(world));
    const { viable, reasons, assets, shares, fee } = previewDeposit(state, inputs.assets);
    return { viable, numbers: { assets, shares, fee }, reason: reasons.join(", ") };
  },
  execute: (world, { assets }) => deposit(client(world), { ...position(world), assets }),
};

/** @type {import("gatewright").Adapter} */
export const Redeem = {
  async preview(world, inputs) {
    const state = await readState(client(world), position(world));
    const { viable, reasons, assets, shares } = previewRedeem(state, inputs.shares);
    return { viable, numbers: { assets, shares }, reason: reasons.join(", ") };
  },
  execute: (world, { shares }) => redeem(client(world), { ...position(world), shares }),
};

// An agent on the TypeScript SDK: `agent.mjs STRATEGY URL VAULT`. test_agents.py describes the protocol.
import { connect, load, serve } from "../kit/lines.mjs";

const sdk = load("@example/vault-sdk");
const { generatePrivateKey, privateKeyToAccount } = load("viem/accounts");

const DOLLAR = 10n ** 6n;
const STRATEGIES = {
  /** Deposits small, uneven amounts, and never leaves. */
  saver: () => [100n, 200n, 300n].map((dollars) => ["deposit", dollars * DOLLAR + 1n]),

  /** Runs into the cap, settles for most of it, and later leaves in halves. */
  whale: ({ shareBalance, assetBalance }) =>
    shareBalance
      ? [["redeem", shareBalance / 2n]]
      : [
          ["deposit", assetBalance],
          ["deposit", 900_000n * DOLLAR],
        ],
};

const [strategy, url, vault] = process.argv.slice(2);
const client = connect(url);
const position = { vault, account: privateKeyToAccount(generatePrivateKey()) };

async function liveADay() {
  const state = await sdk.readState(client, position);
  if (!state.allowance) await sdk.approve(client, { ...position, assets: 2n ** 256n - 1n });
  const entries = [];
  for (const move of STRATEGIES[strategy](state)) entries.push(await attempt(...move));
  return entries;
}

async function attempt(operation, amount) {
  const [preview, unit] =
    operation === "deposit" ? [sdk.previewDeposit, "assets"] : [sdk.previewRedeem, "shares"];
  const { reasons, fee } = preview(await sdk.readState(client, position), amount);
  const entry = { operation, previewed: reasons[0] ?? "done", fee };
  try {
    const { assets, shares } = await sdk[operation](client, { ...position, [unit]: amount });
    return { ...entry, result: "done", assets, shares };
  } catch (error) {
    if (error instanceof sdk.VaultError) return { ...entry, result: error.reason };
    throw error;
  }
}

const hello = { address: position.account.address, sdk: load.resolve("@example/vault-sdk") };
await serve((message) => (message === "hello" ? hello : liveADay()));

/** Reads the vault and sends to it, through any viem client. */

import {
  type Abi,
  type Account,
  type Address,
  type Client,
  type Hash,
  isAddressEqual,
  parseEventLogs,
  type TransactionReceipt,
} from "viem";
import { estimateContractGas, readContract, waitForTransactionReceipt, writeContract } from "viem/actions";
import { vaultAbi as abi } from "./abi/Vault.js";
import { TransactionFailedError, toVaultError } from "./errors.js";
import type { VaultState } from "./preview.js";

const GAS_MARGIN = 100_000n; // for state that changes between the estimate and the block

export interface Position {
  readonly vault: Address;
  /** A local account, or the address of one that the node or wallet signs for. */
  readonly account: Account | Address;
}

/** What a mined deposit or redemption moved, as the vault's event reports it. */
export interface Outcome {
  readonly hash: Hash;
  readonly assets: bigint;
  readonly shares: bigint;
}

type Call =
  | { functionName: "approve"; args: readonly [Address, bigint] }
  | { functionName: "deposit"; args: readonly [bigint, Address] }
  | { functionName: "redeem"; args: readonly [bigint, Address, Address] };

/** Reads all that a preview needs, in one call at the latest block. */
export function readState(client: Client, { vault, account }: Position): Promise<VaultState> {
  return readContract(client, { abi, address: vault, functionName: "stateOf", args: [addressOf(account)] });
}

/** Lets the vault take `assets` from the account. */
export async function approve(
  client: Client,
  { vault, account, assets }: Position & { assets: bigint },
): Promise<Hash> {
  const asset = await readContract(client, { abi, address: vault, functionName: "asset" });
  // The vault is an ERC-20 too, so its ABI serves for the asset.
  const receipt = await send(client, asset, account, { functionName: "approve", args: [vault, assets] });
  return receipt.transactionHash;
}

/** Deposits approved `assets` and waits for the block. A refusal throws `VaultError`. */
export async function deposit(
  client: Client,
  { vault, account, assets }: Position & { assets: bigint },
): Promise<Outcome> {
  const args = [assets, addressOf(account)] as const;
  return outcome(await send(client, vault, account, { functionName: "deposit", args }), vault);
}

/** Redeems `shares` and waits for the block. A refusal throws `VaultError`. */
export async function redeem(
  client: Client,
  { vault, account, shares }: Position & { shares: bigint },
): Promise<Outcome> {
  const args = [shares, addressOf(account), addressOf(account)] as const;
  return outcome(await send(client, vault, account, { functionName: "redeem", args }), vault);
}

async function send(
  client: Client,
  address: Address,
  account: Account | Address,
  call: Call,
): Promise<TransactionReceipt> {
  const request = { abi: abi as Abi, address, account, ...call };
  // In the pending block, because on a quiet chain the latest can be older than the cooldown's end.
  const hash = await estimateContractGas(client, { ...request, blockTag: "pending" })
    .then((gas) => writeContract(client, { ...request, gas: gas + GAS_MARGIN, chain: client.chain ?? null }))
    .catch((error: unknown) => Promise.reject(toVaultError(error) ?? error));
  const receipt = await waitForTransactionReceipt(client, { hash });
  if (receipt.status !== "success") throw new TransactionFailedError(hash);
  return receipt;
}

function outcome({ logs, transactionHash: hash }: TransactionReceipt, vault: Address): Outcome {
  const events = parseEventLogs({ abi, logs, eventName: ["Deposit", "Withdraw"] });
  const event = events.find(({ address }) => isAddressEqual(address, vault));
  // A wallet can cancel a transaction by replacing it with one that succeeds and does nothing.
  if (!event) throw new TransactionFailedError(hash);
  return { hash, assets: event.args.assets, shares: event.args.shares };
}

function addressOf(account: Account | Address): Address {
  return typeof account === "string" ? account : account.address;
}

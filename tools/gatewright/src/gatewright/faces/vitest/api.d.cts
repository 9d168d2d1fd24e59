export type Hex = `0x${string}`;
export type Address = Hex;
export type Quantity = bigint | number;

/** vitest's own functions: `import * as vitest from "vitest"` will do. */
export interface Hooks {
  beforeAll(hook: () => Promise<void>, timeout?: number): unknown;
  afterAll(hook: () => Promise<void>, timeout?: number): unknown;
  beforeEach(hook: (context: object) => Promise<void>, timeout?: number): unknown;
}

export interface Options {
  /** The chain to fork, in a fork test. By default the first that is configured. */
  fork?: string;
}

/**
 * EIP-1193, for ethers' `BrowserProvider` and for viem's `custom(provider, { retryCount: 0 })`, which would
 * otherwise retry every revert for a second. A send returns once it is mined.
 */
export interface Provider {
  // biome-ignore lint/suspicious/noExplicitAny: viem and ethers each narrow the result in their own way
  request(call: { method: string; params?: unknown }): Promise<any>;
}

/** What a test can do to its chain that no transaction can. */
export interface Controls {
  /** The latest block's. */
  timestamp(): Promise<bigint>;
  blockNumber(): Promise<bigint>;
  /** Mines a block exactly that many seconds after the latest one, or at the timestamp `to`. */
  warp(time: Quantity | { to: Quantity }): Promise<void>;
  /** The time of the next block, for a transaction that must land on an exact second. */
  setNextTimestamp(timestamp: Quantity): Promise<void>;
  mine(blocks?: Quantity): Promise<void>;
  /** While it is off, transactions wait for `mine`. */
  automine(on: boolean): Promise<void>;
  /** Sets the account's balance. */
  fund(account: string, wei: Quantity): Promise<void>;
  /** Sets the account's balance of an ERC-20 token. The total supply stays as it was. */
  deal(token: string, account: string, amount: Quantity): Promise<void>;
  /** Lets transactions be sent from the account without its key. It still pays for gas. */
  impersonate<Account extends string>(account: Account): Promise<Account>;
  stopImpersonating(account: string): Promise<void>;
  setCode(address: string, code: string): Promise<void>;
  /** Short slots and values are padded on the left. */
  setStorage(address: string, slot: Quantity | Hex, value: Quantity | Hex): Promise<void>;
  /** Any call that anvil knows. */
  rpc<Result = unknown>(method: string, ...params: unknown[]): Promise<Result>;
}

/** Every change is undone when the test ends. `Name` is the union of the deployment's names. */
export interface Chain<Name extends string = string> extends Controls {
  /** Can be given to a client at the top of the file. */
  readonly provider: Provider;
  /** For HTTP clients and child processes. This and the next four can be read in tests and hooks. */
  readonly url: string;
  readonly chainId: number;
  /** The name of the forked chain, if this is a fork. */
  readonly fork: string | undefined;
  /** The funded addresses that the node signs for. The first one ran the deploy hook. */
  readonly accounts: readonly [Address, Address, Address, Address, Address, ...Address[]];
  /** What the deploy hook returned, and on a fork the chain's `addresses`. An unknown name throws. */
  readonly deployment: Readonly<Record<Name, Address>>;

  /** Await it first in a `beforeAll` or `afterAll` inside `describe` that reaches the chain through `url`. */
  scope(): Promise<void>;
  /** The well-known key of one of `accounts`, for tests that sign. */
  privateKey(account: string): Promise<Hex>;
  /** Undoes what `work` did when it ends, as each example of a property test needs. */
  isolated<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Call it once, at the top of a test file and before the file's own hooks. */
export function useChain<Name extends string = string>(hooks: Hooks, options?: Options): Chain<Name>;

/** What a differential adapter is given. The operations set the scene, so it has no controls. */
export interface World extends Pick<Chain, "provider" | "url" | "chainId" | "accounts" | "deployment"> {
  readonly fork: string | null;
  readonly mode: string;
  /** Throw it in `execute` for a revert that came through `url`, which the harness cannot see. */
  readonly Refused: new (
    reason: string,
  ) => Error;
  /** Throw it for a case that cannot be run. */
  readonly Skip: new (
    reason: string,
  ) => Error;
}

export interface Preview {
  viable: boolean;
  numbers?: Record<string, bigint>;
  reason?: string;
}

/** One operation, as an SDK previews and sends it. Export it under the name of the operation's class. */
export interface Adapter<Input extends string = string> {
  preview(world: World, inputs: Record<Input, bigint>): Preview | Promise<Preview>;
  execute(world: World, inputs: Record<Input, bigint>): unknown;
}

// The other end of child.py.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/** Loads the built SDK through its `exports`, as a consumer does, and the viem that is installed beside it. */
export const load = createRequire(new URL("../../packages/sdk-ts/package.json", import.meta.url));

const isTagged = (value) => typeof value === "string" && /^-?\d+n$/.test(value);
const toBigint = (_, value) => (isTagged(value) ? BigInt(value.slice(0, -1)) : value);
const fromBigint = (_, value) => (typeof value === "bigint" ? `${value}n` : value);

/** Answers each line of standard input, until it closes. */
export async function serve(answer) {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line, toBigint));
    process.stdout.write(`${JSON.stringify(reply, fromBigint)}\n`);
  }
}

export function connect(url) {
  const { createClient, http } = load("viem");
  return createClient({ transport: http(url, { retryCount: 0 }), pollingInterval: 10, cacheTime: 0 });
}

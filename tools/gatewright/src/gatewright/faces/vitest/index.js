/** A clean chain for every vitest test. It is handed vitest's hooks, so it works with the package's own vitest. */

import { controls } from "./controls.js";
import { Lease } from "./lease.js";
import { Scopes } from "./scopes.js";

/** @typedef {import("./scopes.js").Task} Task */

// The first file waits for the deploy hook to compile and run. The pool has its own limits.
const HOOK_TIMEOUT = 3_600_000;

/** @type {typeof import("./api.cjs").useChain} */
export function useChain({ beforeAll, afterAll, beforeEach }, options = {}) {
  /** @type {Lease | undefined} */
  let lease;
  /** @type {Scopes | undefined} */
  let scopes;

  // A rest parameter would be refused by vitest's search for fixtures, and versions pass the suite differently.
  beforeAll(async function () {
    // biome-ignore lint/complexity/noArguments: see above
    const owner = /** @type {Task} */ ([...arguments].find((each) => each?.type === "suite"));
    lease = await Lease.take(owner.file.filepath, options.fork);
    scopes = new Scopes(lease, owner);
  }, HOOK_TIMEOUT);
  beforeEach(async (/** @type {any} */ { task, onTestFinished }) => {
    await scopes?.beforeTest(task);
    onTestFinished(() => scopes?.afterTest(), HOOK_TIMEOUT); // after every `afterEach` and fixture
  }, HOOK_TIMEOUT);
  afterAll(async () => lease?.close(), HOOK_TIMEOUT);

  function held() {
    if (!lease) throw new Error("The chain is not there yet. Use it inside a test or a hook.");
    return lease;
  }

  async function claimed() {
    await scopes?.claim();
    return held();
  }

  /** @type {import("./api.cjs").Provider} */
  const provider = { request: async ({ method, params }) => (await claimed()).call(method, params) };

  return {
    ...controls((method, ...params) => provider.request({ method, params })),
    provider,
    get url() {
      return held().terms.url;
    },
    get chainId() {
      return held().terms.chainId;
    },
    get fork() {
      return held().fork || undefined;
    },
    get accounts() {
      return Object.freeze(held().terms.accounts);
    },
    get deployment() {
      return strictly(held().terms.deployment);
    },
    scope: async () => void (await claimed()),
    privateKey: async (account) => held().ask("key", account),
    async isolated(work) {
      const state = await (await claimed()).save();
      try {
        return await work();
      } finally {
        await held().reset(state);
      }
    },
  };
}

/**
 * A mistyped name must not become a transaction to `undefined`, which would create a contract.
 * @param {Record<string, `0x${string}`>} addresses
 */
function strictly(addresses) {
  // What `await`, JSON and vitest's matchers and printers look for on any object.
  const probes = /^(then|toJSON|asymmetricMatch|nodeType|tagName|length|\$\$.*|@@.*|_.*)$/;
  return new Proxy(Object.freeze(addresses), {
    get(target, name) {
      if (typeof name === "symbol" || name in target || probes.test(name)) return Reflect.get(target, name);
      const known = Object.keys(target).join(", ") || "nothing: see `deploy` in [tool.gatewright.chain]";
      throw new Error(`The deployment has no \`${name}\`. It has ${known}.`);
    },
  });
}

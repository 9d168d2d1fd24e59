/** anvil's cheats under plain names. `api.d.cts` documents each. */

/** @typedef {import("./api.cjs").Quantity} Quantity */

/**
 * @param {(method: string, ...params: unknown[]) => Promise<any>} rpc
 * @returns {import("./api.cjs").Controls}
 */
export function controls(rpc) {
  /** @type {(method: string, ...params: unknown[]) => Promise<void>} */
  const cheat = async (method, ...params) => void (await rpc(method, ...params));
  const timestamp = async () => BigInt((await rpc("eth_getBlockByNumber", "latest", false)).timestamp);
  const setNextTimestamp = async (/** @type {Quantity} */ time) =>
    cheat("evm_setNextBlockTimestamp", quantity(time));
  const mine = async (/** @type {Quantity} */ blocks = 1) => cheat("anvil_mine", quantity(blocks));
  return {
    rpc,
    timestamp,
    setNextTimestamp,
    mine,
    blockNumber: async () => BigInt(await rpc("eth_blockNumber")),
    async warp(time) {
      await setNextTimestamp(typeof time === "object" ? time.to : (await timestamp()) + BigInt(time));
      await mine();
    },
    automine: (on) => cheat("evm_setAutomine", on),
    fund: async (account, wei) => cheat("anvil_setBalance", account, quantity(wei)),
    deal: async (token, account, amount) => cheat("anvil_dealERC20", account, token, quantity(amount)),
    impersonate: (account) => cheat("anvil_impersonateAccount", account).then(() => account),
    stopImpersonating: (account) => cheat("anvil_stopImpersonatingAccount", account),
    setCode: (address, code) => cheat("anvil_setCode", address, code),
    setStorage: async (address, slot, value) => cheat("anvil_setStorageAt", address, word(slot), word(value)),
  };
}

/** @param {Quantity | string} value */
function quantity(value) {
  const number = BigInt(value);
  if (number < 0n || number >= 2n ** 256n) {
    throw new RangeError(`Expected a whole number from 0 to 2^256 - 1, got ${value}.`);
  }
  return `0x${number.toString(16)}`;
}

/** @param {Quantity | string} value */
function word(value) {
  return `0x${quantity(value).slice(2).padStart(64, "0")}`;
}

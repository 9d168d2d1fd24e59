/** A worker's side of a lease. Calls go straight to anvil; saving and resetting are asked of the pool. */

import { dirname } from "node:path";
// Imported, so that they still work when a test has faked the timers.
import { setImmediate, setTimeout } from "node:timers/promises";
import { reachPool } from "./pool.js";
import { Disconnected, Rpc } from "./rpc.js";

const PROTOCOL = 1;
const ROOT = 0;
const SENDS = new Set(["eth_sendTransaction", "eth_sendRawTransaction", "eth_sendUnsignedTransaction"]);
// After about ten seconds a send returns as a plain anvil's does, with the transaction still to be mined.
const QUICK_POLLS = 50;
const POLLS = 5000;

/**
 * @typedef {object} Terms
 * @property {string} url
 * @property {string} socket
 * @property {number} chainId
 * @property {any} accounts
 * @property {Record<string, `0x${string}`>} deployment
 * @property {string[]} report The cheats that the pool must be told of.
 */

export class Lease {
  /** The number of the state last saved or restored. */
  state = ROOT;
  /** @type {unknown[][]} */
  #reported = [];
  /** @type {Set<Promise<unknown>>} */
  #underway = new Set();
  #pool;
  #anvil;

  /**
   * @param {string} file
   * @param {string | undefined} name
   */
  static async take(file, name) {
    const pool = await reachPool(dirname(file));
    try {
      const fork = await pool.rpc.call("target", [file, false, name ?? null]);
      return new Lease(pool, fork, await pool.rpc.call("lease", [PROTOCOL, fork]));
    } catch (error) {
      await pool.close();
      throw error;
    }
  }

  /**
   * @param {Awaited<ReturnType<typeof reachPool>>} pool
   * @param {string} fork
   * @param {Terms} terms
   */
  constructor(pool, fork, terms) {
    this.fork = fork;
    this.terms = terms;
    this.#pool = pool;
    this.#anvil = new Rpc(terms.socket);
  }

  /**
   * @param {string} method
   * @param {unknown} params
   */
  call(method, params = []) {
    const reply = this.#call(method, params);
    const settled = () => this.#underway.delete(reply);
    this.#underway.add(reply);
    reply.then(settled, settled);
    return reply;
  }

  /**
   * @param {string} method
   * @param {unknown[]} params
   */
  ask(method, ...params) {
    return this.#pool.rpc.call(method, params);
  }

  async save() {
    await this.#idle();
    this.state = (await this.ask("save", this.#reported.splice(0))) ?? this.state;
    return this.state;
  }

  /** @param {number} state */
  async reset(state) {
    await this.#idle();
    const socket = await this.ask("restore", state, this.#reported.splice(0));
    if (socket !== this.#anvil.path) {
      this.#anvil.close();
      this.#anvil = new Rpc(socket);
    }
    this.state = state;
  }

  /** Throws if anything has gone wrong with the chain, even where a test swallowed the error. */
  async close() {
    try {
      const faults = await this.ask("faults");
      await this.ask("release");
      if (faults.length > 0) throw new Error(["Could not run.", ...faults].join("\n"));
    } finally {
      this.#anvil.close();
      await this.#pool.close();
    }
  }

  /**
   * @param {string} method
   * @param {unknown} params
   */
  async #call(method, params) {
    try {
      const result = await this.#anvil.call(method, params);
      if (SENDS.has(method)) await this.#mined();
      const cheat = method.replace(/^(evm|hardhat)_/, "anvil_");
      if (this.terms.report.includes(cheat)) this.#reported.push([cheat, params].flat());
      return result;
    } catch (error) {
      if (error instanceof Disconnected) await this.ask("explain");
      throw error;
    }
  }

  /** Automine is asynchronous, and a client that finds no receipt sleeps for seconds. */
  async #mined() {
    for (let poll = 0; poll < POLLS; poll++) {
      const { pending } = await this.#anvil.call("txpool_status");
      if (pending === "0x0" || !(await this.#anvil.call("anvil_getAutomine"))) return;
      if (poll > QUICK_POLLS) await setTimeout(1);
    }
  }

  /** Lets a send that nobody awaited reach anvil now, and not in the next test. A poller is not waited for. */
  async #idle() {
    for (let round = 0; round < 20; round++) {
      await setImmediate();
      if (this.#underway.size === 0) return;
      await Promise.allSettled(this.#underway);
    }
  }
}

/** JSON-RPC over a Unix socket, one line a message. Both anvil and the pool speak it. */

import { connect } from "node:net";
import { createInterface } from "node:readline";

export class Disconnected extends Error {}

/** Shaped as EIP-1193 asks, so that viem and ethers can decode a revert. */
export class RpcError extends Error {
  /** @param {{ code: number, message: string, data?: unknown }} error */
  constructor({ code, message, data }) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export class Rpc {
  /** @type {Map<number, { resolve: (result: unknown) => void, reject: (error: Error) => void }>} */
  #waiting = new Map();
  #count = 0;
  #socket;

  /** @param {string} path */
  constructor(path) {
    this.path = path;
    this.#socket = connect(path).unref();
    this.#socket.on("close", () => this.#abandon());
    createInterface({ input: this.#socket })
      .on("line", (line) => this.#receive(JSON.parse(line)))
      .on("error", () => {}); // "close" follows
    this.#socket.on("error", () => {});
  }

  /**
   * @param {string} method
   * @param {unknown} params
   * @returns {Promise<any>}
   */
  call(method, params = []) {
    return new Promise((resolve, reject) => {
      const id = ++this.#count;
      const message = JSON.stringify({ jsonrpc: "2.0", id, method, params });
      this.#waiting.set(id, { resolve, reject });
      if (this.#socket.destroyed) this.#abandon();
      else this.#socket.ref().write(`${message}\n`);
    });
  }

  close() {
    this.#socket.destroy();
  }

  /** @param {{ id: number, result?: unknown, error?: { code: number, message: string } }} reply */
  #receive({ id, result, error }) {
    const caller = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#socket.unref(); // an idle connection must not keep a worker alive
    if (error) caller?.reject(new RpcError(error));
    else caller?.resolve(result);
  }

  #abandon() {
    for (const { reject } of this.#waiting.values()) reject(new Disconnected(`No answer from ${this.path}.`));
    this.#waiting.clear();
  }
}

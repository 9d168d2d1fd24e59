// @ts-check
/** Keeps one adapter loaded and calls it on order, one line of JSON a message. It starts in the SDK's folder. */

import module from "node:module";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import * as hooks from "./resolve.mjs";

class Refused extends Error {}
class Skip extends Error {}

const adapterUrl = pathToFileURL(process.argv[3]).href;
const line = new Socket({ fd: Number(process.argv[2]) });

/** @type {Map<number, (reply: any) => void>} */
const waiting = new Map();
let count = 0;
let inCase = false;
/** @type {any} */
let adapter;
/** @type {any} */
let world;

/** @param {object} message */
function write(message) {
  const text = JSON.stringify(message, (_, value) =>
    typeof value === "bigint" ? { $bigint: `${value}` } : value,
  );
  line.write(`${text}\n`);
}

/** EIP-1193. A poller that outlives its case must not reach the next one's chain. */
const provider = {
  /** @param {{ method: string, params?: unknown }} call */
  async request({ method, params = [] }) {
    if (!inCase) throw new Error("The chain can be used only inside `preview` and `execute`.");
    const id = ++count;
    write({ jsonrpc: "2.0", id, method, params });
    const { result, error } = await new Promise((resolve) => waiting.set(id, resolve));
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  },
};

/** @param {object} facts */
async function load(facts) {
  const data = { adapterUrl, packageUrl: pathToFileURL("package.json").href };
  if ("registerHooks" in module) {
    hooks.initialize(data);
    /** @type {any} */ (module).registerHooks({ resolve: hooks.resolve });
  } else module.register("./resolve.mjs", import.meta.url, { data });
  world = { ...facts, provider, Refused, Skip };
  adapter = await import(adapterUrl);
  return Object.keys(adapter);
}

/** @param {{ name: string, step: string, mode: string, inputs: Record<string, string> }} order */
async function perform({ name, step, mode, inputs }) {
  const values = Object.fromEntries(Object.entries(inputs).map(([key, value]) => [key, BigInt(value)]));
  world.mode = mode;
  inCase = true;
  try {
    return await adapter[name][step](world, values);
  } finally {
    inCase = false;
  }
}

/** @param {any} order */
async function obey(order) {
  try {
    write({ returned: await (order.load ? load(order.load) : perform(order)) });
  } catch (error) {
    if (error instanceof Refused) write({ thrown: "Refused", text: error.message });
    else if (error instanceof Skip) write({ thrown: "Skip", text: error.message });
    else write({ thrown: "Error", text: (error instanceof Error && error.stack) || String(error) });
  }
}

createInterface({ input: line })
  .on("close", () => process.exit())
  .on("line", (text) => {
    const message = JSON.parse(text);
    if (!("jsonrpc" in message)) return void obey(message);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });

// @ts-check
// Loads entry points as a consumer does, and writes what each one exports to a file as JSON.
// Copied into the consumer, so that it resolves from there. Usage: load.mjs require|import FILE
// FILE holds groups of entries, each to be loaded apart from the others; the answer goes to FILE.report.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { parentPort, Worker, workerData } from "node:worker_threads";

/** @typedef {[specifier: string, kind: string]} Entry */

const require = createRequire(import.meta.url);
const [mode, exchange = ""] = process.argv.slice(2);
const INTEROP = ["default", "__esModule", "module.exports"];

/** @param {unknown} value */
const namesOf = (value) =>
  typeof value === "object" && value ? Object.keys(value).filter((name) => !INTEROP.includes(name)) : [];

/** Names without a value, as a wrapper makes by destructuring what is not there. @param {object} value */
const unsetOf = (value) =>
  namesOf(value).filter((name) => {
    const property = Object.getOwnPropertyDescriptor(value, name);
    return !property?.get && property?.value === undefined;
  });

/** @param {string} specifier */
function required(specifier) {
  const exported = require(specifier);
  // What `import x from` compiles to in a CommonJS project.
  const compiled = Boolean(exported?.__esModule);
  const main = compiled ? exported.default : exported;
  const callable = typeof main === "function";
  return {
    names: namesOf(exported),
    unset: unsetOf(exported),
    default: callable || (compiled && main !== undefined),
    callable,
  };
}

/** @param {string} specifier */
async function imported(specifier) {
  const namespace = await import(specifier);
  const commonjs = Object.values(require.cache).some((each) => each && each.exports === namespace.default);
  const callable = typeof namespace.default === "function";
  return {
    names: commonjs && callable ? [] : namesOf(namespace),
    unset: unsetOf(namespace),
    default: callable || (!commonjs && "default" in namespace),
    callable,
    // A hand-written `module.exports` arrives whole as the default, whichever names Node could guess.
    whole: commonjs && !namespace.default?.__esModule,
  };
}

/** @param {string} specifier */
function located(specifier) {
  const path =
    mode === "require" ? require.resolve(specifier) : fileURLToPath(import.meta.resolve(specifier));
  if (path.endsWith(".json")) require(path);
  else statSync(path);
  return {};
}

/** @param {string} specifier @param {string} kind */
async function load(specifier, kind) {
  try {
    if (kind === "asset") return located(specifier);
    return mode === "require" ? required(specifier) : await imported(specifier);
  } catch (thrown) {
    const error = /** @type {NodeJS.ErrnoException | undefined} */ (thrown);
    const message = String(error?.stack ?? error).replace(/\n +at .*(node:internal|\/load\.mjs).*/g, "");
    return { code: String(error?.code ?? error?.name ?? "Error"), message };
  }
}

/** @param {Entry[]} entries */
async function loadAll(entries) {
  /** @type {Record<string, object>} */
  const loaded = {};
  for (const [specifier, kind] of entries) loaded[specifier] = await load(specifier, kind);
  // One more turn of the event loop, so that a promise that was rejected while loading ends the thread.
  await new Promise((resolve) => setImmediate(resolve));
  return loaded;
}

/** A thread has its own modules and globals, and starts faster than a process. @param {Entry[]} entries */
function loadApart(entries) {
  const worker = new Worker(new URL(import.meta.url), { argv: [mode], workerData: entries });
  return new Promise((resolve) => {
    worker.on("message", resolve);
    for (const event of ["error", "exit"]) worker.on(event, () => resolve({}));
  }).finally(() => void worker.terminate());
}

if (parentPort) {
  parentPort.postMessage(await loadAll(workerData));
} else {
  const [own, ...others] = JSON.parse(readFileSync(exchange, "utf8"));
  const loaded = {};
  for (const entries of others) Object.assign(loaded, await loadApart(entries));
  writeFileSync(`${exchange}.report`, JSON.stringify({ ...loaded, ...(await loadAll(own)) }));
  process.exit(0); // a timer or socket that the package opened must not keep us waiting
}

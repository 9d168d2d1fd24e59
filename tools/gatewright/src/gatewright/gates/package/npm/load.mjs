// @ts-check
// Loads entry points as a consumer does, and writes what each one exports to a file as JSON.
// Copied into the consumer, so that it resolves from there. Usage: load.mjs require|import REPORT ENTRIES
import { statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
const [mode, report = "", entries = "[]"] = process.argv.slice(2);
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
    return { code: String(error?.code ?? error?.name ?? "Error"), message: String(error?.stack ?? error) };
  }
}

/** @type {Record<string, object>} */
const loaded = {};
for (const [specifier, kind] of JSON.parse(entries)) loaded[specifier] = await load(specifier, kind);
// One more turn of the event loop, so that a promise that was rejected while loading ends the process.
await new Promise((resolve) => setImmediate(resolve));
writeFileSync(report, JSON.stringify(loaded));
process.exit(0); // a timer or socket that the package opened must not keep us waiting

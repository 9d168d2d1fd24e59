// @ts-check
/** Lets an adapter, wherever it lies, import the SDK and the SDK's dependencies by name. */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

/** The adapter, and the files that it imports by their paths. */
const own = new Set();
let packageUrl = "";
/** @type {{ name?: string, exports?: unknown }} */
let manifest = {};

/** @param {{ adapterUrl: string, packageUrl: string }} data */
export function initialize(data) {
  own.add(data.adapterUrl);
  packageUrl = data.packageUrl;
  manifest = JSON.parse(readFileSync(new URL(packageUrl), "utf8").replace(/^\uFEFF/, ""));
}

/**
 * @param {string} specifier
 * @param {{ parentURL?: string }} context
 * @param {(specifier: string, context: object) => unknown} next
 */
export function resolve(specifier, context, next) {
  if (!own.has(context.parentURL)) return next(specifier, context);
  if (specifier.startsWith(".")) {
    own.add(new URL(specifier, context.parentURL).href);
    return next(specifier, context);
  }
  // Node lets a package import itself by name only if it has `exports`.
  if (specifier === manifest.name && !manifest.exports) {
    const main = createRequire(packageUrl).resolve(fileURLToPath(new URL(".", packageUrl)));
    return next(pathToFileURL(main).href, context);
  }
  return next(specifier, { ...context, parentURL: packageUrl });
}

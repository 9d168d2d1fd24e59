// @ts-check
// What the two vitest servers share: vitest's own process, and orders from standard input.
import { createInterface } from "node:readline";
import { createVitest, parseCLI } from "vitest/node";

/** @param {string[]} flags @param {import("vitest/node").CliOptions} options */
export function create(flags, options) {
  Object.assign(process.env, { TEST: "true", VITEST: "true" });
  process.env.NODE_ENV ??= "test";
  const given = parseCLI(["vitest", "run", ...flags]).options;
  const quiet = { silent: true, reporters: [{}] };
  return createVitest("test", { ...given, ...quiet, watch: false, maxWorkers: 1, retry: 0, ...options });
}

/** @param {object} data */
export const answer = (data) => process.stdout.write(`\n@gatewright ${JSON.stringify(data)}\n`);

/**
 * Vite forgets each order's `stale` files, the ones that differ from the last order's, before `obey` gets it.
 * @param {import("vitest/node").Vitest} vitest
 * @param {(order: { files: string[], planted: string[], stale: string[] }) => unknown} obey
 */
export function serve(vitest, obey) {
  /** @type {string[]} */
  let plantedBefore = [];
  createInterface({ input: process.stdin }).on("line", (line) => {
    const order = JSON.parse(line);
    const stale = [...plantedBefore, ...order.planted];
    plantedBefore = order.planted;
    for (const { moduleGraph } of environmentsOf(vitest))
      for (const path of stale) moduleGraph.onFileChange(path);
    obey({ ...order, stale });
  });
}

/** @param {import("vitest/node").Vitest} vitest */
export const environmentsOf = (vitest) =>
  vitest.projects.flatMap((project) => Object.values(project.vite.environments));

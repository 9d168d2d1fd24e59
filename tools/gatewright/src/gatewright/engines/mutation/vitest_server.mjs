// @ts-check
// Starts vitest on one test file, and passes orders from standard input to vitest_runner.mjs in its worker.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { BroadcastChannel } from "node:worker_threads";
import { createVitest, parseCLI } from "vitest/node";

Object.assign(process.env, { TEST: "true", VITEST: "true" });
process.env.NODE_ENV ??= "test";

const [file, ...flags] = process.argv.slice(2);
const vitest = await createVitest("test", {
  ...parseCLI(["vitest", "run", ...flags]).options,
  watch: false,
  runner: fileURLToPath(new URL("vitest_runner.mjs", import.meta.url)),
  pool: "threads", // a broadcast reaches threads, not processes
  isolate: true,
  maxWorkers: 1,
  retry: 0,
  bail: 0,
  silent: true,
  reporters: [{}],
  coverage: { enabled: false },
});

/** @param {string} path */
function forget(path) {
  for (const project of vitest.projects) {
    for (const environment of Object.values(project.vite.environments)) {
      environment.moduleGraph.onFileChange(path);
    }
  }
}

const channel = new BroadcastChannel("gatewright");
channel.onmessage = (/** @type {any} */ { data }) => {
  process.stdout.write(`\n@gatewright ${JSON.stringify(data)}\n`);
};

/** @type {string | null} */
let plantedBefore = null;
createInterface({ input: process.stdin }).on("line", (line) => {
  const order = JSON.parse(line);
  const stale = [plantedBefore, order.planted].filter(Boolean);
  stale.forEach(forget);
  plantedBefore = order.planted;
  channel.postMessage({ ...order, stale });
});

await vitest.start([file]);
// The worker has gone, or this vitest did not let the runner keep it.
process.exit(1);

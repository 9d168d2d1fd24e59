// @ts-check
// Starts vitest on one test file, and passes orders to vitest_runner.mjs in its worker.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { BroadcastChannel } from "node:worker_threads";
import { answer, create, serve } from "./vitest_host.mjs";

const [file = "", ...flags] = process.argv.slice(2);
const vitest = await create(flags, {
  runner: fileURLToPath(new URL("vitest_runner.mjs", import.meta.url)),
  pool: "threads", // a broadcast reaches threads, not processes
  isolate: true,
  bail: 0,
  coverage: { enabled: false },
});

const channel = new BroadcastChannel("gatewright");
channel.onmessage = (/** @type {any} */ { data }) => answer(data);
serve(vitest, (order) => channel.postMessage(order));

await vitest.start([resolve(file)]);
// The worker has gone, or this vitest did not let the runner keep it.
process.exit(1);

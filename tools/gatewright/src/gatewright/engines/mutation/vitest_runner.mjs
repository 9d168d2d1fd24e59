// @ts-check
// A vitest runner that never finishes. After each test file it adds another to its worker's list, so vitest
// itself resets the modules and mocks in between.
import { once } from "node:events";
import { relative, resolve } from "node:path";
import { BroadcastChannel } from "node:worker_threads";
import * as vitest from "vitest";

const before41 = "vitest/runners";
const Base = vitest.TestRunner ?? (await import(/* @vite-ignore */ before41)).VitestTestRunner;

const NOT_PARSED = new RegExp(String(process.env.GATEWRIGHT_NOT_PARSED));
const worker = Reflect.get(globalThis, "__vitest_worker__");
if (!worker.evaluatedModules) throw new Error("Before version 4, vitest's worker cannot forget a module.");

/**
 * A worker keeps each file's transformed code, even when it evaluates it again.
 * @param {string} file
 */
function forget(file) {
  const modules = worker.evaluatedModules;
  for (const module of modules.getModulesByFile(file) ?? []) modules.invalidateModule(module);
}

/** @type {(task: any) => any[]} */
const testsOf = (task) => (task.tasks ? task.tasks.flatMap(testsOf) : [task]);

/** @type {(task: any) => string} */
const idOf = (task) =>
  task === task.file
    ? relative(process.cwd(), task.filepath)
    : `${idOf(task.suite ?? task.file)} > ${task.name}`;

/**
 * A file that does not parse fails every test, and that is no catch.
 * @type {(task: any) => boolean}
 */
const hasFailed = ({ result }) => result?.state === "fail" && !NOT_PARSED.test(result.errors?.[0]?.message);

/** @type {(file: any) => boolean} */
const didNotLoad = (file) => hasFailed(file) && file.result.errors?.length > 0;

export default class extends Base {
  #channel = new BroadcastChannel("gatewright");
  /** @type {{ files: string[], test: string | null, stale: string[] } | null} */
  #order = null;
  /** @type {{ passed: number, failed: string[] }} */
  #answer = { passed: 0, failed: [] };

  /** @param {any[]} files */
  async onBeforeRunFiles(files) {
    // Reports to the main process cost more than the tests, and nothing there reads them.
    Object.assign(this, { onTaskUpdate: undefined });
    const only = this.#order?.test;
    for (const test of files.flatMap(testsOf)) {
      if (!this.#order || (only && only !== idOf(test) && only !== idOf(test.file))) test.mode = "skip";
    }
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    if (this.#answer.failed.length > 0) test.mode = "skip";
    await super.onBeforeRunTask(test);
  }

  /** @param {any} test */
  async onTaskFinished(test) {
    if (hasFailed(test)) this.#answer.failed.push(idOf(test));
    if (test.result?.state === "pass") this.#answer.passed += 1;
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files = []) {
    await super.onAfterRunFiles();
    const { failed } = this.#answer;
    if (failed.length === 0) failed.push(...files.filter(didNotLoad).map(idOf));
    if (failed.length > 0 || !this.#order?.files.length) {
      const next = once(this.#channel, "message");
      this.#channel.postMessage(this.#answer);
      this.#order = (await next)[0].data;
      this.#answer = { passed: 0, failed: [] };
      this.#order?.stale.forEach(forget);
    }
    const filepath = resolve(this.#order?.files.shift() ?? "");
    worker.ctx.files.push({ filepath });
  }
}

/** Reaching the run's pool. Under bare vitest there is none, so this starts one. */

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Rpc } from "./rpc.js";

const env = { ...process.env }; // before any test has stubbed it

/**
 * @param {string} folder
 * @returns {Promise<{ rpc: Rpc, close: () => Promise<void> }>}
 */
export async function reachPool(folder) {
  if (env.GATEWRIGHT_POOL) {
    const rpc = new Rpc(env.GATEWRIGHT_POOL);
    return { rpc, close: async () => rpc.close() };
  }
  if (env.GATEWRIGHT_TIER) {
    throw new Error(
      `This file asks for a chain, and the ${env.GATEWRIGHT_TIER} tier has none. ` +
        "Name it *.integration.test.ts or *.fork.test.ts.",
    );
  }
  return startPool(rootAbove(folder));
}

/** @param {string} root */
async function startPool(root) {
  // The root's environment holds the library, unless the library has a lockfile of its own.
  const apart = join(root, "tools", "gatewright");
  const project = existsSync(join(apart, "uv.lock")) ? apart : root;
  const python = pythonOf(project);
  // It ends when its input does, so also when this worker is killed.
  const child = spawn(python, ["-I", "-m", "gatewright.faces.pool"], {
    cwd: root,
    env,
    stdio: ["pipe", "pipe", "inherit"],
    detached: true,
  });
  const ended = new Promise((done) => child.on("error", done).on("close", done));
  const line = new Promise((done) => createInterface({ input: child.stdout }).once("line", done));
  const greeting = JSON.parse(await Promise.race([line, ended.then(() => "{}")]));
  if (!greeting.socket) {
    throw new Error(greeting.error ?? `${python} cannot run Gatewright. Run \`uv sync\` in ${project}.`);
  }
  const rpc = new Rpc(greeting.socket);
  const close = async () => {
    rpc.close();
    child.stdin.end();
    await ended;
  };
  return { rpc, close };
}

/** @param {string} project */
function pythonOf(project) {
  const usual = resolve(project, env.UV_PROJECT_ENVIRONMENT ?? ".venv", "bin", "python");
  return env.GATEWRIGHT_PYTHON ?? (existsSync(usual) ? usual : "python3");
}

/** @param {string} start */
function rootAbove(start) {
  for (let folder = start; ; folder = dirname(folder)) {
    const manifest = join(folder, "pyproject.toml");
    if (existsSync(manifest) && /^[^#\n]*\btool\.gatewright\b/m.test(readFileSync(manifest, "utf8")))
      return folder;
    if (folder === dirname(folder)) {
      throw new Error(
        `No pyproject.toml at or above ${start} has a [tool.gatewright] table. ` +
          "Run `gatewright init .` at the repository's root.",
      );
    }
  }
}

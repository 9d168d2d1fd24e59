// @ts-check
// Runs each order's test files as `vitest run` does: in the configured pool, and each in a new worker.
import { relative } from "node:path";
import { answer, create, environmentsOf, serve } from "./vitest_host.mjs";

const vitest = await create(process.argv.slice(2), { allowOnly: false, passWithNoTests: true, bail: 1 });
const { config, vite } = vitest;
const notRepeated = {
  "a vitest before 4": Number.parseInt(vitest.version, 10) < 4,
  projects: vitest.projects.some((project) => !project.isRootProject()),
  "isolate: false": !config.isolate,
  globalSetup: config.globalSetup.length > 0,
  "coverage, type or browser tests":
    config.coverage.enabled || config.typecheck.enabled || config.browser.enabled,
  "a cache or bundle of modules":
    config.experimental?.fsModuleCache ||
    Object.values(config.deps.optimizer ?? {}).some((each) => each?.enabled),
};
for (const [what, isUsed] of Object.entries(notRepeated)) {
  if (isUsed) throw new Error(`With ${what}, a second run is not like a first.`);
}

const READS = /^(node:)?(fs|fs\/promises|fs-extra|child_process|module)$|[?&]raw\b/;

/** The modules that can read a source without running it, and all that import them. */
function readingFiles() {
  const modules = environmentsOf(vitest).flatMap(({ moduleGraph }) => [
    ...moduleGraph.idToModuleMap.values(),
  ]);
  const reading = new Set(
    modules.filter(({ transformResult: result }) =>
      [...(result?.deps ?? []), ...(result?.dynamicDeps ?? [])].some((name) => READS.test(name)),
    ),
  );
  for (const module of reading) for (const importer of module.importers) reading.add(importer);
  return new Set([...reading].map((module) => module.file));
}

/** @param {string} path */
const nameOf = (path) => relative(process.cwd(), path);

await (vitest.standalone ?? vitest.init).call(vitest);
const specifications = await vitest.globTestSpecifications();

serve(vitest, async ({ files, planted }) => {
  if (planted.some((path) => vite.config.configFileDependencies.includes(path))) return answer({});
  const wanted = new Set(files);
  const chosen = specifications.filter(({ moduleId }) => wanted.has(nameOf(moduleId)));
  process.exitCode = 0;
  const { unhandledErrors } = await vitest.runTestSpecifications(chosen, true);
  const modules = chosen.map(({ testModule }) => testModule);
  const results = modules
    .flatMap((module) => [...(module?.children.allTests() ?? [])])
    .map((test) => test.result());
  const reading = readingFiles();
  const allRead = config.setupFiles.some((path) => reading.has(path));
  return answer({
    // A test that passed on a retry has kept its errors.
    passed: results.filter(({ state, errors }) => state === "passed" && !errors?.length).length,
    ok: modules.every((module) => module?.ok()) && unhandledErrors.length === 0 && !process.exitCode,
    readers: chosen
      .filter(({ moduleId }) => allRead || reading.has(moduleId))
      .map(({ moduleId }) => nameOf(moduleId)),
  });
});
answer({});

// Runs the npm build of solc as `solc --standard-json`. Usage: node solc_driver.cjs SOLJSON ARGUMENTS...
const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");

const [soljson, ...flags] = process.argv.slice(2);
const unpacked = path.join(__dirname, "soljson.cjs");

// The package decodes and decompresses its compiler on every start. This keeps the result.
function unpack() {
  const source = fs.readFileSync(soljson, "utf8");
  const payload = source.search(/\}\)\(\s*"[A-Za-z0-9+/]{1000}/);
  if (payload < 0 || !source.slice(0, 200).includes('Module["wasmBinary"]')) return;
  const end = source.indexOf(");", payload) + 2;
  const { wasmBinary } = new Function(`${source.slice(0, end)} return Module;`)();
  fs.writeFileSync(path.join(__dirname, "solc.wasm"), new Uint8Array(wasmBinary));
  const header = 'var Module = { wasmBinary: require("fs").readFileSync(__dirname + "/solc.wasm") };';
  fs.writeFileSync(unpacked, header + source.slice(end));
}

function load() {
  // Most of the compiler runs briefly or never: checking and optimising all of it costs more than it saves.
  v8.setFlagsFromString("--wasm-lazy-validation");
  v8.setFlagsFromString("--wasm-tiering-budget=50000000");
  const solc = require(fs.existsSync(unpacked) ? unpacked : soljson);
  /** @param {string[]} names */
  const exported = (...names) => names.map((name) => solc[`_${name}`]).find(Boolean);
  const text = solc.UTF8ToString ?? solc.Pointer_stringify;
  return {
    version: () => text(exported("solidity_version", "version")()),
    // On the heap: as a string argument the input would go on the stack, which about 1.3 MB overflows.
    /** @param {Buffer} input */
    compile(input) {
      const pointer = exported("solidity_alloc", "malloc")(input.length + 1);
      solc.HEAPU8.set(input, pointer);
      solc.HEAPU8[pointer + input.length] = 0;
      return text(exported("solidity_compile", "compileStandard")(pointer, 0, 0));
    },
  };
}

async function main() {
  if (flags.includes("--prepare")) {
    unpack();
    console.log(load().version());
  } else if (flags.includes("--standard-json")) {
    const solc = load();
    process.stdout.write(solc.compile(Buffer.concat(await process.stdin.toArray())));
  } else {
    throw new Error("it answers only --version and --standard-json");
  }
}

// No process.exit(), which would cut piped output short.
main().catch((error) => {
  console.error(`The npm build of solc failed: ${error?.message ?? error}. A native solc may succeed.`);
  process.exitCode = 1;
});

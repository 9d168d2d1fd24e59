// Runs the npm build of solc as `solc --standard-json`. Usage: node solc_driver.cjs SOLJSON ARGUMENTS...
const fs = require("node:fs");

const [soljson, ...flags] = process.argv.slice(2);
const solc = require(soljson);
const exported = (...names) => names.map((name) => solc[`_${name}`]).find(Boolean);
const text = (pointer) => (solc.UTF8ToString ?? solc.Pointer_stringify)(pointer);

// On the heap: as a string argument it would go on the stack, which about 1.3 MB overflows.
function compile(input) {
  const pointer = exported("solidity_alloc", "malloc")(input.length + 1);
  solc.HEAPU8.set(input, pointer);
  solc.HEAPU8[pointer + input.length] = 0;
  return text(exported("solidity_compile", "compileStandard")(pointer, 0, 0));
}

if (flags.includes("--prepare")) {
  console.log(text(exported("solidity_version", "version")()));
} else if (flags.includes("--standard-json")) {
  process.stdout.write(compile(fs.readFileSync(0)));
} else {
  console.error("This solc is the npm build. It answers only --version and --standard-json.");
  process.exitCode = 2;
}

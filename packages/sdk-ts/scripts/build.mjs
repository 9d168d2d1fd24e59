// Compiles the sources twice, so that ESM and CommonJS consumers each get code and types of their own kind.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

function compile(...flags) {
  execFileSync("tsc", ["--project", "tsconfig.build.json", ...flags], { stdio: "inherit" });
}

rmSync("dist", { recursive: true, force: true });
compile("--outDir", "dist/esm");
compile("--outDir", "dist/cjs", "--module", "commonjs", "--moduleResolution", "bundler");
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');

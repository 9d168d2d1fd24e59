"""Biome and tsc on the library's JavaScript, with the example's own copies of both: part of `nox -s selflint`."""

import json
import subprocess
import sys

from gatewright.core.environment import for_tests
from gatewright.core.toolchain import node
from support import CHECKOUT, Repo

OPTIONS = {**dict.fromkeys(["noEmit", "allowJs", "checkJs", "strict", "skipLibCheck"], True), "module": "nodenext"}

if __name__ == "__main__":
    sources = [str(CHECKOUT / name) for name in Repo(CHECKOUT).git("ls-files", "tools/*js").splitlines()]
    with Repo(CHECKOUT).run() as run:
        sdk = run.workspace.named("sdk-ts", "the library's lint")
        tools = node.environment(run, sdk)
        modules = sdk.path / "node_modules"
        paths = {"vitest": [f"{modules}/vitest/dist/index.d.ts"], "vitest/node": [f"{modules}/vitest/dist/node.d.ts"]}
        options = {**OPTIONS, "types": ["node"], "typeRoots": [f"{modules}/@types"], "paths": paths}
        project = run.scratch("tsc") / "tsconfig.json"
        project.write_text(json.dumps({"compilerOptions": options, "files": sources}))
        commands = {
            CHECKOUT: [*tools.command("biome"), "check", "--error-on-warnings", "."],
            sdk.path: [*tools.command("tsc"), "--project", project],
        }
        env = tools.env(for_tests(run))
        sys.exit(max(subprocess.run(argv, cwd=cwd, env=env).returncode for cwd, argv in commands.items()))

"""Each major version of vitest matches `coverage.include` in its own way."""

import pytest

SIGN = "export function sign(x: number) {\n  if (x < 0) {\n    return -1;\n  }\n  return 1;\n}\n"
TEST = 'import { test } from "vitest";\nimport { sign } from "../src/sign";\ntest("it", () => sign(1));\n'


@pytest.mark.parametrize(
    ("version", "provider", "lines"),
    [("2.1.9", "v8", (4, 12)), ("3.2.4", "v8", (4, 12)), ("3.2.4", "istanbul", (2, 6)), ("4.0.8", "v8", (2, 6))],
)
def test_loaded_and_unloaded_files_are_measured(repo, version, provider, lines):
    tools = {"vitest": version, f"@vitest/coverage-{provider}": version, "vite": "5" if version < "4" else "6"}
    files = {
        ".gitignore": "node_modules\n",
        "package.json": {"name": "kit", "private": True, "devDependencies": tools},
        "vitest.config.mjs": f'export default {{ test: {{ coverage: {{ provider: "{provider}" }} }} }};',
        "src/sign.ts": SIGN,
        "src/never.ts": SIGN,
        "test/sign.test.ts": TEST,
    }
    result = repo.write(files).invoke("coverage.update")
    assert result.returncode == 0, result.stdout
    receipt = repo.receipt("coverage.update")
    figures = {row["metric"]: (row["covered"], row["total"]) for row in receipt["details"]["figures"]}
    assert (figures["lines"], receipt["not_run"]) == (lines, [])

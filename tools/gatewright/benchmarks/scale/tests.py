"""100,000 parametrised tests in 100 files, under the real pytest and vitest; then the receipts of their shards."""

from collections.abc import Iterator
from pathlib import Path

from support import Repo

from benchmarks.scale.meter import Cost, Growth, cost, growth
from benchmarks.scale.packages import node_workspace

_FILES, _SHARDS = 100, 4
_PYTEST = "import pytest\n\n@pytest.mark.parametrize('n', range({0}))\ndef test_sum(n): assert n + 1 > n\n"
_VITEST = """
    import {{ expect, test }} from "vitest";
    test.each([...Array({0}).keys()])("sums %i", (n) => expect(n + 1).toBeGreaterThan(n));
"""
_CONFIGURATION = """
    profiles.tests.stages = ["unit"]
    evidence.edges.tests = ["sdk:m0.test.ts > sums 1"]
"""


def rows(folder: Path) -> Iterator[Growth]:
    yield from growth(python, folder, 100_000)
    yield from growth(typescript, folder, 100_000)


def python(folder: Path, count: int) -> Iterator[Cost]:
    files = {f"tests/test_m{number}.py": _PYTEST.format(count // _FILES) for number in range(_FILES)}
    repo = Repo.create(folder).write(files).commit()
    yield cost(repo, "nox -s unit", f"{count:,} pytest tests")
    assert repo.receipt("unit")["counts"]["passed"] == count
    yield cost(repo, "invoke suites.check", f"{count:,} pytest tests")


def typescript(folder: Path, count: int) -> Iterator[Cost]:
    repo, about = Repo.create(folder).configure(_CONFIGURATION), f"{count:,} vitest tests"
    repo.write({**node_workspace("sdk"), "sdk/package.json": {"scripts": {"test": "vitest --no-isolate"}}})
    repo.write({f"sdk/m{number}.test.ts": _VITEST.format(count // _FILES) for number in range(_FILES)}).commit()
    cost(repo, "invoke suites.check")
    yield cost(repo, "invoke suites.run --suite edges", f"one required test among {about}")
    shards = [cost(repo, f"nox -s unit -- --shard {number}/{_SHARDS}") for number in range(1, _SHARDS + 1)]
    yield shards[0]._replace(work=f"{shards[0].work}, of {about}")
    yield cost(repo, "invoke evidence.check --profile tests", f"{about} in {_SHARDS} shards")
    assert repo.receipt("evidence.check")["checks"][0]["data"]["counts"]["passed"] == count
    yield cost(repo, "invoke ci.pack --job unit", about)
    yield cost(repo, "nox -s unit", about)
    yield cost(repo, "invoke evidence.check --profile tests", f"{about}, both whole and in shards")
    repo.nox("matrix(node22)", "--shard", f"1/{_FILES}")  # fetches that Node
    yield cost(repo, "nox -s matrix(node22)", about)

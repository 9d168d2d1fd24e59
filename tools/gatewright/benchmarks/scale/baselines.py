"""Baselines of 100,000 rows, measured by the real forge, solc and coverage.py, then read again as receipts.

Gas has that many named measurements, under 20 budgets with a `*`; storage that many variables; coverage that many
lines. No compiler builds 100,000 contracts in minutes, so 1,000 are sized, against a record of 100,000.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from support import FOUNDRY_TOML, PRAGMA, Repo

from benchmarks.gas import MANY
from benchmarks.scale.meter import Cost, Growth, cost, growth

_PER_FILE = 100
_RULE = "def rule{0}(n):\n    if n > {0}:\n        return n\n    return 0\n"
_EXERCISE = """
    from importlib import import_module
    import pytest

    @pytest.mark.parametrize("number", range({0}, {1}, 2))
    def test_rules(number):
        rules = vars(import_module(f"src.m{{number}}"))
        assert all(rule(1000) for name, rule in rules.items() if name.startswith("rule"))
"""


def rows(folder: Path) -> Iterator[Growth]:
    for part in (gas, contracts, coverage):
        yield from growth(part, folder, 100_000)


def gas(folder: Path, count: int) -> Iterator[Cost]:
    budgets = "".join(f'gas.budgets."{group}:*" = 1_000_000\n' for group in range(20))
    repo, about = _with_profile(folder, "gas.check", budgets), f"{count:,} named values"
    repo.write({"foundry.toml": FOUNDRY_TOML, "test/Many.t.sol": MANY.replace("COUNT", str(count))})
    cost(repo, "invoke forge.build")
    yield cost(repo, "invoke gas.update", f"{about}, all new")
    repo.commit()
    yield cost(repo, "invoke gas.check", f"{about}, none changed")
    cost(repo.edit("test/Many.t.sol", "21000", "42000"), "invoke forge.build")
    yield cost(repo, "invoke gas.diff", f"{about}, all higher")
    yield cost(repo, "invoke gas.check", f"{about}, all over the limit", code=1)
    yield cost(repo, "invoke evidence.check --profile one", "the receipts of those two", code=1)


def contracts(folder: Path, count: int) -> Iterator[Cost]:
    names = [f"C{number}" for number in range(count // _PER_FILE)]
    repo = _with_profile(folder, "contracts.check", f"contracts.upgradeable = {json.dumps(names)}")
    variables = "".join(f"uint128 v{number};\n" for number in range(_PER_FILE))
    repo.write({f"src/{name}.sol": f"{PRAGMA}contract {name} {{\n{variables}}}\n" for name in names})
    cost(repo.write({"foundry.toml": FOUNDRY_TOML}), "invoke forge.build")
    about = f"{count:,} storage variables in {len(names):,} contracts"
    yield cost(repo, "invoke contracts.update", f"{about}, with solc's analysis")
    sizes = json.loads(repo.read("baselines/sizes.json"))
    sizes["contracts"] |= {f"src/Old.sol:Old{number}": {"runtime": 1, "initcode": 2} for number in range(count)}
    repo.write({"baselines/sizes.json": sizes}).commit()
    yield cost(repo, "invoke contracts.check", f"{about}, {count:,} recorded sizes")
    yield cost(repo, "invoke evidence.check --profile one", "its receipt")


def coverage(folder: Path, count: int) -> Iterator[Cost]:
    modules, repo = count // _PER_FILE, _with_profile(folder, "coverage.check", 'stages."coverage.check".shards = 2')
    rules = "".join(map(_RULE.format, range(_PER_FILE // 4)))
    repo.write({"sdk/pyproject.toml": "", **{f"sdk/src/m{number}.py": rules for number in range(modules)}})
    repo.write({f"sdk/test_half{half}.py": _EXERCISE.format(half, modules) for half in range(2)})
    about = f"{count:,} lines in {modules:,} files"
    yield cost(repo, "invoke coverage.update", about)
    repo.commit()
    yield cost(repo, "invoke coverage.check", about)
    for shard in ("1/2", "2/2"):
        cost(repo, f"invoke coverage.check --shard {shard}")
    yield cost(repo, "invoke ci.merge --profile one", f"{about}, from 2 shards")


def _with_profile(folder: Path, stage: str, more: str = "") -> Repo:
    return Repo.create(folder).configure(f'profiles.one.stages = ["{stage}"]\n{more}\n')

"""The mutation commands on a register of 100,000 sites, in Python modules of 100 sites with a test file each.

The register is written without a run. Trying every mutant would take hours, so `run` and `update` take one module:
what is left to grow is reading the sites and the register, copying the tree, and the unmutated tests.
"""

from collections.abc import Iterator
from pathlib import Path

from gatewright.engines.mutation.mutant import Outcome, Test
from gatewright.gates.mutation import inventory, register
from support import Repo

from benchmarks.scale.meter import Cost, Growth, cost, growth

RULE = """
def rule{number}(amount, limit):
    if amount > limit:
        return amount - limit
    return amount + 7
"""
TEST = """
def test_rules():
    rules = [rule for name, rule in vars(rules_of).items() if name.startswith("rule")]
    assert all((rule(2, 2), rule(5, 2)) == (9, 3) for rule in rules)
"""


def rows(folder: Path) -> Iterator[Growth]:
    yield from growth(sites, folder, 100_000)


def sites(folder: Path, count: int) -> Iterator[Cost]:
    repo, about = registered(folder, count), f"{count:,} sites"
    yield cost(repo, "invoke mutation.check", about)
    yield cost(repo, "invoke mutation.run --path src/m0.py", about)
    yield cost(repo, "invoke mutation.update --path src/m0.py", about)


def registered(folder: Path, count: int) -> Repo:
    repo, source = Repo.create(folder), "\n".join(RULE.format(number=number) for number in range(20))
    for module in (f"m{number}" for number in range(count // 100)):
        repo.write({f"src/{module}.py": source, f"tests/test_{module}.py": f"import {module} as rules_of\n{TEST}"})
    with repo.run() as run:
        mutants = inventory.of(run, run.workspace.named("root", "")).mutants
    killers = (Test("root", f"tests/test_{Path(each.source.file).name}::test_rules") for each in mutants)
    caught = (Outcome("caught", "unit", (killer,)) for killer in killers)
    entries = (register.entry_for(*each, None) for each in zip(mutants, caught, strict=True))
    return repo.write({register.FILE: register.render(entries)}).commit()

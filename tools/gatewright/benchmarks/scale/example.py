"""Every session and task on a copy of the example, after one `verify` has installed and compiled everything.

The library's own test suites and these benchmarks are left out: they are no part of a user's repository.
"""

from collections.abc import Iterator
from pathlib import Path

from ci.fake_github import FakeGitHub
from support import Repo

from benchmarks.scale.meter import Cost, cost

_SESSIONS = ("lint", "typecheck", "unit", "invariant", "integration", "fork", "e2e")
_LEGS = ("matrix(node22)", "matrix(python3.12)")
_TASKS = (
    *("--list", "plan", "doctor --no-matrix", "suites.run", "suites.check", "forge.build", "forge.test", "forge.fmt"),
    *("fmt", "tool -- forge --version"),
    *("gas.check", "gas.update", "gas.diff", "gas.variance", "contracts.check", "contracts.update"),
    *("coverage.check", "coverage.update", "mutation.check", "mutation.run", "mutation.update", "package.gate"),
    *("differential.run", "audit.quality", "audit.scope", "docs.check"),
    *("fork.status", "fork.warm", "fork.exec -- true", "fork.facts", "fork.pin --block 20", "fork.prune"),
    *("ci.plan", "ci.run --parts unit", "ci.pack --job unit", "ci.forks --chain local"),
)


def rows(folder: Path) -> Iterator[Cost]:
    repo = Repo.example(folder)
    yield cost(repo, "invoke verify", "first in a fresh clone")
    yield cost(repo, "invoke verify")
    yield cost(repo, "invoke evidence.check")
    yield _comment(repo)
    yield from (cost(repo, f"nox -s {session}") for session in _SESSIONS)
    yield cost(repo, "nox -s live", "refused, as the example has no live test", code=1)
    for leg in _LEGS:
        repo.nox(leg)
        yield cost(repo, f"nox -s {leg}")
    yield from (cost(repo, f"invoke {task}") for task in _TASKS)
    yield cost(repo, "invoke ci.merge", "with no shard to merge")
    yield cost(repo, "invoke ci.prefetch --chain local", "with no older pin")
    yield cost(repo, "invoke watch", "until it is ready", until="Watching")
    yield cost(repo, "invoke anvil.up --port 0", "until it serves", until="http://")
    # The example is on no registry, so a small published package stands in.
    yield cost(repo, "invoke ci.published --release ethers@6.13.4")


def _comment(repo: Repo) -> Cost:
    with FakeGitHub() as github:
        github.open_pull(1, commit := repo.git("rev-parse", "HEAD"))
        github.finish_run(1, commit)
        env = {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": "team/protocol", "GITHUB_TOKEN": "made-up"}
        command = "invoke ci.comment --run-id 1 --evidence .gatewright/receipts/evidence.check.json"
        return cost(repo, command, env=env)._replace(work="`invoke ci.comment`, to a stand-in for GitHub on loopback")

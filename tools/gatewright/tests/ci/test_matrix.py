"""The jobs, their seeds, and what each is handed."""

import os

import pytest
from fork.helpers import table
from gatewright.core import secrets
from gatewright.core.errors import GateFailed, UsageError
from gatewright.gates.ci import builds, matrix, needs, parts, published, runtimes, secret, seeds
from gatewright.gates.package import releases

TEST = "def test_it():\n    assert 1 + 1 == 2\n"
URL = "https://rpc.example/v2/k3yF0rTest1ngOnly"
LEGS = [("node", "22"), ("python", "3.12")]


@pytest.fixture
def project(repo, monkeypatch):
    monkeypatch.setattr(runtimes, "declared", lambda _: LEGS)
    tiers = {f"tests/{tier}/test_{x}.py": TEST for tier in ("unit", "integration", "fork", "e2e") for x in "abcdef"}
    return repo.write({**tiers, "src/sums.py": "def one(x):\n    return x + 1\n"}).configure(table()).commit()


def jobs(repo, profile="pr"):
    with repo.run() as run:
        return {job.name: job for job in matrix.jobs(run, profile, 5)}


def test_the_legs_are_those_that_nox_lists(repo):
    def declared(noxfile):
        with repo.write({"noxfile.py": noxfile}).run() as run:
            return runtimes.declared(run)

    template = repo.read("noxfile.py")
    own = template.replace("RUNTIMES = ", 'print("hello")\nRUNTIMES = ["node18", "python3.10"] or ')
    assert declared(own) == [("node", "18"), ("python", "3.10")]
    assert declared("import nox\n@nox.session\ndef other(session): ...\n") == []
    with pytest.raises(UsageError, match=r"Correct noxfile\.py"):
        declared("import nox\nnonsense(")
    with pytest.raises(UsageError, match="node22"):
        declared(own.replace("node18", "deno2"))


def test_every_part_is_in_exactly_one_job_and_idle_ones_start_no_runner(project):
    dealt = jobs(project.configure(table() + "[tool.gatewright.stages.unit]\nshards = 16\n"))
    names = [name for job in dealt.values() for name in job.parts.split(",")]
    assert len(names) == len(set(names)) and sum(name.startswith("unit-") for name in names) == 16
    assert 1 < sum(name.startswith("unit-") for name in dealt) <= 6
    assert {"invariant", "gas.check", "matrix-node22"} <= {*dealt["static"].parts.split(",")}
    assert "matrix-python3.12" in dealt and "e2e" not in names and "live" not in names


def test_only_jobs_that_fork_get_the_caches_and_the_secret(project):
    dealt = jobs(project, "nightly")
    assert dealt["chain-python3.12"].parts == "integration-python3.12,fork-python3.12,e2e-python3.12"
    assert "chain-node22" not in dealt
    assert [name for name, job in dealt.items() if job.forks or job.secret] == ["fork", "chain-python3.12"]


def test_a_gate_on_the_docs_facts_gets_the_fork_cache_and_both_endpoints(project):
    gate = '[tool.gatewright.gates.facts]\nfunction = "gatewright.gates.facts:check"\n'
    project.configure(table() + gate + '[tool.gatewright.facts.confirm.base]\nurl-env = ["SECOND"]\n')
    assert jobs(project)["facts"].forks
    with project.run() as run:
        assert needs.variables(*parts.named(run, "pr", ["facts"])) == ["BASE_RPC_URL", "SECOND"]


def test_the_jobs_are_the_same_with_and_without_an_optional_endpoint(project, monkeypatch):
    without = jobs(project.configure(table("required = false\n")))
    monkeypatch.setenv("BASE_RPC_URL", URL)
    assert jobs(project) == without and without["fork"].secret


def test_a_change_runs_its_own_mutants_once_the_gate_is_adopted(project):
    def mutation(settings, profile="pr"):
        with project.configure(settings).run() as run:
            return [step.run.options.changed for step in parts.steps(run, profile) if step.stage.name == "mutation.run"]

    adopted = "[tool.gatewright.mutation]\n"
    assert (mutation(""), mutation(adopted), mutation(adopted, "weekly")) == ([], [True], [False])
    assert mutation(adopted + '[tool.gatewright.profiles.pr]\nwithout = ["mutation.run"]\n') == []


def test_more_jobs_than_github_runs_are_refused(project, monkeypatch):
    monkeypatch.setattr(matrix, "MOST_JOBS", 3)
    with pytest.raises(UsageError, match="Lower `shards`"):
        jobs(project)


def test_a_seed_follows_the_pull_request_and_survives_a_retry(repo, monkeypatch):
    def seed(event, ref="refs/pull/1/merge", sha="a", run_id="1", attempt="1", **options):
        for name, value in {
            "EVENT_NAME": event,
            "REF": ref,
            "SHA": sha,
            "RUN_ID": run_id,
            "RUN_ATTEMPT": attempt,
        }.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        with repo.run(**options) as run:
            return seeds.for_event(run)

    assert seed("pull_request") == seed("pull_request", sha="b", run_id="2", attempt="2")
    assert seed("pull_request") != seed("pull_request", ref="refs/pull/2/merge")
    assert seed("schedule") == seed("schedule", attempt="2") != seed("schedule", run_id="2")
    assert seed("push") == seed("push", run_id="2") != seed("push", sha="b")
    assert (seed("push", seed=0), seed("", run_id="")) == (0, 1)


def test_baselines_and_fork_caches_keep_the_configured_seed(project):
    with project.run(seed=77) as run:
        used = {parts.name(step): step.run.seed for step in parts.steps(run, "nightly")}
    pinned = {"gas.check", "coverage.check", "mutation.check", "fork", "fork-python3.12"}
    assert {name for name, seed in used.items() if seed != 77} == pinned


@pytest.fixture
def unpack(project, monkeypatch):
    def unpack(text, part):
        monkeypatch.setattr(os, "environ", {**os.environ, secret.NAME: text})
        with project.run() as run:
            return secret.unpack(run, needs.variables(*parts.named(run, "pr", [part])))

    return unpack


@pytest.mark.parametrize(
    "text",
    [f"BASE_RPC_URL={URL}", f'\ufeff# ours\r\n\r\nexport BASE_RPC_URL = "{URL}"\r\nPRIVATE_KEY=0x11\r\n'],
)
def test_a_job_takes_from_the_secret_only_what_its_stages_may_read(unpack, text):
    assert unpack(text, "unit") == {}
    assert unpack(text, "fork") == {"BASE_RPC_URL": URL}
    assert os.environ["BASE_RPC_URL"] == URL and not {secret.NAME, "PRIVATE_KEY"} & os.environ.keys()
    assert secrets.mask(URL) == "***"


@pytest.mark.parametrize("text", [URL, f"{URL}?key=abc"])
def test_a_bare_url_in_the_secret_is_refused_without_showing_it(unpack, text):
    with pytest.raises(UsageError, match="BASE_RPC_URL=") as refusal:
        unpack(text, "fork")
    assert "k3y" not in str(refusal.value)


def test_a_build_cache_never_covers_a_file_of_the_repository(repo):
    profiles = '[profile.default]\nout = "src"\n[profile.far]\nout = "../../out"\n[profile.own]\ncache_path = "tmp/c"\n'
    with repo.write({"a/foundry.toml": profiles, "a/src/A.sol": "//"}).run() as run:
        assert builds.folders(run) == ["a/out", "a/cache", "a/tmp/c", ".gatewright/forge", ".gatewright/chain"]


def test_a_build_key_moves_only_with_the_sources_and_a_release_has_none(project):
    def key(files, profile="pr"):
        return jobs(project.write(files), profile)["unit"].build_key

    first = key({"foundry.toml": "", "src/A.sol": "//"})
    assert key({"README.md": "."}) == first != key({"src/A.sol": "// edited"})
    assert first and not key({}, "release")


def test_the_published_check_takes_the_manifests_versions_and_waits_for_the_registry(repo, monkeypatch):
    asked = []

    def archives():
        asked.append(None)
        if len(asked) < 3:
            raise GateFailed("Not yet.")

    monkeypatch.setattr(published, "_PAUSE", 0)
    monkeypatch.setattr(releases, "of_published", lambda *_: releases.Release("", "npm", "", "registry", archives))
    monkeypatch.setattr(published.package, "check", lambda _, published: published)
    python = '[build-system]\n[project]\nname = "My_Sdk"\nversion = "2.0"\n'
    repo.write({"a/package.json": {"name": "@x/a", "version": "1.2.3"}, "b/pyproject.toml": python})
    with repo.write({"c/package.json": {"name": "c", "private": True}}).run() as run:
        assert (published.check(run, [], 60), len(asked)) == (["npm:@x/a@1.2.3", "pypi:my-sdk@2.0"], 4)
    with (
        repo.edit("b/pyproject.toml", 'version = "2.0"', "").run() as run,
        pytest.raises(UsageError, match="--release"),
    ):
        published.check(run, [], 0)

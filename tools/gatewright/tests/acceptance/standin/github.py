"""Plays a repository's workflows for an event, one job after another, each in a clone of its own."""

import json
import os
import shlex

from acceptance.standin.expressions import expand, holds, text
from acceptance.standin.steps import Job, load
from acceptance.standin.storage import Artifacts, Cache
from support import BIN

MAIN = "refs/heads/main"
REPOSITORY = "team/protocol"
# For a repository without a lockfile: `uv run` uses the environment of these tests.
_BORROWING_UV = """#!/bin/sh
case "$1" in
  sync) ;;
  run) shift; PATH={bin}:$PATH; exec "$@" ;;
  *) exec {bin}/uv "$@" ;;
esac
"""


class GitHub:
    """`origin` is a `Repo` whose default branch is main."""

    def __init__(self, origin, folder, *, real_uv=False):
        self.origin, self.folder, self.secrets, self.runs, self.api_url = origin, folder, {}, {}, ""
        self.cache = Cache(folder / "cache", MAIN)
        (shims := folder / "bin").mkdir(parents=True)
        if real_uv:
            (shims / "uv").symlink_to(BIN / "uv")
        else:
            (shims / "uv").write_text(_BORROWING_UV.format(bin=shlex.quote(str(BIN))))
            (shims / "uv").chmod(0o755)
        # One environment for all jobs, since installing it is uv's work and takes long.
        self.uv = {"PATH": f"{shims}:{os.environ['PATH']}", "UV_PROJECT_ENVIRONMENT": str(folder / "venv")}

    def on_main(self, workflow, event="push", payload=None, **options):
        sha = self.origin.git("rev-parse", "main")
        return Run(self, event, MAIN, sha, payload or {}, self.secrets, **options).play(workflow)

    def pull_request(self, number, branch, *, from_fork=False, **options):
        """The jobs get the merge of the branch into main, and from a fork no secret."""
        git = self.origin.git
        base, head = git("rev-parse", "main", branch).split()
        merged = git(
            "commit-tree", git("merge-tree", "--write-tree", base, head), "-p", base, "-p", head, "-m", "Merge"
        )
        git("update-ref", ref := f"refs/pull/{number}/merge", merged)
        payload = {"pull_request": {"number": number, "base": {"sha": base}, "head": {"sha": head}}}
        return Run(self, "pull_request", ref, merged, payload, {} if from_fork else self.secrets, **options).play(
            "ci.yml"
        )


class Run:
    """`jobs` holds those that started, by name. A `lost_job` dies before its first step."""

    def __init__(self, github, event, ref, sha, payload, secrets, *, inputs=None, lost_job=None, lost_artifacts=()):
        self.github, self.id, self.jobs = github, len(github.runs) + 1, {}
        self.lost_job, self.lost_artifacts, self.outputs = lost_job, lost_artifacts, {}
        github.runs[self.id] = self
        self.artifacts = Artifacts(github.folder / "artifacts" / str(self.id))
        (event_file := github.folder / f"event{self.id}.json").write_text(json.dumps(payload))
        facts = {"event_name": event, "ref": ref, "sha": sha, "run_id": str(self.id), "repository": REPOSITORY}
        facts |= {"base_ref": "main" if event == "pull_request" else "", "api_url": github.api_url}
        self.variables = {f"GITHUB_{name.upper()}": value for name, value in facts.items()}
        self.variables |= {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(event_file)}
        context = {**facts, "event": payload, "token": "the-runs-own-token"}
        self._scope = {"github": context, "secrets": secrets, "inputs": inputs or {}}

    @property
    def failed(self):
        return sorted(name for name, job in self.jobs.items() if job.failed)

    def play(self, name):
        self._workflow_name, workflow = name, self._load(name)
        assert self._scope["github"]["event_name"] in workflow["on"]
        self._workflow(workflow, self._scope)
        return self

    def retry_failed(self):
        """GitHub's "Re-run failed jobs": those that passed keep their outputs and artifacts."""
        self.lost_job, self.lost_artifacts = None, ()
        self.jobs = {name: job for name, job in self.jobs.items() if not job.failed}
        return self.play(self._workflow_name)

    def receipt(self, name):
        (path,) = self.artifacts.folder.glob(f"gatewright-evidence/receipts/**/{name}.json")
        return json.loads(path.read_text())

    def _load(self, name):
        path = self.github.folder / "workflow.yml"
        path.write_text(self.github.origin.git("show", f"{self._scope['github']['sha']}:.github/workflows/{name}"))
        return load(path)

    def _workflow(self, workflow, outer):
        finished = {}
        for id, job in workflow["jobs"].items():
            wanted = job.get("needs", [])
            needs = {name: finished[name] for name in ([wanted] if isinstance(wanted, str) else wanted)}
            all_passed = all(each["result"] == "success" for each in needs.values())
            statuses = {"success": lambda ok=all_passed: ok, "always": lambda: True, "cancelled": lambda: False}
            scope = {**outer, **statuses, "needs": needs}
            if not holds(job.get("if"), scope):
                finished[id] = {"result": "skipped", "outputs": {}}
            elif "uses" in job:
                self._call(job, scope)
            else:
                results = [self._job(workflow, id, job, {**scope, "matrix": leg}) for leg in _legs(job, scope)]
                finished[id] = {"result": min(results), "outputs": self.outputs.get(id, {})}

    def _call(self, job, scope):
        called = self._load(job["uses"].removeprefix("./.github/workflows/"))
        given = {name: text(value) for name, value in expand(job["with"], scope).items()}
        self._workflow(called, {**scope, "inputs": given, "secrets": expand(job.get("secrets", {}), scope)})

    def _job(self, workflow, id, settings, scope):
        name = expand(settings["name"], scope)
        if name not in self.jobs:
            env = expand({**workflow.get("env", {}), **settings.get("env", {})}, scope)
            self.jobs[name] = job = Job(self, name, scope, {key: text(value) for key, value in env.items()})
            job.failed = name == self.lost_job
            steps = job.play([] if job.failed else settings["steps"])
            outputs = expand(settings.get("outputs", {}), {**scope, "steps": steps})
            self.outputs[id] = {key: text(value) for key, value in outputs.items()}
            print(f"===== run {self.id}, {name}: {job.result}\n{job.log}")
        return self.jobs[name].result


def _legs(job, scope):
    legs = expand(job["strategy"]["matrix"]["include"], scope) if "strategy" in job else [{}]
    assert 1 <= len(legs) <= 256, "GitHub refuses an empty matrix"
    return legs

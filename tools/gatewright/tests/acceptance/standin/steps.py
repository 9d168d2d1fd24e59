"""One job on a fresh runner: `run` steps in bash, local actions from the clone, and stand-ins for the others."""

import hashlib
import os
import re
import shutil
import subprocess

import yaml
from acceptance.standin.expressions import expand, holds, text

_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_STEP_SUMMARY")


def load(path):
    """YAML 1.1 reads the key `on` as true."""
    return {"on" if key is True else key: value for key, value in yaml.safe_load(path.read_text()).items()}


class Job:
    """`log` is unmasked but for `::add-mask::` lines, so that a test sees whatever the product printed."""

    def __init__(self, run, name, scope, env):
        self.name, self.log, self.summary, self.failed, self.had_secret = name, "", "", False, False
        self._run, self._github, self._scope, self._env = run, run.github, scope, env
        self._workspace, self._temp = run.github.folder / "work" / "repo", run.github.folder / "work" / "_temp"

    @property
    def result(self):
        return "failure" if self.failed else "success"

    def play(self, steps):
        shutil.rmtree(self._workspace.parent, ignore_errors=True)
        for folder in (self._workspace, self._temp):
            folder.mkdir(parents=True)
        return self._steps(steps, self._scope["inputs"])

    def _steps(self, steps, inputs):
        done = {}
        for step in steps:
            scope = {**self._scope, **self._functions(), "inputs": inputs, "steps": done, "env": self._env}
            scope["runner"] = {"os": "Linux", "arch": "X64", "temp": str(self._temp)}
            outcome, outputs = self._step(step, scope) if holds(step.get("if"), scope) else ("skipped", {})
            self.failed |= outcome == "failure" and not step.get("continue-on-error")
            done[step.get("id")] = {"outcome": outcome, "outputs": outputs}
        return done

    def _functions(self):
        def hash_files(*patterns):
            paths = sorted({path for pattern in patterns for path in self._workspace.glob(pattern)})
            return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()

        statuses = {"success": lambda: not self.failed, "always": lambda: True, "cancelled": lambda: False}
        return {**statuses, "hashFiles": hash_files}

    def _step(self, step, scope):
        if "run" in step:
            assert "${{" not in step["run"]
            return self._shell(step["run"], _texts(expand(step.get("env", {}), scope)))
        given, action = _texts(expand(step.get("with", {}), scope)), step["uses"].partition("@")[0]
        if action.startswith("./"):
            return self._composite(load(self._workspace / action / "action.yml"), given)
        stand_in = getattr(self, "_" + re.sub(r"\W", "_", action.partition("/")[2]))
        return "success", stand_in(**{name.replace("-", "_"): value for name, value in given.items()}) or {}

    def _composite(self, action, given):
        assert given.keys() <= action["inputs"].keys()
        self._steps(action["runs"]["steps"], {name: each["default"] for name, each in action["inputs"].items()} | given)
        return self.result, {}

    def _shell(self, script, env):
        paths = {name: self._temp / name for name in _FILES}
        for path in paths.values():
            path.write_text("")
        self.had_secret |= bool(env.get("GATEWRIGHT_SECRET_ENV"))
        ours = {"GITHUB_WORKSPACE": self._workspace, "RUNNER_TEMP": self._temp, **paths}
        settings = {**os.environ, **self._run.variables, **self._env, **env, **{k: str(v) for k, v in ours.items()}}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        ended = subprocess.run(["bash", "-ec", script], cwd=self._workspace, env=settings, text=True, **streams)
        self.log += f"$ {script}\n" + re.sub(r"(?m)^::add-mask::.*", "::add-mask::***", ended.stdout)
        self.summary += paths["GITHUB_STEP_SUMMARY"].read_text()
        self._env.update(_assignments(paths["GITHUB_ENV"]))
        return "failure" if ended.returncode else "success", _assignments(paths["GITHUB_OUTPUT"])

    def _checkout(self, submodules="", persist_credentials="true", fetch_depth="1"):
        """Detached, with no local branch and no origin/HEAD; one commit unless more are asked for."""
        assert not any(self._workspace.iterdir()), "a checkout would delete what is there"
        origin, event = self._github.origin.root.as_uri(), self._scope["github"]
        history = ["+refs/heads/*:refs/remotes/origin/*"] if fetch_depth == "0" else [f"--depth={fetch_depth}"]
        for words in (["init"], ["fetch", origin, *history, event["sha"]], ["checkout", "--detach", event["sha"]]):
            subprocess.run(["git", *words], cwd=self._workspace, check=True, capture_output=True)

    def _setup_uv(self, enable_cache, save_cache):
        self._env.update(self._github.uv)

    def _cache_restore(self, path, key, restore_keys=""):
        ref, paths = self._scope["github"]["ref"], path.strip().splitlines()
        matched = self._github.cache.restore(ref, self._workspace, paths, key, restore_keys.split())
        self.log += f"restored: {matched}\n"
        hit = {"cache-matched-key": matched, "cache-hit": text(matched == key)} if matched else {}
        return {"cache-primary-key": key, **hit}

    def _cache_save(self, path, key):
        self._github.cache.save(self._scope["github"]["ref"], self._workspace, path.strip().splitlines(), key)

    def _upload_artifact(self, name, path, include_hidden_files="", overwrite="", **_):
        switches = {"hidden": include_hidden_files == "true", "overwrite": overwrite == "true"}
        if name not in self._run.lost_artifacts:
            self._run.artifacts.upload(name, self._workspace / path, **switches)

    def _download_artifact(self, pattern, merge_multiple, path, run_id="", github_token=""):
        assert merge_multiple == "true"
        source = self._github.runs[int(run_id)] if github_token else self._run
        source.artifacts.download_merged(pattern, self._workspace / path)


def _texts(values):
    return {name: text(value) for name, value in values.items()}


def _assignments(path):
    found = re.finditer(r"(?ms)^([\w-]+)(?:<<(\w+)\n(.*?)\n\2|=([^\n]*))$", path.read_text())
    return {each[1]: each[3] if each[2] else each[4] for each in found}

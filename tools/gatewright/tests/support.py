"""Throwaway repositories, and the real commands run in them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
from gatewright.core.options import Options
from gatewright.core.run import Run

CHECKOUT = Path(__file__).parents[3]
BIN = Path(sys.executable).parent

SOLC = "0.8.30"
FOUNDRY_TOML = f'[profile.default]\nsolc = "{SOLC}"\n'
PRAGMA = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.0;\n"
VM = "Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D)"


class Repo:
    """A git repository with the template's noxfile.py and tasks.py."""

    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root):
        repo = cls(root)
        root.mkdir(parents=True, exist_ok=True)
        repo.git("init", "-q", "-b", "main")
        for name in ("noxfile.py", "tasks.py"):
            shutil.copy(CHECKOUT / name, root)
        ignored = "out/\ncache/\nnode_modules\ndist/\n__pycache__/\n.*_cache/\n.hypothesis/\n.env\n"
        return repo.write({".gitignore": ignored}).configure("")

    @classmethod
    def example(cls, root):
        """A committed copy of the whole template, as a fresh clone would be."""
        for name in cls(CHECKOUT).git("ls-files", "-z", "-co", "--exclude-standard").split("\0"):
            if (CHECKOUT / name).is_file():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(CHECKOUT / name, root / name)
        repo = cls(root)
        repo.git("init", "-q", "-b", "main")
        return repo.commit()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                content = json.dumps(content, indent=2)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return self

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}"
        (self.root / name).write_text(text.replace(old, new, 1))
        return self

    def configure(self, toml):
        """Replace pyproject.toml; `toml` follows the `[tool.gatewright]` line."""
        return self.write({"pyproject.toml": "[tool.gatewright]\n" + textwrap.dedent(toml)})

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *args], cwd=self.root, text=True).strip("\n")

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def start(self, program, *args, env=None):
        """Start a program of the test environment, with standard error merged into standard output."""
        return subprocess.Popen(
            [shutil.which(program, path=BIN) or program, *map(str, args)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, program, *args, env=None):
        """Run it to its end: `.returncode` and `.stdout`. pytest shows the output when the test fails."""
        with self.start(program, *args, env=env) as child:
            output = child.communicate()[0]
        print(f"$ {program}", *args, f"\n{output}")
        return subprocess.CompletedProcess(child.args, child.returncode, output)

    def invoke(self, *args, env=None):
        return self.call("invoke", *args, env=env)

    def nox(self, session, *flags, env=None):
        return self.call("nox", "-s", session, "--", *flags, env=env)

    def rerun(self, result):
        """Run the first command that a failed run printed for rerunning a test."""
        return self.call(*shlex.split(result.stdout.partition("rerun: uv run ")[2].partition("\n")[0]))

    def receipt(self, name):
        return json.loads(self.read(f".gatewright/receipts/{name}.json"))

    def outcomes(self, name):
        """The outcome of each check in a receipt, by id."""
        return {check["id"]: check["outcome"] for check in self.receipt(name)["checks"]}

    def run(self, **options):
        """A `Run` for calling the library in this process; use it in a `with` block."""
        return Run(self.root, Options(**options))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

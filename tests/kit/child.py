"""A process that answers each line of JSON with one. lines.mjs is the other end, for Node."""

import json
import re
import select
import subprocess

_PATIENCE = 120  # seconds


class Child:
    """Its standard error is the test's, so pytest shows it with a failure."""

    def __init__(self, *command):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def send(self, message):
        # JavaScript would round a large number, so integers travel as text: "123n".
        tagged = json.loads(json.dumps(message), parse_int=lambda digits: f"{digits}n")
        print(json.dumps(tagged), file=self._process.stdin, flush=True)

    def receive(self):
        ready, _, _ = select.select([self._process.stdout], [], [], _PATIENCE)
        line = self._process.stdout.readline() if ready else ""
        if not line:
            raise RuntimeError(f"{self._process.args} {'ended' if ready else 'hung'} without an answer")
        return json.loads(re.sub(r'"(-?\d+)n"', r"\1", line))

    def ask(self, message):
        self.send(message)
        return self.receive()

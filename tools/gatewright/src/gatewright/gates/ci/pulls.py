"""Keeps one comment on the pull request of a finished run, through GitHub's REST API.

This runs with a token that can write. Which pull request it writes to is asked of GitHub, never read from the
run's artifact, which the pull request's author controls.
"""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import msgspec

from gatewright.core import files, secrets
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.gates import receipts
from gatewright.gates.verdict import Table

T = TypeVar("T")

_AUTHOR = "github-actions[bot]"
_PAGE = 100
_LARGEST_RECEIPT = 8 * 2**20


class _User(msgspec.Struct):
    login: str


class _Repository(msgspec.Struct):
    id: int
    owner: _User


class WorkflowRun(msgspec.Struct):
    event: str
    conclusion: str | None
    html_url: str
    head_sha: str
    head_branch: str | None
    head_repository: _Repository | None


class _Head(msgspec.Struct):
    sha: str
    repo: _Repository | None


class _Pull(msgspec.Struct):
    number: int
    head: _Head


class _Comment(msgspec.Struct):
    id: int
    user: _User | None
    body: str = ""


class _Details(msgspec.Struct):
    figures: list[Table] = []


class _Evidence(msgspec.Struct):
    details: _Details


def figures(receipt: Path) -> list[Table]:
    """The tables in a receipt of `evidence.check`; none if the run did not get that far."""
    if not receipt.is_file():
        return []
    if receipt.stat().st_size > _LARGEST_RECEIPT:
        raise UsageError(f"{receipt} is over the limit of {_LARGEST_RECEIPT >> 20} MiB.", "See the run's summary.")
    return files.read_stored(receipt, _Evidence, schema=receipts.SCHEMA).details.figures


def workflow_run(run_id: int) -> WorkflowRun:
    return _call("GET", f"actions/runs/{run_id}", WorkflowRun)


def still_at(run: WorkflowRun) -> list[int]:
    """The open pull requests whose head is the run's commit. A run of a fork's does not list its own."""
    if run.event != "pull_request" or not run.head_repository:
        return []
    pulls = _listed("pulls", _Pull, state="open", head=f"{run.head_repository.owner.login}:{run.head_branch}")
    return [pull.number for pull in pulls if (pull.head.sha, pull.head.repo) == (run.head_sha, run.head_repository)]


def post(number: int, marker: str, body: str) -> None:
    """Replace our comment that starts with `marker`, or write the first."""
    comments = _listed(f"issues/{number}/comments", _Comment)
    ours = next((each for each in comments if each.user == _User(_AUTHOR) and each.body.startswith(marker)), None)
    method, path = ("PATCH", f"issues/comments/{ours.id}") if ours else ("POST", f"issues/{number}/comments")
    _call(method, path, _Comment, {"body": body})


def _listed(path: str, shape: type[T], **query: str) -> Iterator[T]:
    for page in count(1):
        found = _call("GET", f"{path}?{urlencode({**query, 'per_page': _PAGE, 'page': page})}", list[shape])  # type: ignore[valid-type]
        yield from found
        if len(found) < _PAGE:
            return


def _call(method: str, path: str, shape: type[T], body: object = None) -> T:
    api, repository, token = map(_setting, ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN"))
    secrets.register(token)
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = None if body is None else msgspec.json.encode(body)
    request = Request(f"{api}/repos/{repository}/{path}", data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urlopen(request, timeout=30) as response:
            return msgspec.json.decode(response.read(), type=shape)
    except HTTPError as error:
        remedy = "Check the run's id, and that the job may have `actions: read` and `pull-requests: write`."
        raise CouldNotRun(f"GitHub answered {method} {path} with {error.code}.", remedy) from None
    except (OSError, msgspec.DecodeError) as error:
        raise CouldNotRun(f"GitHub did not answer {method} {path}: {error}.", "Run the job again.") from None


def _setting(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise UsageError(f"{name} is not set.", "This command is for the comment workflow.")
    return value

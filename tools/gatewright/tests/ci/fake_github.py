"""The four REST calls of the comment, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

BOT = {"login": "github-actions[bot]"}
FORK = {"id": 2, "owner": {"login": "contributor"}}


class FakeGitHub:
    def __init__(self):
        self.runs, self.pulls, self.comments, self.tokens = {}, [], [], set()
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def open_pull(self, number, sha, repo=FORK):
        self.pulls.append({"number": number, "head": {"sha": sha, "ref": "topic", "repo": repo}})

    def finish_run(self, id, sha, conclusion="success", event="pull_request"):
        head = {"head_sha": sha, "head_branch": "topic", "head_repository": FORK}
        self.runs[id] = {
            "id": id,
            "event": event,
            "conclusion": conclusion,
            "html_url": f"{self.url}/runs/{id}",
            **head,
        }
        return self.runs[id]

    def add_comment(self, number, body, user=BOT):
        self.comments.append({"id": len(self.comments), "issue": number, "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method, path, query, body):
        number = int(found[0]) if (found := re.search(r"\d+", path)) else None
        match method, re.sub(r"\d+", "N", path).split("/", 4)[4]:
            case "GET", "actions/runs/N":
                return self.runs.get(number)
            case "GET", "pulls":
                return _page([each for each in self.pulls if _label(each["head"]) == query["head"]], query)
            case "GET", "issues/N/comments":
                return _page([each for each in self.comments if each["issue"] == number], query)
            case "POST", "issues/N/comments":
                return self.add_comment(number, body["body"])
            case "PATCH", "issues/comments/N":
                self.comments[number].update(body)
                return self.comments[number]


def _label(head):
    return f"{head['repo']['owner']['login']}:{head['ref']}"


def _page(items, query):
    size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
    return items[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url, github = urlsplit(self.path), self.server.github
        github.tokens.add(self.headers["Authorization"])
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        answer = github.answer(self.command, url.path, dict(parse_qsl(url.query)), body)
        self.send_response(404 if answer is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *_):
        """Quiet."""

"""The tutorial, with every command, file and expected output taken from the page."""

import re
import shlex
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt
from support import BIN, CHECKOUT, Repo

PAGE = CHECKOUT / "docs/tutorial.md"
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Reader"), ("EMAIL", "reader@example.com"))
}


def steps(page):
    """Each block of code, with the prose that leads to it and the prose that follows it."""
    tokens = MarkdownIt().parse(page)
    fences = [index for index, token in enumerate(tokens) if token.type == "fence"]
    edges = [-1, *fences, len(tokens)]
    prose = [
        " ".join(word for token in tokens[start + 1 : end] for word in token.content.split())
        for start, end in pairwise(edges)
    ]
    return [(prose[place], tokens[index], prose[place + 1]) for place, index in enumerate(fences)]


class Reader(Repo):
    """Does as the page says. A block that it cannot place is an error, so none goes unchecked."""

    output = ""

    def follow(self, page):
        for before, block, after in steps(page):
            if block.info == "sh":
                stated = re.search(r"exit code is (\d)", after)
                self.type(block.content, int(stated[1]) if stated else 0)
            elif block.info == "text":
                self.see(block.content)
            else:
                verb, name = re.search(r"(Write|Add to|Change) `([^`]+)`:$", before).groups()
                {"Write": self.save, "Add to": self.extend, "Change": self.patch}[verb](name, block.content)
        return self

    def type(self, lines, code):
        """Only the last line may fail. `cd` lasts, as in a terminal."""
        *first, last = lines.splitlines()
        for line, expected in [*((line, 0) for line in first), (last, code)]:
            if line.startswith("cd "):
                self.root /= shlex.split(line)[1]
                continue
            script = f'unset VIRTUAL_ENV; PATH={shlex.quote(str(BIN))}:"$PATH"; {line}'
            result = self.call("sh", "-ec", script, env=IDENTITY)
            assert result.returncode == expected, line
            self.output = result.stdout

    def see(self, text):
        """`...` on a line of its own stands for any output."""
        assert re.search(".*".join(map(re.escape, text.strip().split("\n...\n"))), self.output, re.DOTALL), text

    def save(self, name, text):
        (self.root / name).write_text(text)

    def extend(self, name, text):
        self.save(name, f"{self.read(name)}\n{text}")

    def patch(self, name, diff):
        old, new = (
            "".join(f"{line[1:]}\n" for line in diff.splitlines() if not line.startswith(other)) for other in "+-"
        )
        self.edit(name, old, new)


def test_the_tutorial_goes_as_it_says(tmp_path):
    reader = Reader(tmp_path).follow(PAGE.read_text())
    assert reader.receipt("verify")["outcome"] == "passed" and reader.git("status", "--porcelain") == ""
    assert "50709" in reader.git("show", "HEAD~1:packages/tally/.gas-snapshot")


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse\ntrue\n```",
        "```sh\ntrue\n```\nThe exit code is 1.",
        "```sh\necho one\n```\n```text\ntwo\n```",
        "Write `a`:\n```c\nx\n```\nChange `a`:\n```diff\n y\n+z\n```",
    ],
)
def test_a_page_that_is_wrong_is_noticed(tmp_path, page):
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow(page)

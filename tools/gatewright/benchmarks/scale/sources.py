"""The audits on 5,000 source files, and `docs.check` on 5,000 pages. Both are copies of the example's own."""

import re
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from support import CHECKOUT, Repo

from benchmarks.scale.meter import Cost, Growth, cost, growth

_CONFIGURATION = """
    [tool.gatewright.audit.scope.fixed-code]
    reason = "Only reviewed code runs."
    paths = ["src/"]
    names = ["delegatecall", "selfdestruct"]
    imports = ["ethers"]
    shapes = { solidity = ["tx.origin"], typescript = ["eval($A)"], python = ["eval($A)"] }
"""


def rows(folder: Path) -> Iterator[Growth]:
    yield from growth(code, folder, 5000)
    yield from growth(pages, folder, 5000)


def code(folder: Path, count: int) -> Iterator[Cost]:
    originals = Repo(CHECKOUT).git("ls-files", *(f"packages/*/src/*.{suffix}" for suffix in ("sol", "ts", "py")))
    paths = islice(cycle(CHECKOUT / name for name in originals.splitlines()), count)
    files = {f"src/{number // 10}/m{number}{path.suffix}": path.read_bytes() for number, path in enumerate(paths)}
    repo = Repo.create(folder).configure(_CONFIGURATION).write(files).commit()
    lines = sum(text.count(b"\n") for text in files.values())
    for audit in ("quality", "scope"):
        yield cost(repo, f"invoke audit.{audit}", f"{count:,} files, {lines:,} lines")
    repo.write({"src/new.py": "ANSWER = 42\n"})
    yield cost(repo, "invoke audit.quality --changed", f"1 of {count:,} files")


def pages(folder: Path, count: int) -> Iterator[Cost]:
    """Each link of the original leads to an anchor on another page, and the README lists them all."""
    original = (CHECKOUT / "docs/receipts.md").read_text()
    files = {
        f"docs/p{number}.md": re.sub(r"\]\([^)]*\)", f"](p{(number + 1) % count}.md#the-format)", original)
        for number in range(count)
    }
    listed = "".join(f"| [{name}]({name}) |\n" for name in files)
    repo = Repo.create(folder).write({**files, "README.md": f"| page |\n|---|\n{listed}"}).commit()
    yield cost(repo, "invoke docs.check", f"{count:,} pages, {sum(map(len, files.values())) / 1e6:.1f} MB")
    repo.edit("docs/p0.md", "\n", "\n\nOne more line.\n")
    yield cost(repo, "invoke docs.check --changed", f"1 of {count:,} pages")

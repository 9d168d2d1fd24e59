"""`nox -s bench [-- AREA...]`: prints the speed table as Markdown."""

import os
import platform
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from benchmarks.harness import Row


def line(row: Row) -> str:
    if row.most_extra is None:
        figure, goal = f"{row.theirs / row.ours:.2f}x", f"{row.goal:.3g}x" if row.goal else ""
    else:
        figure, goal = f"{row.ours - row.theirs:+.2f} s", f"+{row.most_extra:g} s"
    missed = "" if row.met else ", missed"
    return f"| {row.work} | {row.against} | {row.ours:.2f} s | {row.theirs:.2f} s | {figure} | {goal}{missed} |"


def main(wanted: list[str]) -> None:
    modules = [
        import_module(f"benchmarks.{each.name}")
        for each in iter_modules([str(Path(__file__).parent)])
        if each.name != "__main__"
    ]
    areas = {module.__name__.partition(".")[2]: module for module in modules if hasattr(module, "rows")}
    if unknown := set(wanted) - areas.keys():
        sys.exit(f"Unknown area: {', '.join(unknown)}. Known: {', '.join(areas)}.")
    table = sys.stdout
    print(f"{platform.platform()}, {os.cpu_count()} cores\n")
    print("| work | against | ours | theirs | ratio | goal |\n|---|---|--:|--:|--:|---|")
    for name in wanted or areas:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w") as chatter, redirect_stdout(chatter):
            for row in areas[name].rows(Path(folder)):
                print(line(row), file=table, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

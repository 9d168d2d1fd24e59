"""The files that `docs.check` depends on, and those of them that the flags choose."""

import posixpath
from collections.abc import Collection
from urllib.parse import unquote

from gatewright.core.files import matcher, read_text
from gatewright.core.run import Run
from gatewright.gates.audit import reach
from gatewright.gates.patterns import MARKDOWN

MKDOCS = ("mkdocs.yml", "mkdocs.yaml")
INDEXES = ("README.md", "index.md")
# GitHub pastes these into issues and pull requests, where links start from another place.
_TEMPLATES = ("**/.github/ISSUE_TEMPLATE/", "**/.github/PULL_REQUEST_TEMPLATE*", "pull_request_template.md")
_MOST_NAMES = 100


def pages(run: Run) -> list[str]:
    excluded = matcher([*_TEMPLATES, *run.config.docs.exclude])
    return [file for file in run.workspace.files if file.endswith(MARKDOWN) and not excluded(file)]


def everything(run: Run) -> list[str]:
    settings = run.config.docs
    lists = [paths for each in settings.catalogues.values() for paths in (each.sources, each.docs, each.tests)]
    others = [file for file in run.workspace.files if posixpath.basename(file) in MKDOCS or file == settings.navigation]
    catalogued = (file for paths in lists for file in filter(matcher(paths), run.workspace.files))
    return sorted({*pages(run), *others, *catalogued})


def chosen(run: Run) -> list[str]:
    """Under `--changed`, also the pages that may link to a changed file, whose anchors may have moved."""
    files, changed = everything(run), reach.changes(run)
    if changed is not None and len(changed) <= _MOST_NAMES:
        files = [file for file in files if file in changed or _may_link(run, file, changed)]
    return reach.selected(run, files)


def _may_link(run: Run, page: str, changed: Collection[str]) -> bool:
    if not page.endswith(MARKDOWN) or not changed or not (run.root / page).is_file():
        return False
    text = unquote(read_text(run.root / page, errors="replace"))
    # A folder's index is linked to without its name, as in `../#usage`.
    names = {"#" if name in INDEXES else posixpath.splitext(name)[0] for name in map(posixpath.basename, changed)}
    return any(name in text for name in names)

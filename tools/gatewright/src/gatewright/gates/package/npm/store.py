"""Third-party packages stay unpacked between runs, in pnpm's global virtual store.

pnpm still resolves every range anew, and keys each folder by the package and all that it depends on. So a consumer
gets what a first install would give it, by a few links instead of thousands of files.
"""

import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gatewright.core.run import Run
from gatewright.core.toolchain import cache

_WEEK = 7 * 24 * 3600


def folder(run: Run) -> Path | None:
    """This week's. None if the cache cannot be written, or Node could find other packages from there."""

    def this_week() -> Path | None:
        home, week = cache.root().resolve() / "npm-consumers", int(time.time() // _WEEK)
        # Last week's may be in use by a run that began a moment ago.
        for old in {*home.glob("*")} - {home / str(week), home / str(week - 1)}:
            shutil.rmtree(old, ignore_errors=True)
        with suppress(OSError):
            if not leak_above(run, home / str(week)):
                (home / str(week)).mkdir(parents=True, exist_ok=True)
                (home / str(week) / "writable").touch()
                return home / str(week)
        return None

    return run.once("npm consumers' store", this_week)


def settings(store: Path) -> dict[str, str]:
    # A hard link would carry in an edit that somebody made in another project's node_modules.
    return {"virtualStoreType": "global", "globalVirtualStoreDir": str(store), "packageImportMethod": "clone-or-copy"}


def leak_above(run: Run, place: Path) -> Path | None:
    """A folder above `place` from which Node would resolve packages, or the repository."""
    return next((each for each in place.parents if each == run.root or (each / "node_modules").is_dir()), None)


def folders_of(consumer: Path, names: Collection[str]) -> set[Path]:
    """Where those of the named packages are unpacked that the consumer reaches directly or through one another."""
    found = [consumer]
    for holder in found:
        for name in names:
            if (link := holder / "node_modules" / name).is_symlink():
                home = link.resolve().parents[name.count("/") + 1]
                found += [] if home in found else [home]
    return set(found[1:])

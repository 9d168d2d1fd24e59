"""The caches on disk, for the commands and for CI: list, digest, merge, prune, and pass keys to a new block.

None of this needs an endpoint, or loads the server.
"""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.fork.store import FILE, NULL, Store

KEY_LIST = "keys.txt"
_KEY_LIST_HEAD = "gatewright fork keys, schema 1"

Tell = Callable[[str], None]


def root(run: Run) -> Path:
    return run.state / "fork"


def chain_folder(run: Run, name: str) -> Path:
    """Holds a folder for each block of the chain."""
    return root(run) / str(run.config.fork[name].chain_id)


def numbered(folder: Path) -> list[Path]:
    """The chains' folders in the root, or the blocks' folders in a chain's, lowest first."""
    found = (path for path in folder.glob("*") if path.name.isdecimal() and path.is_dir())
    return sorted(found, key=lambda path: int(path.name))


def stores(chain: Path, tell: Tell = log.warning) -> Iterator[Store]:
    """Each of a chain's caches, open until the next is asked for."""
    for folder in numbered(chain):
        with closing(Store(folder, tell)) as store:
            if store.identity:
                yield store


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob(f"{FILE}*"))


def digest(chain: Path) -> str | None:
    """A hash of all that a chain's caches hold, whatever the order it came in; None if there is no cache."""
    parts = []
    for store in stores(chain):
        content = sha256()
        for page in store.pages():
            content.update(b"".join(b"%b\0%b\0" % (key.encode(), value) for key, value in page))
        if identity := store.identity:  # reading it may have shown it to be damaged
            parts.append(f"{identity.block} {identity.block_hash} {identity.origin} {content.hexdigest()}")
    return sha256("\n".join(parts).encode()).hexdigest() if parts else None


def merge(source: Path, target: Path) -> int:
    """Add one folder of a chain to another, as a shard's to the main one. Returns the answers added.

    Both folders are named by the chain id.
    """
    added = 0
    for theirs in stores(source):
        with closing(Store(target / theirs.folder.name, log.warning)) as ours:
            added += _merge(theirs, ours)
    return added


def _merge(theirs: Store, ours: Store) -> int:
    assert theirs.identity
    if not ours.identity:
        ours.create(theirs.identity)
    identities = {(each.block_hash, each.origin) for each in (ours.identity, theirs.identity) if each}
    if len(identities) > 1:
        raise CouldNotRun(
            f"{theirs.path} and {ours.path} are caches of different blocks with one number.",
            "Delete the one that is out of date.",
        )
    before = ours.count()
    for page in theirs.pages():
        ours.put(row for row in page if ours.get(row[0]) in (None, NULL))
    return ours.count() - before


def export_keys(chain: Path, block: int, file: Path) -> int:
    """Write the keys of one block, and none of its values. Returns how many.

    Placed in a chain's folder as `KEY_LIST`, the file is what a block without a cache prefetches.
    """
    text = io.BytesIO()
    text.write(f"{_KEY_LIST_HEAD}\n".encode())
    text.writelines(f"{key}\n".encode() for key in keys(chain / str(block), log.warning))
    files.write(file, content := text.getvalue())
    return content.count(b"\n") - 1


def inheritance(chain: Path, block: int, tell: Tell, leaving: object = None) -> tuple[str, Iterator[str]] | None:
    """The keys that `block` should prefetch, and whose they are: the pin it is `leaving`, else the nearest one."""
    pins = [
        cache.block
        for store in stores(chain, tell)
        if (cache := store.identity) and cache.block != block and (cache.was_pin or cache.block == leaving)
        if store.count() > 1  # more than its header
    ]
    if pins:
        nearest = min(pins, key=lambda pin: (pin != leaving, pin > block, abs(pin - block)))
        return f"block {nearest}", keys(chain / str(nearest), tell)
    return (KEY_LIST, _listed(chain / KEY_LIST)) if (chain / KEY_LIST).is_file() else None


def keys(folder: Path, tell: Tell) -> Iterator[str]:
    with closing(Store(folder, tell)) as store:
        yield from (key for page in store.pages() for key, _ in page)


def _listed(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8-sig", errors="replace") as handle:
        lines = filter(None, map(str.strip, handle))
        if next(lines, "") != _KEY_LIST_HEAD:
            raise UsageError(
                f"{file} does not start with `{_KEY_LIST_HEAD}`.",
                "Delete it, or upgrade with `gatewright upgrade .`.",
            )
        yield from lines


def prune(run: Run, *, everything: bool = False) -> dict[Path, int]:
    """Remove earlier pins, chains that have no table, and files set aside. Returns the bytes of each.

    Blocks that tests name stay, unless `everything` goes.
    """
    pins = {(chain.chain_id, chain.block) for chain in run.config.fork.values()}
    configured = {str(chain_id) for chain_id, _ in pins}
    doomed: list[Path] = []
    for chain in numbered(root(run)):
        if everything or chain.name not in configured:
            doomed.append(chain)
            continue
        kept = {
            store.folder
            for store in stores(chain)
            if (cache := store.identity) and (not cache.was_pin or (cache.chain_id, cache.block) in pins)
        }
        doomed += [folder for folder in numbered(chain) if folder not in kept]
        doomed += [aside for folder in sorted(kept) for aside in folder.glob(f"{FILE}.aside")]
    return {path: _remove(path) for path in doomed}


def _remove(path: Path) -> int:
    try:
        freed = size(path) if path.is_dir() else path.stat().st_size
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    except OSError as error:
        raise CouldNotRun(f"Cannot remove {path}: {error.strerror}.", "Check its permissions.") from None
    return freed

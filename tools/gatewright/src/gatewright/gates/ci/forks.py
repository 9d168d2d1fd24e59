"""Fork caches between runs: one entry of GitHub's cache for each chain and pinned block.

An entry cannot be changed, and a job cannot loop over cache steps. So one job for each chain restores the entry
and hands it to all that fork; they hand back what they added; and one job for each chain merges and saves.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.fork import caches, session
from gatewright.engines.fork.sources import Source
from gatewright.engines.fork.store import SCHEMA
from gatewright.gates.ci import handover


class Entry(msgspec.Struct, rename="kebab"):
    """Both prefixes end in a delimiter, or block 100 would restore block 1000."""

    name: str
    prefix: str
    keys_prefix: str
    remote: bool


class Saving(NamedTuple):
    """The keys to save the answers and the list of requests under; empty where there is nothing new."""

    key: str = ""
    keys_key: str = ""


def entries(run: Run) -> list[Entry]:
    return [
        Entry(
            name,
            f"gatewright/fork/{SCHEMA}/{chain.chain_id}/{chain.block}/",
            f"gatewright/fork-keys/{SCHEMA}/{chain.chain_id}/{name}/",
            remote=not chain.origin,
        )
        for name, chain in run.config.fork.items()
        if isinstance(chain.block, int) and _owner(run, chain.chain_id, chain.block) == name
    ]


def prefetch(run: Run, name: str) -> None:
    """Fill a new pin's entry with the keys of an older one, once for all shards."""
    source = Source(run, _entry(run, name).name)
    if not (source.reachable and _folder(run, "keys").is_dir()):
        lacking = "list of an older pin's keys" if source.reachable else "endpoint"
        log.info("`%s` has no %s here, so nothing is prefetched", name, lacking)
        return
    shutil.copytree(_folder(run, "keys"), source.folder, dirs_exist_ok=True)
    with session.service_for(run, [source]) as service:
        try:
            service.call(service.inherit(service.add(source), source))
        except GatewrightError as error:  # a test that needs the key will say so
            log.warning("prefetching stopped early. %s", error)
    for note in service.journal.notes():
        log.info("%s", note)
    caches.merge(source.folder, _folder(run, "entry") / source.folder.name)


def take(run: Run) -> None:
    """Start a job's caches from what it was handed."""
    for chain in caches.numbered(_folder(run, "given")):
        shutil.copytree(chain, caches.root(run) / chain.name, dirs_exist_ok=True)


def hand_back(run: Run, job: str) -> None:
    """Set aside the blocks to which this job has added."""
    for chain in caches.numbered(caches.root(run)):
        given = _contents(_folder(run, "given") / chain.name)
        for block, content in _contents(chain).items():
            if content != given.get(block):
                target = _folder(run, "grown") / job / chain.name / block
                shutil.copytree(chain / block, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.aside"))


def merge(run: Run, name: str, writer: str, restored_key: str) -> Saving:
    """Leave in the entry's folder all that the jobs and the restored entry hold."""
    entry, chain = _entry(run, name), run.config.fork[name]
    target, restored = _folder(run, "entry") / str(chain.chain_id), run.scratch("restored") / str(chain.chain_id)
    if target.exists():
        target.rename(restored)
    # The newest come first: where a local origin was rebuilt, their block is the one that stays.
    for source in [
        *sorted(_folder(run, "grown").glob(f"*/{target.name}")),
        _folder(run, "given") / target.name,
        restored,
    ]:
        for block in list(_unwanted(run, name, source, target)):
            shutil.rmtree(block)
        caches.merge(source, target)
    digest = (caches.digest(target) or "")[:20]
    if not digest or restored_key.endswith(f"/{digest}"):
        return Saving()
    assert isinstance(chain.block, int)
    listed = entry.remote and caches.export_keys(target, chain.block, _folder(run, "keys") / caches.KEY_LIST)
    return Saving(f"{entry.prefix}{writer}/{digest}", f"{entry.keys_prefix}{chain.block}/{digest}" if listed else "")


def _unwanted(run: Run, name: str, source: Path, target: Path) -> Iterator[Path]:
    """The blocks of another entry, and those that have been replaced under the same number."""
    kept = {block: content[0] for block, content in _contents(target).items()}
    for block, (origin, _) in _contents(source).items():
        if _owner(run, int(source.name), int(block)) != name or kept.get(block, origin) != origin:
            yield source / block


def _contents(chain: Path) -> dict[str, tuple[tuple[str, str], int]]:
    """For each block, which one it really is and how many answers it has."""
    return {
        store.folder.name: ((identity.block_hash, identity.origin), store.count())
        for store in caches.stores(chain)
        if (identity := store.identity)
    }


def _owner(run: Run, chain_id: int, block: int) -> str | None:
    """The table whose entry holds a block: the first that pins it, else the chain's first with a pin."""
    tables = {name: chain.block for name, chain in run.config.fork.items() if chain.chain_id == chain_id}
    pinned = [name for name, pin in tables.items() if isinstance(pin, int)]
    return next((name for name in pinned if tables[name] == block), next(iter(pinned), None))


def _entry(run: Run, name: str) -> Entry:
    known = {entry.name: entry for entry in entries(run)}
    if name not in known:
        raise UsageError(f"--chain names `{name}`, which is no chain with a pin of its own.", suggest(name, known))
    return known[name]


def _folder(run: Run, name: str) -> Path:
    return handover.folder(run) / "forks" / name

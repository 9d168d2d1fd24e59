"""`fork.pin`: moves a chain's pin, once the new block holds the keys that the old one used."""

import codecs
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gatewright.core import files
from gatewright.core.config.fork import HIGHEST_LOCAL_BLOCK
from gatewright.core.errors import CouldNotRun, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.fork import session, sources
from gatewright.engines.fork.link import Link
from gatewright.engines.fork.service import Service
from gatewright.engines.fork.sources import Source
from gatewright.engines.fork.upstream import Declined, Tally
from gatewright.engines.report import Check
from gatewright.gates.verdict import Verdict


def move(run: Run, name: str | None, block: int | None) -> Verdict:
    """To `block`, else to the endpoint's finalized block. On any failure the pin stays where it is."""
    source = _source(run, name or sources.names(run)[0], block)
    with session.service_for(run, [source]) as service:
        link = service.link(source)
        source.block = _finalized(service, link) if block is None else block
        chain = service.add(source, link)
        service.call(service.inherit(chain, source))
    write_pin(run.root / "pyproject.toml", source.name, source.block)
    was = source.settings.block
    told = f"`{source.name}` is pinned at block {source.block}" + ("." if was is None else f"; it was at {was}.")
    if block is None:
        told += " That is the endpoint's finalized block, which lags its newest; `--block N` chooses another."
    return Verdict.of([Check("", source.name, "passed")], notes=[*service.journal.notes(), told], fork=chain.usage())


def write_pin(manifest: Path, name: str, block: int) -> None:
    """Change that one value: comments, line ends and a BOM stay."""
    saved = manifest.read_bytes()
    try:
        document = tomlkit.parse(saved.decode("utf-8-sig"))
        document["tool"]["gatewright"]["fork"][name]["block"] = tomlkit.value(f"{block:_}")
    except TOMLKitError as error:
        remedy = f"Set `block = {block}` in [tool.gatewright.fork.{name}] yourself."
        raise UsageError(f"{manifest} cannot be edited: {error}", remedy) from None
    text = tomlkit.dumps(document)
    if b"\r\n" in saved:  # tomlkit ends a line that it adds with a bare newline
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    files.write(manifest, text.encode("utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"))


def _source(run: Run, name: str, block: int | None) -> Source:
    if name not in sources.names(run):
        raise UsageError(f"--chain names `{name}`, which has no table.", suggest(name, run.config.fork))
    source = Source(run, name, block)
    if source.settings.origin and (block is None or block > HIGHEST_LOCAL_BLOCK):
        raise UsageError(
            f"`{name}` is a local origin, which has no finalized block and mines at most {HIGHEST_LOCAL_BLOCK}.",
            "Give one of those with --block.",
        )
    if not source.reachable:
        raise source.unreachable(f"Moving the pin of `{name}` needs its endpoint")
    return source


def _finalized(service: Service, link: Link) -> int:
    service.call(link.upstream(Tally()))
    try:
        return int(service.call(link.header("finalized", Tally()))["number"], 16)
    except Declined as error:
        raise CouldNotRun(
            "The endpoint names no finalized block.", "Choose one that is final with --block.", output=error.output
        ) from None

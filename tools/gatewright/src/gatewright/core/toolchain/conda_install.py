"""A script that installs one conda package. rattler checks each archive against the channel's digest."""

import asyncio
import os
import sys
from pathlib import Path


async def install(channel: str, downloads: Path, prefix: Path, spec: str) -> None:
    import rattler

    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def main(library: str, channel: str, downloads: str, prefix: str, spec: str) -> int:
    sys.path.insert(0, library)
    try:
        asyncio.run(install(channel, Path(downloads), Path(prefix), spec))
    except Exception as error:  # rattler's errors share no base class
        print(error, file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # rattler's threads can crash an interpreter that is shutting down

"""Cleans up when a run dies without the chance to do so, as under `kill -9`.

Started as a script in its own session, with the run's import path as arguments. Each line on standard input
is `+GROUP`, `-GROUP`, the path of a scratch folder, `?GROUP` from a child that is starting, or `?` if it could not.
The end of input means that the run is gone.
`PR_SET_PDEATHSIG` would reach only direct children, and only on Linux. Imports wait until there is work.
"""

import os
import sys


def descendant_groups(pid: int) -> set[int]:
    """The groups of descendants that left the child's own, as test runners' workers and servers may."""
    from contextlib import suppress

    import psutil

    groups = set()
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(OSError):
                groups.add(os.getpgid(descendant.pid))
    return groups


def signal_groups(groups: set[int], number: int) -> None:
    for group in groups:
        try:
            os.killpg(group, number)
        except (ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            continue


def main() -> None:
    groups: set[int] = set()
    folders, starting = [], set[int]()
    for line in sys.stdin.buffer:
        if line.startswith(b"/"):
            folders.append(line.rstrip(b"\n"))
        elif line.startswith(b"?"):
            starting = set(map(int, line[1:].split()))
        else:
            starting.discard(group := int(line[1:]))
            (groups.add if line.startswith(b"+") else groups.discard)(group)
    groups |= starting
    if groups or any(map(os.path.isdir, folders)):
        import shutil
        import signal

        sys.path += sys.argv[1:]
        signal_groups(groups.union(*map(descendant_groups, groups)), signal.SIGKILL)
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()

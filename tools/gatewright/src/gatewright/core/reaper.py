"""Ends a run's children when the run dies without the chance to do so, as under `kill -9`.

Started as a script in its own session. Each line on standard input is `+GROUP` or `-GROUP`; the end of
input means that the parent is gone. `PR_SET_PDEATHSIG` would reach only direct children, and only on Linux.
"""

import os
import sys

_SIGKILL = 9  # importing `signal` would triple the start-up time


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        try:
            os.killpg(group, _SIGKILL)
        except OSError:
            continue


if __name__ == "__main__":
    main()

"""`metered.py REPORT MODULE ARGS...` runs `python -m MODULE ARGS...`, and writes what it used to REPORT."""

import atexit
import json
import os
import resource
import runpy
import signal
import sys
from pathlib import Path


def report(path: Path) -> None:
    own, tools = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    peak = max(own.ru_maxrss, tools.ru_maxrss)
    own_cpu, tools_cpu = (each.ru_utime + each.ru_stime for each in (own, tools))
    path.write_text(json.dumps([own_cpu + tools_cpu, own_cpu, own.ru_maxrss / megabyte, peak / megabyte]))


if __name__ == "__main__":
    # A new program starts with the peak memory of whichever process started it. A fork starts with its own size.
    if child := os.fork():
        signal.signal(signal.SIGINT, lambda number, _: os.kill(child, number))
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    _, path, module, *sys.argv[1:] = sys.argv
    atexit.register(report, Path(path))
    runpy.run_module(module, run_name="__main__", alter_sys=True)

"""A rig in a process of its own, in the SDK's environment. Orders and answers are pickles on its pipes."""

from __future__ import annotations

import gc
import os
import pickle
import sys
from contextlib import ExitStack, closing, suppress
from importlib import import_module
from typing import IO, Any

from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.engines.chain.client import POOL_VARIABLE, Lease
from gatewright.engines.chain.rpc import Rpc, RpcError
from gatewright.engines.differential.rig import Rig


def main() -> None:
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the project's code may print
    with suppress(ImportError):
        import_module(sys.argv[1])  # while the harness is still building SDKs
    gc.freeze()  # or each collection walks all that web3 has loaded
    with suppress(EOFError), ExitStack() as cleanup:
        _serve(orders, answers, cleanup)


def _serve(orders: IO[bytes], answers: IO[bytes], cleanup: ExitStack) -> None:
    pool = Rpc(os.environ[POOL_VARIABLE], timeout=None)

    def ask(method: str, *params: Any) -> Any:
        try:
            return pool.call(method, *params)
        except RpcError as error:
            raise CouldNotRun(error.message) from None

    fork, sdks = pickle.load(orders)
    rig = None
    while True:
        method, params = pickle.load(orders)
        try:
            rig = rig or cleanup.enter_context(closing(Rig(Lease(ask, fork), sdks)))
            answer = getattr(rig, method)(*params)
        except GatewrightError as error:
            answer = error
        answers.write(pickle.dumps(answer))
        answers.flush()


if __name__ == "__main__":
    main()

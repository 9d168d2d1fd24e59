"""Isolated chains for tests: the pool that owns them, and the client that leases one.

`rpc`, `client`, `controls`, `provider` and `wire` also run in users' own environments. They import only the
standard library, `core.errors` and, in the last two, web3. They set `__tracebackhide__`, so that pytest ends a
failure at the user's own line.
"""

"""Isolated chains for tests: the pool that owns them, and the client that leases one.

`rpc`, `client`, `controls` and `provider` also run in users' own environments. They import only the
standard library, `core.errors` and, in `provider`, web3.
"""

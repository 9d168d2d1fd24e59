"""Holds an SDK's previews against what the chain does.

All but `sdks` and `crew` also run in users' own environments. They import only the standard library, the chain
client and, where a call needs them, web3 and its dependencies.
"""

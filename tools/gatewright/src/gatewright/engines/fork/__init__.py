"""The fork cache: one loopback JSON-RPC server between every forking tool and the endpoints.

`session.serve` is the way in. A request goes from `server` through `calls` and `methods` (its key) to
`chain` and `block`, which answer from a `store` or ask the `upstream`.
"""

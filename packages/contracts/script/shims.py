"""Stand-ins for what a fork cannot execute. The chain's table in pyproject.toml names them."""

from gatewright import Reader, Shim


def oracle(upstream: Reader) -> Shim:
    """Ask the real oracle at the forked block, and repeat its answer."""
    answer = upstream.call("latestRoundData()")
    return upstream.replay(f"price {int.from_bytes(answer[32:64]) / 1e8:.4f}")

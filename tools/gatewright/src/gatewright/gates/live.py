"""The conditions for a run that may spend real money."""

import os

from gatewright.core import environment, secrets
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run

ACKNOWLEDGEMENT = "GATEWRIGHT_LIVE"


def require_consent(run: Run) -> None:
    """The shell must name an allowed chain id, and the endpoint must be that chain's."""
    allowed = run.config.live.chain_ids
    if not allowed:
        raise UsageError("No chain is allowed for live runs.", "List ids in `chain-ids` of [tool.gatewright.live].")
    # From the shell alone: a line in .env would acknowledge every later run too.
    acknowledged = os.environ.get(ACKNOWLEDGEMENT, "")
    if acknowledged not in map(str, allowed):
        raise UsageError(
            "A live run writes to a real network, and has not been acknowledged.",
            f"Set {ACKNOWLEDGEMENT} in the shell to the id of an allowed chain: {', '.join(map(str, allowed))}.",
        )
    if run.options.offline:
        raise UsageError("A live run cannot be offline.", "Drop --offline.")
    for name, url in _endpoints(run):
        if (found := _chain_id(name, url)) != int(acknowledged):
            raise UsageError(f"{name} is an endpoint of chain {found}, not {acknowledged}.", "Correct one of them.")


def _endpoints(run: Run) -> set[tuple[str, str]]:
    """Every value that a live test could see: a package's `.env` may differ from the root's."""
    views = [environment.ambient(run, package.path) for package in run.workspace.packages]
    found = {(name, view[name]) for view in views for name in run.config.live.url_env if view.get(name)}
    if not found:
        raise CouldNotRun("The live run has no endpoint.", f"Set {' or '.join(run.config.live.url_env)}.")
    return found


def _chain_id(name: str, url: str) -> int:
    from web3 import HTTPProvider, Web3

    secrets.register(url)
    try:
        return Web3(HTTPProvider(url, {"timeout": 20})).eth.chain_id
    except Exception as error:  # web3 lets through whatever its transport raises, URL included
        raise CouldNotRun(f"{name} did not give its chain id ({type(error).__name__}).", "Check it.") from None

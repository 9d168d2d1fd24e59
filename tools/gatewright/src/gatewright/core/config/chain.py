"""`[tool.gatewright.chain]`: the chains that tests are given, and what is deployed on them."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Seconds, Section

# The pool chooses these for each node; with one of them, workers would share a port, a socket or a state.
_RESERVED = {
    *("-p", "--port", "--host", "--ipc", "--cache-path", "--config-out", "--prune-history"),
    *("--state", "--dump-state", "--mnemonic-random", "--max-persisted-states"),
    *("-f", "--fork-url", "--rpc-url", "--fork-block-number", "--fork-transaction-hash"),
}


class Hook(Section):
    """A forge script, as `path` or `path:Contract` from the root, or a command that runs in `cwd`.

    `inputs` are the files that it reads, in .gitignore syntax. A script's Solidity sources need no entry.
    """

    script: str | None = None
    args: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    cwd: str = "."
    inputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.script) == bool(self.command):
            raise ValueError("Give either `script`, a forge script, or `command`")
        if (self.args and self.command) or (self.script and self.cwd != "."):
            raise ValueError("`args` goes with `script`, and `cwd` with `command`")

    def __str__(self) -> str:
        return self.script or " ".join(self.command)


class Chain(Section):
    deploy: Hook | None = None
    # The forked chains, by name, on which the hook runs too.
    deploy_on_forks: tuple[str, ...] = ()
    anvil_args: tuple[str, ...] = ()
    start_timeout: Seconds = 60
    # How many blocks a test can mine and still read the state of each.
    history: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 128

    def __post_init__(self) -> None:
        if taken := _RESERVED.intersection(argument.partition("=")[0] for argument in self.anvil_args):
            raise ValueError(f"Take {min(taken)} out of `anvil-args`: Gatewright decides it for each node")
        if self.deploy_on_forks and not self.deploy:
            raise ValueError("`deploy-on-forks` needs a `deploy` hook")

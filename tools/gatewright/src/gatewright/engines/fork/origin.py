"""A local origin: a chain that a hook builds on this machine, with the same block hashes on every machine."""

from contextlib import ExitStack
from hashlib import sha256

from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.anvil import Anvil
from gatewright.engines.chain import hook as hooks
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.tier_rules import as_tier

GENESIS_TIME = 1_750_000_000
BLOCK_SECONDS = 12


class Origin:
    """Starts when it is first asked for, and ends with `cleanup`."""

    def __init__(self, run: Run, name: str, pin: int, cleanup: ExitStack) -> None:
        settings = run.config.fork[name]
        assert settings.origin
        # The fork tier's settings, whichever command asks, or each would find another's cache out of date.
        self._run = as_tier(run, "fork", forge_profile=None)
        self._name, self._hook, self._pin, self._cleanup = name, settings.origin, pin, cleanup
        self._args = ("--chain-id", str(settings.chain_id), "--timestamp", str(GENESIS_TIME), "--auto-impersonate")

    def endpoint(self) -> Endpoint:
        return Endpoint(f"the local origin of `{self._name}`", self._node.url)

    def fingerprint(self) -> str:
        """Differs for any origin that could be built differently. Without known inputs, it is built to see."""
        made_from = hooks.input_hash(self._run, self._hook) or self._pinned_hash()
        return sha256(repr((made_from, self._args, BLOCK_SECONDS)).encode()).hexdigest()[:32]

    def _pinned_hash(self) -> str:
        log.info("the origin of `%s` is built every time: list the files it reads in `inputs`", self._name)
        return str(self._node.rpc.call("eth_getBlockByNumber", hex(self._pin), False)["hash"])

    @property
    def _node(self) -> Anvil:
        return self._run.once(("fork origin", self), self._build)

    def _build(self) -> Anvil:
        log.info("building the local origin of `%s` with %s", self._name, self._hook)
        node = self._cleanup.enter_context(Anvil(self._run, *self._args))
        node.rpc.call("anvil_setBlockTimestampInterval", BLOCK_SECONDS)
        hooks.run_hook(self._run, self._hook, node)
        if (missing := self._pin - int(node.rpc.call("eth_blockNumber"), 16)) > 0:
            node.rpc.call("anvil_mine", missing)
        return node

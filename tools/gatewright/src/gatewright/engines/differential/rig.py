"""One chain, with the project's operations and adapters loaded. Every case runs on one of these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.engines.chain.client import Lease
from gatewright.engines.differential import adapters, compare, gas, generate, loading, shrink
from gatewright.engines.differential.attempt import Broken, Refusal, attempt, require_endpoint
from gatewright.engines.differential.operation import Case, Skip
from gatewright.engines.differential.records import Band, Draw, Finding, GasSample, Order, Outline, Sdk, Trial
from gatewright.engines.differential.scenes import Scene, Scenes
from gatewright.engines.differential.world import World

_NO_CASE = Draw({}, "given")


class Rig:
    def __init__(self, lease: Lease, sdks: Sequence[Sdk]) -> None:
        self._sdks = {sdk.name: sdk for sdk in sdks}
        self._operations = loading.operations(sdks[0].operations)
        self._weights, self._configured = sdks[0].weights, sdks[0].configured
        self._world = World(lease)
        self._scenes = Scenes(self._world)
        self._adapters: dict[str, adapters.Adapter] = {}

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()

    def outlines(self) -> list[Outline]:
        outlines = [loading.outline(name, operation) for name, operation in self._operations.items()]
        for each in outlines:
            for sdk in (*each.sdks, *(known.sdk for known in each.known if known.sdk)):
                if sdk not in self._configured:  # a mistyped name would leave an SDK unchecked
                    raise UsageError(f"`{each.name}` names `{sdk}`, which is no SDK.", suggest(sdk, self._configured))
        return outlines

    def trial(self, order: Order) -> Trial:
        drawn = _NO_CASE
        try:
            scene, drawn = self._case(order, self._weights)
            finding = self._judge(scene, order, drawn.inputs)
        except GatewrightError:
            raise
        except Exception as error:
            finding = self._trouble(error)
        return Trial(order, drawn, finding)

    def shrunk(self, found: Trial) -> Trial:
        """The simplest case that shows the same kind of mismatch."""

        def still_shows(mode: str, inputs: dict[str, int]) -> bool:
            nonlocal found
            tried = self.trial(found.order._replace(mode=mode, inputs=inputs, serial=None))
            if shows := (tried.finding.status, tried.finding.kind) == ("mismatch", found.finding.kind):
                found = tried
            return shows

        operation = self._operations[found.order.operation]
        if not still_shows(found.order.mode, found.draw.inputs):
            detail = f"{found.finding.detail} It did not happen again: something in the case depends on chance."
            return found._replace(finding=found.finding._replace(detail=detail))
        still_shows(operation.modes[0].name, found.draw.inputs)
        amounts = self._scenes.get(operation, found.order.mode).amounts
        shrink.simplest(found.draw.inputs, amounts, partial(still_shows, found.order.mode))
        return found

    def gas(self, order: Order, delays: Sequence[int]) -> tuple[Trial, list[GasSample]]:
        """An ordinary case, mined after each of the delays."""
        drawn, samples = _NO_CASE, []
        try:
            scene, drawn = self._case(order, {"middle": 1})
            self._scenes.enter(scene, drawn.inputs)
            done = attempt(self._world, partial(self._adapter(order).execute, _name(scene), drawn.inputs))
            if isinstance(done, Refusal):
                raise Skip(f"The chain refused it. {done.why}")
            sent = [self._world.rpc("eth_getTransactionByHash", each["transactionHash"]) for each in done.receipts]
            for delay in delays:
                self._scenes.enter(scene, drawn.inputs)
                samples.append(gas.sample(self._world, sent, delay))
        except GatewrightError:
            raise
        except Exception as error:
            return Trial(order, drawn, self._trouble(error)), []
        return Trial(order, drawn, Finding("agreed", accepted=True)), samples

    def _case(self, order: Order, weights: Mapping[Band, int]) -> tuple[Scene, Draw]:
        self._world.lease.errors.clear()
        scene = self._scenes.get(self._operations[order.operation], order.mode)
        if order.inputs is None:
            return scene, generate.draw(scene.amounts, weights, order.number, order.seed, order.operation, order.mode)
        if order.inputs.keys() != scene.amounts.keys():
            raise Broken(f"The case gives {sorted(order.inputs)}, and the inputs are {sorted(scene.amounts)}.")
        return scene, Draw(order.inputs, "given", generate.place(order.inputs, scene.amounts))

    def _judge(self, scene: Scene, order: Order, case: Case) -> Finding:
        world, adapter, operation = self._world, self._adapter(order), scene.operation
        self._scenes.enter(scene, case)
        said = compare.checked(adapter.preview(_name(scene), dict(case)))
        done = attempt(world, partial(adapter.execute, _name(scene), dict(case)))
        if isinstance(done, Refusal):
            finding = compare.with_refusal(said, done.why)
        else:
            real = operation.numbers(world, case, done) if said.viable else {}
            finding = compare.with_numbers(said, real, operation.tolerance)
        require_endpoint(world)
        return _if_known(finding, scene, order, case) if finding.kind else finding

    def _adapter(self, order: Order) -> adapters.Adapter:
        sdk, name = self._sdks[order.sdk], type(self._operations[order.operation]).__name__
        if sdk.name not in self._adapters:
            self._adapters[sdk.name] = adapters.start(sdk, self._world)
        if name not in self._adapters[sdk.name].names:
            remedy = "Add it, with `preview` and `execute`, or list the SDKs that have it in the operation's `sdks`."
            raise UsageError(f"{sdk.adapter} has no `{name}`.", remedy)
        return self._adapters[sdk.name]

    def _trouble(self, error: Exception) -> Finding:
        require_endpoint(self._world)
        if isinstance(error, Skip):
            return Finding("skipped", str(error))
        if isinstance(error, Broken):
            return Finding("broken", str(error), output=loading.trace(error.__cause__) if error.__cause__ else "")
        return Finding("broken", loading.summary(error), output=loading.trace(error))


def _name(scene: Scene) -> str:
    return type(scene.operation).__name__


def _if_known(finding: Finding, scene: Scene, order: Order, case: Case) -> Finding:
    for known in scene.operation.known:
        is_here = known.sdk in (None, order.sdk) and order.mode == (known.mode or scene.operation.modes[0].name)
        if is_here and known.kind == finding.kind and (case == known.example or (known.when and known.when(case))):
            return finding._replace(status="expected", detail=known.reason)
    return finding

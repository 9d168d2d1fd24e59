"""`fork.warm`: fills the caches, so that later runs need no endpoint."""

from msgspec.structs import replace

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.fork import prefetch, session, sources
from gatewright.engines.report import Check, summed
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import jobs, tiers
from gatewright.gates.verdict import Verdict


def check(run: Run) -> Verdict:
    """Prefetch an earlier pin's keys, then run the fork tier, which alone knows what else it reads."""
    if run.options.offline:
        raise UsageError("fork.warm fetches, so it cannot be offline.", "Drop --offline.")
    if reason := session.unavailable(run):
        return Verdict(outcome="skipped", reason=reason)
    run = as_tier(run, "fork")
    fetched = _prefetch(run)
    if not jobs.plan(run, "fork"):
        return replace(fetched, notes=[*fetched.notes, "No fork test is selected, so none was run."])
    tested = tiers.check(run, "fork")
    return replace(tested, notes=[*fetched.notes, *tested.notes], fork=summed([*fetched.fork, *tested.fork]))


def _prefetch(run: Run) -> Verdict:
    configured = sources.configured(run)
    with session.service_for(run, configured) as service:
        for source in configured:
            source.check()
            if source.reachable and source.block is not None:
                chain = service.add(source)
                service.call(service.inherit(chain, source))
                service.call(prefetch.ask_again(chain.pin))
            elif source.settings.required and not source.reachable:
                raise source.unreachable(f"Warming `{source.name}` needs its endpoint")
    return Verdict.of(
        [Check("", name, "passed") for name in service.chains],
        noun="pinned chain",
        notes=service.journal.notes(),
        fork=service.usage(),
    )

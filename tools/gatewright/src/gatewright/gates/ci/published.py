"""The check after a release: the package gate on what the registries serve for this commit's versions."""

import time
from collections.abc import Sequence

from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.gates import package, plan
from gatewright.gates.package import publishable, releases
from gatewright.gates.package.publishable import Source
from gatewright.gates.plan import Step
from gatewright.gates.verdict import Verdict

_PAUSE = 20


def step(run: Run, specs: Sequence[str]) -> Step:
    """A repository that publishes no package makes releases too."""
    planned = plan.for_stage(run, "package.gate")
    return planned._replace(skip=None if specs else planned.skip, demanded=bool(run.options.package))


def check(run: Run, specs: Sequence[str], wait: int) -> Verdict:
    """A release is announced before it is uploaded, so the registries get `wait` seconds to serve it."""
    wanted = specs or [_spec(source) for source in publishable.selected(run)]
    deadline = time.monotonic() + wait
    for spec in wanted:
        while (left := deadline - time.monotonic()) > 0 and not _is_served(run, spec):
            log.info("waiting for the registry to serve %s", spec)
            time.sleep(min(_PAUSE, left))
    return package.check(run, published=wanted)


def _spec(source: Source) -> str:
    manifest = source.package.pyproject
    python = manifest.get("project") or manifest.get("tool", {}).get("poetry", {})
    if version := (source.package.package_json if source.registry == "npm" else python).get("version"):
        return f"{source.registry}:{source.name}@{version}"
    raise UsageError(
        f"The manifest of {source.name} does not state its version.",
        f"Name each release: `--release {source.registry}:{source.name}@VERSION`, or the workflow's `releases` input.",
    )


def _is_served(run: Run, spec: str) -> bool:
    try:
        releases.of_published(run, spec).archives()
    except GateFailed:
        return False
    return True

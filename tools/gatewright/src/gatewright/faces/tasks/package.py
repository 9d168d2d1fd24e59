from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.core.options import FLAGS
from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command(
    "package.gate",
    FLAGS,
    artifact="Gate this tarball, wheel or sdist instead of the workspace. Repeatable.",
    published="Gate what the registry serves: NAME@VERSION, or pypi:NAME@VERSION. Repeatable.",
    entry="Only this entry point of an npm package, such as `.`. Repeatable.",
    probe="A .ts or .py file that uses the package as a consumer would. Repeatable.",
    strict="Also report the TypeScript rows without skipLibCheck. They do not gate.",
    esm_only="Skip the CommonJS rows.",
)
def gate(
    run: Run,
    artifact: Sequence[str] = (),
    published: Sequence[str] = (),
    entry: Sequence[str] = (),
    probe: Sequence[str] = (),
    strict: bool = False,
    esm_only: bool = False,
) -> int:
    """Pack each publishable package and try it in throwaway consumers."""
    from functools import partial

    from gatewright.faces import main
    from gatewright.gates import package, plan

    step = plan.for_stage(run, "package.gate")
    if artifact or published:  # there is something to gate, whatever the workspace holds
        step = step._replace(skip=None)
    check = partial(
        package.check,
        artifacts=artifact,
        published=published,
        entries=entry,
        probes=probe,
        strict=strict,
        esm_only=esm_only,
    )
    return main.one_step(step, check)

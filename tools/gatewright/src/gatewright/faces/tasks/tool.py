from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command("tool", ("offline",))
def tool(run: Run) -> int:
    """Run the pinned forge, cast, anvil, node or package manager: `tool -- pnpm add viem`."""
    from gatewright.core.toolchain import direct

    return 0 if direct.call(run, run.options.extra).ok else 1

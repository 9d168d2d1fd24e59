"""The pinned tools: a matching one from the machine, else one fetched into the per-user cache."""

from gatewright.core.toolchain.tool import Missing, Tool

__all__ = ["Missing", "Tool"]

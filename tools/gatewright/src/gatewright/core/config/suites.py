"""`[tool.gatewright.suites.NAME]` and `[tool.gatewright.evidence.NAME]`: stages that a project adds."""

from typing import Annotated, Literal

import msgspec

from gatewright.core.config.section import Command, Lane, Percent, Seconds, Section, Tier


class Service(Section):
    """Started before the suite and stopped after it. `{port}` in the command is a free loopback port."""

    command: Command
    url_env: str
    ready_path: str | None = None
    timeout: Seconds = 30


class Suite(Section):
    command: Command
    purpose: str = ""
    cwd: str = "."
    # Where the command writes JUnit XML, if it cannot be told through `{junit}` in its arguments.
    junit: str | None = None
    # For commands with no report: the exit code is the one check, and the receipt says so.
    exit_code_only: bool = False
    min_pass_percent: Percent = 100
    tier: Tier = "unit"
    lane: Lane | None = None
    owner: str | None = None
    area: str | None = None
    limitations: str = ""
    paths: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    needs_commands: tuple[str, ...] = ()
    needs_env: tuple[str, ...] = ()
    required: bool = True
    chain: Literal["local", "fork"] | None = None
    services: tuple[Service, ...] = ()

    def __post_init__(self) -> None:
        reports = bool(self.junit) or any("{junit}" in argument for argument in self.command)
        if len(self.command) == 1 and " " in self.command[0] and not self.command[0].startswith((".", "/")):
            raise ValueError("No shell reads `command`: give each argument as a string of its own")
        if self.junit and self.junit.startswith("/"):
            raise ValueError("`junit` is a path or a pattern relative to `cwd`")
        if self.lane == "hermetic" and self.chain == "fork":
            raise ValueError("A suite that forks cannot be hermetic")
        if self.tier == "live" and self.lane not in (None, "live"):
            raise ValueError("A suite of the live tier is in the live lane")
        if reports == self.exit_code_only:
            raise ValueError("Give either a JUnit report (`{junit}` in `command`, or `junit`) or `exit-code-only`")


class Evidence(Section):
    """Tests that must each run exactly once and pass, as `package:id`."""

    tests: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    tiers: Annotated[tuple[Tier, ...], msgspec.Meta(min_length=1)] = ("unit",)
    purpose: str = ""
    required: bool = True

"""The plain values that pass between the harness's processes."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["FALSE_VIABLE", "FALSE_BLOCKED", "NUMBERS"]
Band = Literal["boundary", "extreme", "middle", "given"]
# `broken` is the fault of the operation or the SDK. A chain that gives way has no status: it raises.
Status = Literal["agreed", "mismatch", "expected", "skipped", "broken"]
Lane = tuple[str, str]  # an operation, and the SDK that performs it

BANDS: tuple[Band, ...] = ("boundary", "extreme", "middle")


class Sdk(NamedTuple):
    """A package that is ready to be driven, with the settings for its cases. `node` is empty for a Python one."""

    name: str
    folder: str
    adapter: str
    node: str
    operations: str
    weights: dict[Band, int]
    max_skipped_percent: float
    timeout: float
    launcher: list[str]
    configured: list[str]  # the names of all SDKs


class Outline(NamedTuple):
    """What can be known of an operation without a chain. `modes` has their weights; no `sdks` means all."""

    name: str
    modes: dict[str, int]
    required: list[str]
    known: list[Registered]
    sdks: list[str]


class Registered(NamedTuple):
    """A known mismatch, and the case that shows it."""

    kind: Kind
    reason: str
    mode: str
    example: dict[str, int]
    sdk: str | None


class Order(NamedTuple):
    """One case to run: the `number`th of its mode for this seed, unless its `inputs` are given."""

    operation: str
    sdk: str
    mode: str
    seed: int = 0
    number: int = 0
    serial: int | None = None  # its index in the run
    inputs: dict[str, int] | None = None

    @property
    def lane(self) -> Lane:
        return self.operation, self.sdk


class Draw(NamedTuple):
    """`place` says where in its band a case lies, such as `assets at minimum - 1`."""

    inputs: dict[str, int]
    band: Band
    place: str = ""


class Finding(NamedTuple):
    """`accepted` is None where the chain was never asked."""

    status: Status
    detail: str = ""
    kind: Kind | None = None
    accepted: bool | None = None
    output: str = ""


class Trial(NamedTuple):
    order: Order
    draw: Draw
    finding: Finding

    @property
    def spelled(self) -> str:
        """The case as `--case` takes it."""
        return f"{self.order.mode}:{','.join(f'{name}={value}' for name, value in self.draw.inputs.items())}"


class GasSample(NamedTuple):
    """`needed` is the least limit with which the transaction succeeds `delay` seconds after its estimate.

    `limit` is what the SDK sent. `needed` and `used` are None if by then the chain refuses it.
    """

    delay: int
    estimate: int
    limit: int
    needed: int | None
    used: int | None

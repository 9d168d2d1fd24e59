"""`[tool.gatewright.package]`."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Section

_Release = Annotated[str, msgspec.Meta(pattern=r"^\d+\.\d+\.\d+(-[\w.]+)?$")]
_Python = Annotated[str, msgspec.Meta(pattern=r"^3\.\d+$")]


class Shipping(Section):
    """`[tool.gatewright.package.packages.NAME]`: what one package promises to its consumers."""

    publish: bool = True
    esm_only: bool = False
    typed: bool = True
    probe: tuple[str, ...] | str = ()
    directory: str | None = None
    consumer_dependencies: dict[str, str] = {}
    skip_entries: tuple[str, ...] = ()
    ignore_exports: tuple[str, ...] = ()
    ignore_imports: tuple[str, ...] = ()
    allow: tuple[str, ...] | None = None
    reviewed: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()


class PackageGate(Section):
    typescript: _Release = "7.1.2"
    newest_python: _Python = "3.14"
    packages: dict[str, Shipping] = {}

"""Packs the checkout into each wheel and sdist, as the template that `gatewright new` writes."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackTemplate(BuildHookInterface):  # type: ignore[type-arg]  # its parameters vary by release
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, str(Path(self.root, "src")))
        from gatewright.scaffold import gather

        # An editable install reads the checkout itself, and an sdist already holds the archive.
        if version == "editable" or gather.ARCHIVE.is_file():
            return
        if not (checkout := gather.checkout()):
            raise RuntimeError("The template is the whole repository. Build in a clone of it, or from an sdist.")
        self._scratch = tempfile.TemporaryDirectory()
        archive = Path(self._scratch.name, gather.ARCHIVE.name)
        gather.pack(gather.collect(checkout), archive)
        top = Path(self.root, "src" if self.target_name == "wheel" else "").resolve()
        build_data["force_include"][str(archive)] = gather.ARCHIVE.relative_to(top).as_posix()

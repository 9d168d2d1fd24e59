"""One release of a Python package: its wheel, its sdist, and what its metadata declares."""

from email.parser import HeaderParser
from functools import cached_property

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from gatewright.core.errors import GateFailed, UsageError
from gatewright.gates.package.archive import Archive

# The oldest that uv installs into.
OLDEST_MINOR = 8


class Distribution:
    def __init__(self, wheel: Archive, sdist: Archive | None = None) -> None:
        self.wheel, self.sdist = wheel, sdist
        found = [name for name in wheel.files if name.endswith(".dist-info/METADATA") and name.count("/") == 1]
        try:
            name, version, _, self._tags = parse_wheel_filename(wheel.path.name)
            metadata = HeaderParser().parsestr(wheel.text(found[0]))
            self.requirements = [Requirement(line) for line in metadata.get_all("Requires-Dist", [])]
            self.requires_python = SpecifierSet(metadata.get("Requires-Python", ""))
        except (IndexError, InvalidWheelFilename, InvalidRequirement, InvalidSpecifier) as error:
            why = "it has no METADATA" if isinstance(error, IndexError) else str(error).partition("\n")[0]
            raise UsageError(
                f"{wheel.path.name} is not a valid wheel: {why}.", "Give it as the build backend wrote it."
            ) from None
        self.name, self.version = str(name), str(version)
        self.extras: list[str] = metadata.get_all("Provides-Extra", [])

    @cached_property
    def needed_names(self) -> set[str]:
        """On any platform and with any extra."""
        return {str(canonicalize_name(each.name)) for each in self.requirements} - {self.name}

    def needs_on(self, python: str) -> list[Requirement]:
        """Without extras, on this platform and that version of Python."""
        where = {"python_version": python, "python_full_version": f"{python}.99", "extra": ""}
        return [each for each in self.requirements if not each.marker or each.marker.evaluate(where)]

    def pythons(self, newest: str) -> list[str]:
        """The versions that it claims and that the wheel fits, oldest first, up to `newest`."""
        minors = range(OLDEST_MINOR, int(newest.partition(".")[2]) + 1)
        claimed = [minor for minor in minors if any(f"3.{minor}.{patch}" in self.requires_python for patch in (0, 99))]
        if found := [f"3.{minor}" for minor in claimed if self._fits(minor)]:
            return found
        raise GateFailed(
            f"{self.wheel.path.name} supports no Python from 3.{OLDEST_MINOR} to {newest}.",
            "Correct `requires-python`, or raise `newest-python`.",
        )

    def _fits(self, minor: int) -> bool:
        return any(
            tag.abi in ("none", f"cp3{minor}") or (tag.abi == "abi3" and int(tag.interpreter[3:]) <= minor)
            for tag in self._tags
        )

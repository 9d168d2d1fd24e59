"""Which packages of the workspace are published, and under which names."""

from collections import Counter
from typing import Literal, NamedTuple

from gatewright.core.config.package import Shipping
from gatewright.core.run import Run
from gatewright.core.toolchain.python_project import canonical
from gatewright.core.workspace import Package
from gatewright.gates import selection

Registry = Literal["npm", "pypi"]


class Source(NamedTuple):
    """A package as one registry knows it. `private` says why it is not published, if it is not."""

    package: Package
    registry: Registry
    name: str
    shipping: Shipping
    private: str


def sources(run: Run) -> list[Source]:
    def find() -> list[Source]:
        for name in run.config.package.packages:
            run.workspace.named(name, "[tool.gatewright.package.packages]")
        return [source for package in run.workspace.packages for source in _of(run, package)]

    return run.once("package sources", find)


def selected(run: Run) -> list[Source]:
    chosen = set(selection.of(run).whole())
    return [source for source in sources(run) if source.package in chosen and not source.private]


def by_name(run: Run, registry: Registry) -> dict[str, Source]:
    """Where a private package shares a published one's name, the name means the published one."""

    def index() -> dict[str, Source]:
        private_first = sorted(sources(run), key=lambda source: not source.private)
        return {source.name: source for source in private_first if source.registry == registry}

    return run.once(("package sources", registry), index)


def label(run: Run, source: Source) -> str:
    """The package's name, and the registry if it is published on both."""
    counts = run.once("package registries", lambda: Counter(each.package for each in sources(run) if not each.private))
    return source.package.name if counts[source.package] == 1 else f"{source.package.name} ({source.registry})"


def _of(run: Run, package: Package) -> list[Source]:
    shipping = run.config.package.packages.get(package.name, Shipping())
    withheld = "" if shipping.publish else "`publish = false`"
    found = []
    if name := package.package_json.get("name"):
        private = "private in package.json" if package.package_json.get("private") else ""
        found.append(Source(package, "npm", str(name), shipping, private or withheld))
    project = package.pyproject.get("project") or package.pyproject.get("tool", {}).get("poetry", {})
    if name := project.get("name"):
        private = _why_not_on_pypi(package, project.get("classifiers", ()))
        found.append(Source(package, "pypi", canonical(str(name)), shipping, private or withheld))
    return found


def _why_not_on_pypi(package: Package, classifiers: list[str]) -> str:
    tool = package.pyproject.get("tool", {})
    if any(classifier.startswith("Private ::") for classifier in classifiers):
        return "has a `Private ::` classifier"
    if tool.get("uv", {}).get("package") is False or tool.get("poetry", {}).get("package-mode") is False:
        return "configured as not being a package"
    if "build-system" not in package.pyproject and not (package.path / "setup.py").is_file():
        return "has no [build-system]"
    return ""

"""GitHub's cache and artifacts, by their documented rules."""

import shutil
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    key: str
    ref: str
    paths: tuple
    folder: Path


class Cache:
    """An entry never changes, and belongs to its ref and its list of paths.

    A run reads its own ref's entries, then the default branch's; an exact key first, then the newest with a prefix.
    Paths in the home folder are recorded and not copied: the machine's own tool caches serve every job.
    """

    def __init__(self, folder, default_ref):
        self.entries, self._folder, self._default_ref = [], folder, default_ref

    def keys(self, prefix, ref=None):
        return [each.key for each in self.entries if each.key.startswith(prefix) and ref in (None, each.ref)]

    def restore(self, ref, workspace, paths, key, prefixes):
        entry = next(self._matches(ref, tuple(paths), [key, *prefixes]), None)
        if entry:
            shutil.copytree(entry.folder, workspace, symlinks=True, dirs_exist_ok=True)
        return entry and entry.key

    def save(self, ref, workspace, paths, key):
        assert key and len(key) <= 512 and "," not in key, key
        present = [path for path in paths if (workspace / path).exists()]
        taken = any(each[:3] == (key, ref, tuple(paths)) for each in self.entries)
        if taken or not (present or paths[0].startswith("~")):
            return  # GitHub only warns
        (folder := self._folder / str(len(self.entries))).mkdir(parents=True)
        for path in present:
            shutil.copytree(workspace / path, folder / path, symlinks=True)
        self.entries.append(Entry(key, ref, tuple(paths), folder))

    def _matches(self, ref, paths, keys):
        for scope in (ref, self._default_ref):
            visible = [each for each in reversed(self.entries) if (each.ref, each.paths) == (scope, paths)]
            for key in keys:
                yield from (each for each in visible if each.key == key)
                yield from (each for each in visible if each.key.startswith(key))


class Artifacts:
    """Those of one run, over all its attempts."""

    def __init__(self, folder):
        self.folder = folder

    def upload(self, name, source, *, hidden, overwrite):
        assert not set(name) & set('":<>|*?\\/\r\n'), name
        found = [path.relative_to(source) for path in source.rglob("*") if path.is_file()]
        if not (kept := [path for path in found if hidden or not any(part.startswith(".") for part in path.parts)]):
            return
        assert overwrite or not (self.folder / name).exists(), f"there is an artifact named {name} already"
        shutil.rmtree(self.folder / name, ignore_errors=True)
        for path in kept:
            (self.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / path, self.folder / name / path)

    def download_merged(self, pattern, target):
        """They unpack side by side, so two that hold one path would spoil each other."""
        written = set()
        for artifact in (each for each in self.folder.glob("*") if fnmatchcase(each.name, pattern)):
            paths = {path.relative_to(artifact) for path in artifact.rglob("*") if path.is_file()}
            assert not paths & written, f"two artifacts hold {paths & written}"
            written |= paths
            shutil.copytree(artifact, target, dirs_exist_ok=True)

"""The `gatewright` script. Everything after adoption is Nox's or Invoke's."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import gatewright
from gatewright.scaffold.summary import Summary

_COMMANDS = {
    "new": "Write a repository with the example, or --empty, into a new or empty folder.",
    "init": "Adopt the repository in DIR, without moving or replacing its files.",
    "upgrade": "Replace the library and the workflows in DIR, except the files that you edited.",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    from gatewright.faces.main import guarded

    return guarded(lambda: _show(_do(arguments)))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gatewright", description="Nox and Invoke gates for EVM monorepos.")
    parser.add_argument("--version", action="version", version=f"gatewright {gatewright.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        command.add_argument("folder", metavar="DIR", type=Path, nargs=None if name == "new" else "?", default=Path())
        if name == "new":
            command.add_argument("--empty", action="store_true", help="Leave the example out, to start on your code.")
        else:
            command.add_argument("--dry-run", action="store_true", help="Say what would change, and write nothing.")
    return parser


def _do(arguments: argparse.Namespace) -> Summary:
    from gatewright.scaffold import adopt, new, upgrade

    root = arguments.folder.expanduser().resolve()
    if arguments.command == "new":
        return new.create(root, empty=arguments.empty)
    return (adopt.adopt if arguments.command == "init" else upgrade.upgrade)(root, dry_run=arguments.dry_run)


def _show(summary: Summary) -> None:
    from gatewright.faces.render.terminal import say

    width = max((len(command) for command, purpose in summary.commands if purpose), default=0)
    commands = [f"{command:{width}}  # {purpose}" if purpose else command for command, purpose in summary.commands]
    sections = {"Found": summary.found, "Files": summary.changes, "Needs you": summary.attention, "Next": commands}
    say(summary.headline)
    for title, lines in sections.items():
        if lines:
            say("\n  ".join([f"\n{title}:", *lines]))

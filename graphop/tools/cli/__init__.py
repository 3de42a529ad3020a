"""The command line. A command's module has `register(commands)`, whose parser sets `run` to what gives the exit code.

Every module here is imported at each start, so they import anything slow inside their functions.
"""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from graphop.base.errors import GraphopError
from graphop.tools.cli.formats import error_text

COMMAND_MODULES: tuple[str, ...] = ("run", "validate", "conform", "regop", "reference", "draw")


def main(argv: Sequence[str] | None = None) -> int:
    """Gives 0 on success and 1 for findings or bad input. A wrong call exits with 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names and docs may not suit the terminal's encoding.
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (GraphopError, OSError, MemoryError) as error:
        print(error_text(error), file=sys.stderr)
        return 1
    finally:
        _drop_unwritable_output()


class _Version(argparse.Action):
    """argparse's own action needs the version up front, and looking it up would slow every start."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"graphop {version('graphop')}")
        parser.exit()


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="graphop", description="Runs and checks graphs and op specs.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMAND_MODULES:
        importlib.import_module(f"{__name__}.{name}").register(commands)
    if argv and argv[0] in commands.choices:  # Only a command's own parser lets options stand among its values.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def _drop_unwritable_output() -> None:
    """Python flushes standard output once more at exit, and would report the same failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

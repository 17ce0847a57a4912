"""The `blockfit` command. Each file in `commands` adds one subcommand."""

import argparse
import gc
import io
import logging
import os
import pkgutil
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from blockfit.cli import commands
from blockfit.cli.interrupts import interrupts
from blockfit.core.wording import in_command
from blockfit.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Each command refuses what it does not know, so that the message names its own help."""
        known, unknown = super().parse_known_args(args, namespace)
        if unknown:
            from blockfit.cli.commands.votes import selects_votes

            if option := next(filter(selects_votes, (x.split("=")[0] for x in unknown)), None):
                self.exit(
                    2,
                    f"{self.prog}: {option} is an option of `blockfit votes`. Write a table with "
                    f"`blockfit votes SOURCE {option} ... --out FILE`, and give that file here.\n",
                )
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        return known, unknown


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("blockfit", version("blockfit"))
        parser.exit()


class _Once(logging.Filter):
    """A command that makes many fits would repeat the same warning for each."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        repeated = record.levelno == logging.WARNING and record.getMessage() in self.said
        self.said.add(record.getMessage())
        return not repeated


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="blockfit",
        description="Blockmodels of signed two-mode networks, with a proof or a lower bound.",
        epilog="Try: blockfit fit example:senate -k 3,4",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: (name not in ("fit", "score"), name)):
        import_module(f"{commands.__name__}.{name}").register(subcommands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    if arguments is None:
        gc.set_threshold(200_000)  # importing and compiling make many objects and little garbage
        # After Ctrl-C a thread may still be building a model; printing must not queue behind it.
        sys.setswitchinterval(2e-4)
    log, notes = logging.getLogger("blockfit"), logging.StreamHandler(sys.stderr)
    log.setLevel(logging.INFO)
    notes.addFilter(_Once())
    log.addHandler(notes)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels outside its encoding
    status = 0
    try:
        with interrupts.handled(), in_command():
            args.run(args)
            sys.stdout.flush()
    except InputError as error:
        status = _fail(str(error), 2)
    except MemoryError:
        status = _fail("There is not enough memory for this. Try fewer --jobs or less data.", 1)
    except KeyboardInterrupt:
        status = _fail("Interrupted.", interrupts.exit_status)
    except OSError as error:
        status = 1 if isinstance(error, BrokenPipeError) else _fail(str(error), 1)
        if arguments is None:
            os._exit(status)  # flushing a broken or full standard output would fail again
    finally:
        log.removeHandler(notes)
    if arguments is None and any(thread.daemon for thread in threading.enumerate()):
        # An interrupted solver may still be in native code, where a normal exit can crash.
        sys.stdout.flush()
        os._exit(status)
    if arguments is None:
        gc.freeze()  # or the exit spends seconds taking a large solver model apart
    return status


def _fail(message: str, status: int) -> int:
    print(f"blockfit: {message}", file=sys.stderr)
    return status

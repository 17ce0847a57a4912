"""The options that say how to fit, shared by the commands that fit."""

import argparse
from collections.abc import Callable
from typing import Any

from blockfit.core.method_names import METHODS

_PASSED_ON = ("method", "seed", "jobs", "time_limit", "restarts", "effort")


def add_jobs(add: Callable[..., Any]) -> None:
    """For every command that fits, also if only for its report."""
    add("--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_run_options(parser: argparse.ArgumentParser, method: str = "auto") -> Any:
    """Returns the group, for a command's own additions."""
    group = parser.add_argument_group("method")
    add = group.add_argument
    add("--method", default=method, type=str.lower, choices=METHODS, help=f"default {method}")
    add("--seed", type=int, metavar="N", help="drawn and reported if not given")
    add_jobs(add)
    add("--time-limit", type=float, metavar="S", help="seconds for a fit, without compilation")
    add("--effort", type=float, metavar="S", help="like --time-limit, but counted, so runs repeat")
    add("--restarts", type=int, metavar="N", help="independent runs of the heuristic")
    return group


def run_options(args: argparse.Namespace) -> dict[str, Any]:
    """Arguments for `blockfit.fit`."""
    return {name: getattr(args, name) for name in _PASSED_ON}

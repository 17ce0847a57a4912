"""Checks on the arguments that several methods share."""

import math
import os
import secrets
from numbers import Integral, Real
from typing import Any

from blockfit.errors import InputError

MAX_UNITS = 10_000  # for methods that hold a number for every pair
MAX_JOBS = 1024


def is_whole(value: Any) -> bool:
    """R sends 3 as 3.0. From 2**53 up, a float may not be the number that was typed."""
    if isinstance(value, float):
        return value.is_integer() and abs(value) < 2**53
    return isinstance(value, Integral)


def with_integers(value: Any) -> Any:
    """With 3 for each 3.0, however deep it lies in lists and dicts."""
    if isinstance(value, dict):
        return {name: with_integers(each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(with_integers, value))
    return int(value) if isinstance(value, float) and is_whole(value) else value


def whole(value: Any, name: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not (is_whole(value) and least <= int(value) <= most):
        span = f"from {least} up" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
        span = "" if least == -math.inf else f" from {least:g}"
        span += f" to {most:g}" if most < math.inf else " up" if span else ""
        raise InputError(f"{name} must be a number{span}, not {value!r}.")
    return float(value)


def drawn(seed: Any) -> int:
    """The seed, or a fresh one for None."""
    return secrets.randbelow(2**31) if seed is None else whole(seed, "seed", 0)


def threads(jobs: Any) -> int:
    """The number of jobs, or of this process's cores for None."""
    if jobs is not None:
        return min(whole(jobs, "jobs", 1), MAX_JOBS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def choice(value: Any, name: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return str(value)


def within_limit(units: int, method: str, most: int = MAX_UNITS) -> None:
    if units > most:
        raise InputError(f"{method} is limited to {most:,} units, and here there are {units:,}.")

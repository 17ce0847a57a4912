"""The options of `read`. Each is a plain JSON value, so that a saved fit can repeat the reading."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from blockfit.core.checks import with_integers
from blockfit.errors import InputError

Column = str | int  # a name in any letter case, or a number from 1
Pairs = str | Mapping[Any, Any] | list[str]  # "a=1,b=2", ["a=1", "b=2"] or {"a": 1, "b": 2}
Options = TypeVar("Options")

CHOICES = {
    "layout": ("wide", "long"),
    "decimal": (".", ","),
    "unlisted": ("zero", "missing"),
    "repeats": ("once", "sum", "last"),
    "amendments": ("include", "exclude", "only"),
    "paragraphs": ("include", "exclude", "only"),
    "paired": ("count", "absent"),
}
_SWITCHES = (
    *("header", "two_mode", "undirected", "exact_labels", "verbatim", "transpose"),
    "categorical",
    *("important", "drop_unanimous", "president"),
)


class Refusing:
    """For a dataclass of options with defaults."""

    def refuse(self, names: Iterable[str], place: str, kind: str) -> None:
        """An option that cannot apply is a mistake, never something to ignore."""
        for name in names:
            if getattr(self, name) != getattr(type(self), name):
                raise InputError(f"{flag(name)} does not apply to {place}, which is {kind}.")


@dataclass(frozen=True)
class ReadOptions(Refusing):
    """docs/guide/data.md explains each. None leaves the choice to what the file holds."""

    file_format: str | None = None
    sheet: Column | None = None
    separator: str | None = None
    decimal: str | None = None
    layout: str | None = None
    header: bool | None = None
    label_column: Column | None = None
    attributes: str | list[Column] | None = None
    from_column: Column | None = None
    to_column: Column | None = None
    value_column: Column | None = None
    where: Pairs | None = None
    relation: Pairs | int | None = None
    codes: Pairs | None = None
    coding: Pairs | None = None
    two_mode: bool | None = None
    undirected: bool = False
    unlisted: str | None = None
    repeats: str | None = None
    exact_labels: bool = False
    verbatim: bool = False
    transpose: bool = False
    categorical: bool = False
    nouns: str | list[str] | None = None
    votes: Mapping[str, Any] | None = None
    legacy: bool = False  # read as release 0.1 did, so that the fits it saved find their data

    def over(self, declared: Mapping[str, Any]) -> ReadOptions:
        """With what a file declares about itself, wherever the user has said nothing."""
        unset = [name for name in declared if getattr(self, name) == getattr(ReadOptions, name)]
        return replace(self, **{name: declared[name] for name in unset})

    @property
    def is_checked(self) -> bool:
        return not (self.legacy or self.verbatim or self.codes == "numbers")


LISTS_ONLY = ("undirected", "unlisted", "repeats")
LONG_ONLY = ("from_column", "to_column", "value_column", *LISTS_ONLY)
WIDE_ONLY = ("label_column", "attributes")
FILE_ONLY = ("file_format", "sheet", "separator")
TABLE_ONLY = (
    *("sheet", "separator", "decimal", "layout", "header", *WIDE_ONLY),
    *("from_column", "to_column", "where", "votes"),
)


def checked(kind: type[Options], given: Mapping[str, Any]) -> Options:
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for name, value in given.items():
        if name not in known:
            raise InputError(f"There is no option {name!r}. The options are {', '.join(known)}.")
        if name in CHOICES and value not in CHOICES[name]:
            raise InputError(f"{flag(name)} is one of {listing(CHOICES[name])}, not {value!r}.")
        if name in _SWITCHES and value not in (True, False):  # the text "false" would be true
            raise InputError(f"{name} is True or False, not {value!r}.")
    return kind(**given)


def plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as they come back from a JSON file, and with 36 for 36.0."""

    def simplify(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        return list(value) if isinstance(value, Iterable) else str(value)

    given = {name: value for name, value in options.items() if value is not None}
    given = json.loads(json.dumps(given, default=simplify))
    # `where` seeks its text in the file, which may say 36.0. In release 0.1 every option did.
    return {
        name: value if name == "where" or given.get("legacy") else with_integers(value)
        for name, value in given.items()
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def means_none(column: Column) -> bool:
    return str(column).lower() in ("none", "false")


def as_list(value: Any) -> list[str]:
    """Items given as a list or as text with commas."""
    if value is None:
        return []
    parts = value if isinstance(value, list) else str(value).split(",")
    return [str(part).strip() for part in parts if str(part).strip()]


def as_pairs(value: Pairs, option: str) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(key): "missing" if to is None else str(to) for key, to in value.items()}
    pairs = {}
    for part in as_list(value):
        key, equals, to = part.rpartition("=")
        if not equals:
            raise InputError(f"{flag(option)} takes NAME=VALUE pairs, not {part!r}.")
        pairs[key.strip()] = to.strip()
    return pairs


def listing(names: Iterable[Any], most: int = 20) -> str:
    shown = [quoted(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def quoted(text: Any) -> str:
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")

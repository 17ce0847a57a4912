"""R's .rda, .RData and .rds: data frames, matrices, and the rollcall objects of pscl."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.text import decoded
from blockfit.data.contents import parsing
from blockfit.data.formats.binary_tables import chosen_sheet, labelled
from blockfit.data.options import ReadOptions, listing
from blockfit.data.tables.table import Table, from_frame
from blockfit.data.ties import distinct_labels
from blockfit.errors import InputError

SIGNATURES = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0\0")
_MEANINGS = {"yea": "yes", "nay": "no", "missing": "absent", "notInLegis": "not a member"}
_VOTEVIEW = {"yea": {1, 2, 3}, "nay": {4, 5, 6}}


def read_r(content: bytes, name: str, options: ReadOptions) -> Table:
    import rdata

    def with_labels(cells: Any, attributes: Mapping[str, Any]) -> Any:
        labels = attributes["labels"]  # a named vector
        texts = labels.coords[labels.dims[0]].values.tolist()
        named = dict(zip(labels.values.tolist(), texts, strict=True))
        return pd.Categorical(labelled(pd.Series(cells), named, options))

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D").to_numpy(),
        "POSIXct": lambda seconds, _: pd.to_datetime(_floats(seconds), unit="s").to_numpy(),
        "haven_labelled": with_labels,
    }
    with parsing(name, "an R file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(content)
        convert = partial(
            rdata.conversion.convert,
            constructor_dict=classes,
            default_encoding="utf_8",
            force_default_encoding=True,
        )
        parts = list(_parts(parsed.object))
        for part in parts:  # older files do not say how their accents are stored
            if isinstance(part.value, bytes) and not part.value.isascii():
                part.value = decoded(part.value, name).encode()
        for part in parts:
            # rdata gives an array its shape and names only if its type is a kind of number.
            is_text = part.info.type is rdata.parser.RObjectType.STR
            if is_text and "dim" in rdata.conversion.convert_attrs(part, convert):
                part.value, part.info.type = convert(part), rdata.parser.RObjectType.REAL
        objects = dict(_arrays(convert(parsed)))
        titles = list(objects)
        if not titles:
            raise InputError(
                f"{name} holds no data frame, matrix or rollcall object. "
                "In R, convert the votes with as.data.frame and save them again."
            )
        if options.sheet is None and len(titles) > 1:
            largest = max(titles, key=lambda title: np.size(_votes_of(objects[title])))
            raise InputError(
                f"{name} holds {listing(titles, 10)}. Give --sheet {shlex.quote(largest)}. "
                "That is the largest; any other may be named instead."
            )
        found = objects[chosen_sheet(titles, options.sheet or 1, name)]
        if isinstance(found, dict):
            return _roll_calls(found, name)
        return from_frame(name, _frame(found))


def _parts(root: Any) -> Iterator[Any]:
    """Every node of a parsed file."""
    waiting = [root]
    while waiting:
        if hasattr(part := waiting.pop(), "attributes"):
            yield part
            waiting += [part.attributes, *(part.value if type(part.value) in (list, tuple) else ())]


def _votes_of(found: Any) -> Any:
    return found["votes"] if isinstance(found, dict) else found


def _floats(cells: Any) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(cells).astype(float), np.nan)


def _arrays(found: Any, title: str = "") -> Iterator[tuple[str, Any]]:
    """Every table among the objects and inside their lists, named as in R."""
    if getattr(found, "ndim", 0) == 2 or (
        isinstance(found, dict) and {"votes", "codes"} <= found.keys()
    ):
        yield title or "data", found
    elif isinstance(found, dict):
        for key, part in found.items():
            yield from _arrays(part, f"{title}${key}" if title else str(key))


def _frame(found: Any) -> pd.DataFrame:
    if not isinstance(found, pd.DataFrame):
        names = [found.coords.get(axis) for axis in found.dims] if hasattr(found, "dims") else []
        rows, columns = (None if x is None else x.values for x in names or (None, None))
        cells = getattr(found, "values", found)
        found = matrix_frame(_floats(cells) if cells.dtype.kind in "ib" else cells, rows, columns)
    return found


def matrix_frame(cells: np.ndarray, rows: Any, columns: Any) -> pd.DataFrame:
    """An R matrix with its dimnames. Without them, rows and columns count from 1, as R's do."""
    frame = pd.DataFrame(cells, rows, columns)
    if columns is None:
        frame.columns += 1
    if rows is None:
        frame.index += 1
    if rows is not None or columns is None:
        frame.index.name = "label"
    return frame


def _roll_calls(found: dict[str, Any], name: str) -> Table:
    """The object states its own codes, and describes its legislators and roll calls."""
    votes, notes = _frame(found["votes"]), list[str]()
    voters, items = (found.get(key) for key in ("legis.data", "vote.data"))
    voters = pd.DataFrame(index=votes.index) if voters is None else _frame(voters)
    labels = pd.Index(distinct_labels(list(map(str, votes.index)), notes), name="label")
    frame = pd.concat([voters.set_axis(labels), votes.set_axis(labels)], axis=1)
    codes = {
        kind: set(_floats(found["codes"][kind]).tolist())
        for kind in _MEANINGS
        if found["codes"].get(kind) is not None
    }
    pairs = {f"{code:g}": _MEANINGS[kind] for kind in codes for code in codes[kind]}
    declared = {
        "layout": "wide",
        "label_column": 1,
        "attributes": [f"name:{title}" for title in voters.columns],
        "codes": "voteview" if all(codes.get(x) == _VOTEVIEW[x] for x in _VOTEVIEW) else pairs,
        "votes": {},
    }
    about = None if items is None else from_frame(name, _frame(items).reset_index(drop=True))
    return replace(from_frame(name, frame), declared=declared, items=about, notes=notes)

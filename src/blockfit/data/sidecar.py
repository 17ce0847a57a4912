"""What travels with an array that we write: a small JSON file beside it.

The array's own file stays plain, for R and Pajek. The sidecar holds its source, coding, titles and
whatever else the format cannot, and applies only while the cells are unchanged.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.files import PathLike, with_absolute_paths, with_relative_paths
from blockfit.core.network import Network
from blockfit.core.nouns import nouns_of
from blockfit.data.coding import AS_NUMBERS
from blockfit.data.options import ReadOptions, listing

SUFFIX = ".blockfit.json"
_VERSION = 1
# These say how one file was read, and mean nothing for the file made from it.
_NOT_CARRIED = ("path", "options", "reading_rules", "subset", "checksum")


def path_for(path: PathLike) -> Path:
    return Path(f"{path}{SUFFIX}")


def encode(network: Network, path: PathLike, layout: str | None) -> str | None:
    """None if the file alone says all there is. Only a table has a layout, or missing cells."""
    provenance = with_relative_paths(network.provenance, path)
    carried = {key: value for key, value in provenance.items() if key not in _NOT_CARRIED}
    tables = network.row_attributes, network.column_attributes
    lost = network.missing is not None and layout is None
    has_more = carried.keys() - {"notes"} or any(table is not None for table in tables)
    # Without a sidecar, a table's labels might be taken for a list's columns, ids or totals.
    if not (layout or has_more or lost) and network.signed == (network.lowest < 0):
        return None
    if "path" in network.provenance:
        origin = {key: provenance.get(key) for key in ("path", "options")}
        carried = {"made_from": origin} | carried
    missing = (
        [at.tolist() for at in network.shaped(np.isnan(network.stored)).nonzero()] if lost else None
    )
    about = {
        "format_version": _VERSION,
        "checksum": _ties_checksum(network),
        "layout": layout,
        "same_units": bool(network.same_units),
        "signed": bool(network.signed),
        "two_mode": bool(network.two_mode),
        "provenance": carried,
        "missing": missing,
        "cast": _encode_cast(network.cast),
        "cast_checksum": _cast_checksum(network),
        "row_attributes": _encode_table(tables[0], network.row_labels),
        "column_attributes": _encode_table(tables[1], network.column_labels),
    }
    return json.dumps(about, default=str) + "\n"


def options_for(about: dict[str, Any], options: ReadOptions) -> ReadOptions:
    """We wrote the file, so its numbers are weights and its rows data, whatever they look like."""
    options = replace(options, codes=options.codes or AS_NUMBERS)
    if about.get("layout") is None:
        return options
    layout, header = options.layout or about["layout"], options.header is not False
    options = replace(options, layout=layout, header=header, verbatim=True)
    if about["layout"] == "long":
        return replace(options, two_mode=not about.get("same_units"))
    return replace(options, label_column=options.label_column or 1)


def _ties_checksum(network: Network) -> str:
    """Some formats hold no missing cells, and all trim their labels."""
    rows, columns = (range(size) for size in network.shape)
    ties = Network(network.shaped(np.nan_to_num(network.stored)), rows, columns)
    return ties.checksum


def _cast_checksum(network: Network) -> str | None:
    """Covers the missing cells too: an abstention and an absence may differ in nothing else."""
    if network.cast is None:
        return None
    missing = np.isnan(network.dense())
    return hashlib.sha256(network.cast.astype(np.int8).tobytes() + missing.tobytes()).hexdigest()


def _encode_cast(cast: np.ndarray | None) -> str | None:
    """One digit for each vote, row by row."""
    return None if cast is None else (cast + ord("0")).astype(np.uint8).tobytes().decode()


def _decode_cast(digits: str | None, shape: tuple[int, int]) -> np.ndarray | None:
    if digits is None:
        return None
    return (np.frombuffer(digits.encode(), np.int8) - ord("0")).reshape(shape)


def _encode_table(table: pd.DataFrame | None, labels: pd.Index) -> dict[str, list] | None:
    if table is None:
        return None
    table = table.reindex(labels).astype(object)
    return {str(name): cells.where(cells.notna(), None).tolist() for name, cells in table.items()}


def load(path: PathLike, notes: list[str]) -> dict[str, Any] | None:
    try:
        about = json.loads(path_for(path).read_bytes())
        if about["format_version"] == _VERSION:
            return about | {"provenance": with_absolute_paths(about["provenance"], path)}
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    notes.append(f"Ignored {path_for(path).name}, which cannot be read.")
    return None


def restored(network: Network, about: dict[str, Any]) -> Network | None:
    """None if the sidecar does not belong to these cells."""
    if about.get("checksum") != _ties_checksum(network):
        return None
    try:
        values = network.values
        if about["missing"]:
            rows, columns = about["missing"]
            values = values + sparse.csr_array(
                ([np.nan] * len(rows), (rows, columns)), network.shape
            )
        tables = {
            name: pd.DataFrame(about[name], labels)
            for name, labels in (
                ("row_attributes", network.row_labels),
                ("column_attributes", network.column_labels),
            )
            if about[name]
        }
        network = network.replace(
            values=values,
            cast=_decode_cast(about.get("cast"), network.shape),
            signed=about["signed"],
            two_mode=about["two_mode"],
            provenance=network.provenance | about["provenance"],
            **tables,
        )
        nouns_of(network.provenance)  # damaged ones would otherwise fail only after the fit
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return network if about.get("cast_checksum") == _cast_checksum(network) else None


def describe(network: Network) -> list[str]:
    """Say where the data came from and what was done to them.

    Parameters
    ----------
    network : Network
        The data.

    Returns
    -------
    list of str
        Lines on the source, coding, filters, dropped units and notes, where there are any.
    """
    lines = [f"{name}: {text}" for name, text in origin(network.provenance).items()]
    return [*lines, *network.provenance.get("notes", [])]


def origin(provenance: dict[str, Any], most: int = 20) -> dict[str, str]:
    """Source, coding, filters and what was dropped, by heading, with at most so many labels."""
    facts = {key.title(): provenance[key] for key in ("source", "coding") if key in provenance}
    if filters := provenance.get("filters"):
        facts["Filters"] = "; ".join(f"{name} {value}" for name, value in filters.items())
    for reason, labels in provenance.get("dropped", {}).items():
        facts[f"Dropped {len(labels):,} ({reason})"] = listing(labels, most)
    return facts

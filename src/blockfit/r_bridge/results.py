"""The library's results as the named parts of an R list."""

import json
from collections.abc import Iterable
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blockfit.analysis import Confidence, Profile, Sweep, Tracking, Validation
from blockfit.analysis.fits import shown_clusters
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.result import FORMAT_VERSION
from blockfit.data import describe, partition_table
from blockfit.data.attributes import attributes_of
from blockfit.verify import Verdict

_MODES = ("rows", "columns")
_POINTERS = {"details()": "$rows", 'tables()["moves"]': "$moves"}
_R_TYPES = {"b": "logical", "i": "integer", "u": "integer", "f": "double"}


class Parts(NamedTuple):
    """kind: its class in R, after `bf_`. facts: single values and short vectors.
    tables: as.data.frame gives the first. brief: the tables that summary shows beside the facts.
    """

    kind: str
    facts: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    brief: tuple[str, ...] = ()


def for_r(result: Any) -> dict[str, Any]:
    """What `new_result` in r/R/python.R takes."""
    if isinstance(result, pd.DataFrame):
        return {"table": _table(result)}
    parts = _parts(result)
    return {
        "kind": parts.kind,
        "facts": {name: _fact(value) for name, value in parts.facts.items()},
        "tables": {name: _table(table) for name, table in parts.tables.items()},
        "brief": [*parts.facts, *parts.brief],
        "text": _text(result),
        "object": None if isinstance(result, Verdict) else result,
        "saved": _saved(result),
        "in_files": all("path" in about for about in _sources(result)),
    }


def _text(result: Any) -> str:
    if isinstance(result, Network):
        return "\n".join([repr(result), *describe(result)])
    text = str(result)
    for in_python, in_r in _POINTERS.items():
        text = text.replace(in_python, in_r)
    return text


def _saved(result: Any) -> str | None:
    """What outlives the Python session in an .rds file. Paths stay absolute, for any folder."""
    if isinstance(result, Fit | Sweep | Tracking):
        return json.dumps({"format_version": FORMAT_VERSION} | result.fields())
    return result.checksum if isinstance(result, Network) else None


def _sources(result: Any) -> list[dict[str, Any]]:
    if isinstance(result, Tracking):
        return result.sources
    first = result.fits[0] if isinstance(result, Sweep) else result
    return [getattr(first, "provenance", {})]


def _fact(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_fact, value))
    value = value.item() if isinstance(value, np.generic) else value
    is_too_large = isinstance(value, int) and abs(value) >= 2**31  # for R's integers
    return float(value) if is_too_large else value


def _table(table: pd.DataFrame) -> dict[str, Any]:
    table = table.reset_index() if any(table.index.names) else table
    columns = [_column(cells) for _, cells in table.items()]
    return {"names": list(map(str, table.columns)), "columns": columns}


def _column(cells: pd.Series) -> dict[str, Any]:
    """Numbers with NaN for NA; or text as places in `levels`, from 1, with 0 for NA."""
    if cells.dtype == object:
        cells = cells.map(_joined).convert_dtypes()
    if kind := _R_TYPES.get(cells.dtype.kind):
        values = cells.to_numpy(float, copy=True, na_value=np.nan)
        return {"values": values, "type": "double" if (abs(values) >= 2**31).any() else kind}
    places, levels = pd.factorize(cells)
    return {"values": places + 1.0, "type": "character", "levels": list(map(str, levels.tolist()))}


def _joined(cell: Any) -> Any:
    """A column of lists would stop write.csv."""
    return "; ".join(map(str, cell)) if isinstance(cell, list | tuple) else cell


def _facts(result: Any, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Labels are text in R, even where they look like numbers, as dimnames are."""
    table = table.rename(columns={"label": "label_attribute"})
    return table.set_axis(table.index.astype(str).rename("label"))


def _modes(fit: Fit) -> Iterable[tuple[int, str]]:
    return enumerate(_MODES[: len(fit.mode_nouns)])


@singledispatch
def _parts(result: Any) -> Parts:
    raise TypeError(f"R has no form for a {type(result).__name__}.")


@_parts.register
def _of_network(network: Network) -> Parts:
    labels = network.row_labels, network.column_labels
    tables = {
        name: _labelled(attributes_of(network, labels[mode], mode))
        for mode, name in enumerate(_MODES)
    }
    return Parts("network", _facts(network, "shape signed checksum"), tables)


@_parts.register
def _of_fit(fit: Fit) -> Parts:
    units, tables, first = partition_table(fit), {}, 0
    units = units.astype({"tied": bool, "unsettled": bool}).drop(columns="mode", errors="ignore")
    for mode, name in _modes(fit):
        part = units.iloc[first : (first := first + len(fit.labels[mode]))]
        tables[name] = part.dropna(axis=1, how="all")
    down, across = np.indices(np.shape(fit.types)).reshape(2, -1)
    sizes, figures = list(map(np.bincount, fit.partition)), fit.description.blocks
    tables["blocks"] = pd.DataFrame(
        {
            "row_cluster": shown_clusters(fit, 0)[down],
            "column_cluster": shown_clusters(fit, 1)[across],
            "rows": sizes[0][down],
            "columns": sizes[1][across],
            "type": np.ravel(fit.types),
            "density": figures["densities"].ravel(),
            "mean": figures["means"].ravel(),
            "cost": figures["block_costs"].ravel(),
        }
    )
    names = "k approach criterion lower_bound status n_optima optima_complete method seed stopped"
    return Parts("fit", _facts(fit, names), tables, ("blocks",))


@_parts.register
def _of_sweep(sweep: Sweep) -> Parts:
    facts = {"suggested": sweep.suggested.k} | _facts(sweep, "reason interrupted")
    return Parts("sweep", facts, {"table": sweep.table()}, ("table",))


@_parts.register
def _of_confidence(confidence: Confidence) -> Parts:
    units, clusters = {}, {}
    for mode, name in _modes(confidence.fit):
        shares = confidence.shares(mode).add_prefix("share_")
        # `next` is a reserved word in R.
        table = confidence.units(mode).rename(columns={"next": "next_cluster"})
        units[name] = _labelled(table.join(shares))
        clusters[f"{name[:-1]}_clusters"] = confidence.clusters(mode)
    facts = _facts(confidence, "resamples seed interrupted")
    return Parts("confidence", facts, units | clusters, tuple(clusters))


@_parts.register
def _of_profile(profile: Profile) -> Parts:
    tables = {
        f"{name[:-1]}_{part}": _labelled(table) if part == "members" else table
        for _, name in _modes(profile.fit)
        for part, table in getattr(profile, name)._asdict().items()
    }
    return Parts("profile", {}, tables, tuple(x for x in tables if x.endswith("_clusters")))


@_parts.register
def _of_validation(validation: Validation) -> Parts:
    facts = _facts(validation, "verdict p_value error log_loss apre cells folds seed")
    return Parts("validation", facts, {"table": validation.table}, ("table",))


@_parts.register
def _of_tracking(tracking: Tracking) -> Parts:
    columns = pd.concat(tracking.columns, names=["period", "label"]).reset_index()
    tables = {
        "rows": _labelled(tracking.rows),
        "moves": tracking.moves.astype({"unit": str}),
        "blocs": tracking.sizes.assign(name=tracking.bloc_names)[["name", *tracking.rows.columns]],
        "periods": tracking.periods,
        "events": tracking.events,
        "columns": columns.astype({"label": str}),
    }
    facts = _facts(tracking, "k criterion lower_bound status switch_cost seed interrupted")
    return Parts("tracking", facts, tables, ("blocs", "periods"))


@_parts.register
def _of_verdict(verdict: Verdict) -> Parts:
    facts = _facts(verdict, "valid reason criterion lower_bound optimal checksum")
    return Parts("verdict", facts, {})

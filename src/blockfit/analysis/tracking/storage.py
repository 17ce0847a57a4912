"""The JSON form of a tracking. A change to what is read here needs a version and a migration."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.results import records
from blockfit.analysis.tracking.moves import move_table
from blockfit.analysis.tracking.period_costs import cluster_counts
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.files import with_absolute_paths
from blockfit.core.result import FORMAT_VERSION
from blockfit.errors import InputError

_PLAIN = (
    *("criterion", "lower_bound", "status", "switch_cost", "cost_from_data", "seed", "effort"),
    *("seconds", "interrupted", "every", "renamed", "label_groups", "versions"),
)


def encode(tracking: TrackingRecord) -> dict[str, Any]:
    periods = records(tracking.periods)
    for at, period in enumerate(periods):
        clusters = tracking.columns[period["period"]]
        period |= {
            "criterion": tracking.period_criteria[at],
            "lower_bound": tracking.period_bounds[at],
            "image": tracking.images[period["period"]],
            "column_labels": clusters.index.tolist(),
            "column_clusters": clusters.tolist(),
        }
    blocs = np.where(tracking.blocs < 0, np.array(None), tracking.blocs + 1)
    later = {"later_names": dict(tracking.later_names)} if tracking.later_names else {}
    return {name: getattr(tracking, name) for name in _PLAIN} | {
        **later,
        "k": list(tracking.k),
        "units": tracking.rows.index.tolist(),
        "rows": blocs.T.tolist(),
        "distances": np.where(tracking.blocs < 0, np.array(None), tracking.distances).T.tolist(),
        "grouped_by": tracking.grouped_by,
        "bloc_names": list(tracking.names),
        "moves": records(tracking.moves),
        "events": records(tracking.events),
        "periods": periods,
        "model": tracking.model.to_dict(),
        # In this form their paths are saved as a fit's are.
        "sources": [
            {"format_version": FORMAT_VERSION, "provenance": about} for about in tracking.sources
        ],
    }


def decode(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Tracking`."""
    if not isinstance(saved, Mapping) or "switch_cost" not in saved:
        raise InputError("This is not a saved tracking: it has no switch cost.")
    try:
        if (version := saved["format_version"]) > FORMAT_VERSION:
            raise InputError(f"This has format version {version}; upgrade blockfit to read it.")
        return _decode(saved)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"This is not a whole saved tracking ({error}).") from error


def _decode(saved: Mapping[str, Any]) -> dict[str, Any]:
    model, periods = Blockmodel(**saved["model"]), saved["periods"]
    names = pd.Index([period["period"] for period in periods], name="period")
    rows = pd.DataFrame(saved["rows"], pd.Index(saved["units"], name="unit"), names, "Int64")
    columns = {
        name: pd.Series(period["column_clusters"], period["column_labels"], int, "cluster")
        for name, period in zip(names, periods, strict=True)
    }
    used = rows.stack().dropna(), pd.concat(columns.values())
    for clusters, count in zip(used, cluster_counts(model), strict=True):
        if not clusters.between(1, count).all():
            raise ValueError("its clusters do not match its k")
    criterion, bound = saved["criterion"], saved["lower_bound"]
    if bound > criterion or (saved["status"] == "optimal") != (bound == criterion):
        raise ValueError("its criterion, lower bound and status contradict each other")
    confidence = np.array([move["confidence"] for move in saved["moves"]], float)
    return {name: saved[name] for name in _PLAIN} | {
        "rows": rows,
        "distances": np.broadcast_to(np.array(saved.get("distances"), float), rows.shape).T,
        "grouped_by": saved.get("grouped_by"),
        "columns": columns,
        "images": {period["period"]: period["image"] for period in periods},
        "moves": move_table(saved["moves"]).assign(confidence=confidence),
        "period_criteria": [period["criterion"] for period in periods],
        "period_bounds": [period["lower_bound"] for period in periods],
        "model": model,
        "names": tuple(saved["bloc_names"]),
        "later_names": dict(saved.get("later_names", {})),
        "sources": [with_absolute_paths(each["provenance"], None) for each in saved["sources"]],
    }

"""A fit's data, partitions and permuted array."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from blockfit.core import finding
from blockfit.core.files import PathLike, replacing
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.rescoring import rescore
from blockfit.core.table import Column, Table, table_of, yes_or_no
from blockfit.core.wording import percent
from blockfit.data.attributes import attributes_of
from blockfit.data.examples import PREFIX
from blockfit.data.options import listing
from blockfit.data.reading import as_network, recorded_options
from blockfit.data.table_writers import (
    RESULT_SUFFIXES,
    is_for_paper,
    packed,
    require_suffix,
    write_table,
)
from blockfit.data.writers import NETWORK_SUFFIXES, clu_lines, windows_text
from blockfit.errors import InputError

PARTITION_SUFFIXES = (*RESULT_SUFFIXES, ".clu")


class Stabilities(Protocol):
    """What the writers need of `analysis.Confidence`, which this package cannot import."""

    @property
    def fit(self) -> Fit: ...

    def stability(self, mode: int) -> pd.Series: ...


def data_of(fit: Fit, source: Any = None) -> Network:
    """Find the data that were fitted: in memory, at their recorded path, or in `source`.

    The fit is scored on them again, and refused if it says anything else.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    source : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.

    Returns
    -------
    Network
        The data, with the labels and cells that the fit records.
    """
    if source is None and fit.network is not None:
        return fit.network
    network = find_data(fit.provenance, source, one_mode=fit.one_mode)
    rescore(fit, network)
    return network


def find_data(about: Mapping[str, Any], source: Any = None, *, one_mode: bool = False) -> Network:
    """The data that a provenance describes, from `source` or else from their recorded path.

    They are read with the recorded options, and refused unless they have the recorded checksum.
    """
    if source is None:
        if (source := about.get("path")) is None:
            raise InputError("This fit was made from data in memory. Give the data as well.")
        if not source.startswith(PREFIX) and not Path(source).exists():
            raise InputError(f"This fit's data are no longer at {source}. Give the data as well.")
    if not isinstance(source, str | Path):
        return _matching(about, as_network(source), one_mode, "The data")
    errors = []
    for reading in (recorded_options(about), {}):  # plainly, if the file was converted since
        try:
            return _matching(about, as_network(source, **reading), one_mode, str(source))
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _matching(about: Mapping[str, Any], network: Network, one_mode: bool, name: str) -> Network:
    if part := about.get("subset"):
        network = network.subset(part["rows"], part["columns"])
    if one_mode and network.same_units:
        network = network.aligned()
    if network.checksum != about.get("checksum"):
        raise InputError(
            f"{name}: these are not the data that were fitted; their labels or cells differ."
        )
    return network


def partition_table(
    fit: Fit, network: Network | None = None, confidence: Stabilities | None = None
) -> pd.DataFrame:
    """List each unit with its cluster.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    network : Network, optional
        The data whose attributes are listed; by default those that the fit holds, if any.
    confidence : Confidence, optional
        From `blockfit.analysis.confidence`, for a column of each unit's stability.

    Returns
    -------
    DataFrame
        A row for each unit: label, mode (if two), cluster, cluster_name (if named), tied,
        unsettled, stability (if given), and attributes.
    """
    network = network or fit.network
    parts = []
    for mode, kind in enumerate(fit.mode_nouns):
        clusters = fit.columns if mode else fit.rows
        part = pd.DataFrame({"label": clusters.index.astype(str), "cluster": clusters.to_numpy()})
        if not fit.one_mode:
            part.insert(1, "mode", kind)
        if any(fit.names):
            part["cluster_name"] = np.array(fit.cluster_names(mode))[part["cluster"] - 1]
        part["tied"] = fit.description.tied[mode].astype(int)
        part["unsettled"] = fit.unsettled[mode].astype(int)
        if confidence is not None:
            part["stability"] = _stability(fit, confidence, mode)
        known = attributes_of(network, fit.labels[mode], mode).astype(object)
        taken = {name: f"{name}_attribute" for name in ("mode", *part.columns)}
        part = part.join(known.rename(columns=taken).reset_index(drop=True))
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def write_partition(
    fit: Fit,
    path: PathLike,
    network: Network | None = None,
    confidence: Stabilities | None = None,
) -> None:
    """Write each unit's cluster to a file.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    path : str or path
        A table in any format of `write_table`, or a Pajek .clu, which is in the order of the data
        with the rows before the columns.
    network : Network, optional
        The data whose attributes are listed; by default those that the fit holds, if any.
    confidence : Confidence, optional
        From `blockfit.analysis.confidence`, for a column of each unit's stability.
    """
    if is_for_paper(path):
        modes = range(len(fit.mode_nouns))
        table = partition_table(fit, network, confidence)
        write_table([_for_paper(fit, table, mode) for mode in modes], path)
        return
    if require_suffix(path, PARTITION_SUFFIXES) != ".clu":
        write_table(partition_table(fit, network, confidence), path)
        return
    lines = clu_lines((fit.rows.to_numpy(), fit.columns.to_numpy()), fit.one_mode)
    with replacing(path) as scratch:
        scratch.write_bytes(packed(windows_text(lines), path))
    _name_unsettled(fit, path)


def _for_paper(fit: Fit, table: pd.DataFrame, mode: int) -> Table:
    """One mode's part of `partition_table`, by cluster."""
    rows = len(fit.labels[0])
    table = (table.iloc[rows:] if mode else table.iloc[:rows]).sort_values("cluster", kind="stable")
    (unit, cluster), noun = finding.headings(fit, mode), fit.nouns.cluster(mode).one
    note = "An unsettled one fits just as well elsewhere."
    if "stability" in table:
        note += f" Stability is the share of resamples in which it keeps its {noun}."
    columns: dict[str, Column] = {"label": unit, "title": "Title"}
    columns["cluster_name" if any(fit.names) else "cluster"] = cluster
    columns |= {"unsettled": ("Unsettled", yes_or_no), "stability": ("Stability", percent)}
    return table_of(f"The {noun} of each {fit.nouns.units[mode].one}", note, table, columns)


def marked(
    network: Network, fit: Fit, path: PathLike, confidence: Stabilities | None = None
) -> Network:
    """The data for `path`. A format that shows the clusters must also tell who is unsettled."""
    suffix = require_suffix(path, NETWORK_SUFFIXES)
    if suffix == ".paj":
        _name_unsettled(fit, path)
    if suffix != ".graphml":
        return network
    tables = {}
    for mode, name in enumerate(("row_attributes", "column_attributes")):
        labels = network.column_labels if mode else network.row_labels
        known = pd.DataFrame(getattr(network, name), labels)
        tables[name] = known.assign(unsettled=fit.unsettled[mode].astype(int))
        if confidence is not None:
            tables[name]["stability"] = _stability(fit, confidence, mode)
    return network.replace(**tables)


def _stability(fit: Fit, confidence: Stabilities, mode: int) -> np.ndarray:
    measured = confidence.fit
    same_units = measured.labels[mode].equals(fit.labels[mode])
    if not same_units or not np.array_equal(measured.partition[mode], fit.partition[mode]):
        raise InputError("This stability was measured for another fit.")
    return confidence.stability(mode).to_numpy()


def _name_unsettled(fit: Fit, path: PathLike) -> None:
    """For a file that shows the clusters and has no place to mark a unit."""
    if labels := fit.unsettled_rows + ([] if fit.one_mode else fit.unsettled_columns):
        logging.getLogger("blockfit").warning(
            "%s cannot mark the units that an equally good partition places elsewhere: %s. "
            "A table of the clusters marks them as unsettled.",
            path,
            listing(labels, 20),
        )


def permuted(fit: Fit, network: Network | None = None) -> Network:
    """Sort the data so that each cluster's members are together, cluster 1 first.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    network : Network, optional
        The data to sort; by default those that `data_of` finds.

    Returns
    -------
    Network
        The sorted data.
    """
    network = network or data_of(fit)
    rows, columns = (mode.sort_values(kind="stable").index for mode in (fit.rows, fit.columns))
    return network.subset(rows, columns).replace(two_mode=not fit.one_mode)

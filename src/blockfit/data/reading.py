"""The ways in: `read` for files, `as_network` for anything, `read_votes` for vote records."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.files import PathLike
from blockfit.core.network import Network
from blockfit.core.nouns import Noun
from blockfit.data import examples, sidecar
from blockfit.data.coding import (
    AS_NUMBERS,
    is_general_assembly,
    parse_codes,
    require_coding,
    with_logicals,
)
from blockfit.data.formats import FORMATS, Source, framed, graphs
from blockfit.data.formats.relations import SeveralRelations
from blockfit.data.options import (
    FILE_ONLY,
    TABLE_ONLY,
    ReadOptions,
    as_list,
    checked,
    listing,
    plain,
)
from blockfit.data.tables.answers import for_answers
from blockfit.data.tables.cells import Classifier
from blockfit.data.tables.framing import WIDEST_LIST, is_long, named_ends, with_index_settled
from blockfit.data.tables.long import long_network
from blockfit.data.tables.strangers import numbers_have_strangers
from blockfit.data.tables.table import Table, from_frame
from blockfit.data.tables.wide import wide_network
from blockfit.data.votes.array import vote_network
from blockfit.data.votes.download import FILES, UN, download_un_votes
from blockfit.data.votes.layouts import layout_of, votes_file, wide_layout_of
from blockfit.data.votes.options import COMPANIONS, VoteOptions
from blockfit.errors import InputError

_ROWS_SEEN = 4  # enough to notice a score between -1 and 1 beside the votes
_RULES = 2  # recorded with each reading; release 0.1 recorded none


def read(source: PathLike, **options: Any) -> Network:
    """Read a network from a file.

    Parameters
    ----------
    source : str or path
        The file, or bundled data such as "example:senate".
    **options
        How to read it, such as `sheet` or `label_column`. docs/guide/data.md lists the formats and
        the options.

    Returns
    -------
    Network
        The ties, with their labels and a record of where they came from.

    Raises
    ------
    InputError
        If the file cannot be read or is ambiguous, or an option does not apply to it.

    See Also
    --------
    read_votes : Select and code roll calls from vote records.
    read_relations : Read a file that holds several relations.

    Examples
    --------
    >>> import blockfit
    >>> blockfit.read("example:supreme-court").shape
    (9, 43)
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"read takes a path; as_network takes a {type(source).__name__}.")
    return _network(source, options)


def read_relations(source: PathLike, **options: Any) -> dict[str, Network]:
    """Read every relation of a Pajek or DL file.

    Parameters
    ----------
    source : str or path
        The file.
    **options
        The options of `read`.

    Returns
    -------
    dict of Network
        By the relation's name. Any other file gives one, called "1".
    """
    try:
        return {"1": read(source, **options)}
    except SeveralRelations as several:
        keys = several.keys
    return {name: read(source, **options | {"relation": key}) for name, key in keys.items()}


def recorded_options(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """The options with which `read(provenance["path"])` repeats that reading."""
    is_old = "path" in provenance and "reading_rules" not in provenance
    return provenance.get("options", {}) | ({"legacy": True} if is_old else {})


def as_network(data: Any, **options: Any) -> Network:
    """Turn data in any supported form into a Network.

    Parameters
    ----------
    data : Network, path, DataFrame, array, nested list, sparse matrix or graph
        The ties. A graph is one of networkx or igraph.
    **options
        The options of `read`.

    Returns
    -------
    Network
        `data` itself, if that is a Network and there are no options.
    """
    if not options:
        if isinstance(data, Network):
            return data
        if (network := _from_numbers(data)) is not None:
            return network
    return _network(data, options)


def read_votes(source: Any = UN, **options: Any) -> Network:
    """Read vote records as a signed array of voters by roll calls.

    Parameters
    ----------
    source : str, path or DataFrame, default "un"
        A file, a folder, a DataFrame, or "un" to download the General Assembly's votes.
    **options
        The filters and the coding, such as `session` and `coding`, which docs/guide/votes.md lists.
        Those of `read` apply too, and for "un" those of `download_un_votes`.

    Returns
    -------
    Network
        1 is a yes and -1 a no. The coding decides what abstentions and absences are.

    Raises
    ------
    InputError
        If the records cannot be downloaded or read, or cannot answer a filter.

    See Also
    --------
    read : Read an array that is ready to fit.

    Examples
    --------
    >>> import blockfit
    >>> blockfit.read_votes("example:senate", drop_unanimous=True).shape
    (101, 544)
    """
    options = plain(options)
    place = {name: options.pop(name) for name in ("url", "cache") if name in options}
    votes = {f.name: options.pop(f.name) for f in fields(VoteOptions) if f.name in options}
    votes = VoteOptions.resolved(votes)
    checked(ReadOptions, options)
    about = {}
    if isinstance(source, str) and source == UN and not Path(UN).exists():
        source = download_un_votes(**place)
        about["sha256"] = {x: hashlib.sha256((source / x).read_bytes()).hexdigest() for x in FILES}
    elif place:
        raise InputError(f"--url and --cache apply only to the download, whose name is {UN}.")
    for name in votes.keys() & set(COMPANIONS):
        votes[name] = str(Path(votes[name]).resolve())
    network = _network(source, options | {"votes": votes})
    network.provenance |= about
    return network


def _network(data: Any, options: dict[str, Any]) -> Network:
    given = plain(options)
    settings = checked(ReadOptions, given)
    if not settings.legacy and not settings.categorical:
        settings = replace(settings, codes=with_logicals(settings.codes))
    notes: list[str] = []
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        if path.startswith(examples.PREFIX):
            network = _from_example(path, settings, notes)
        else:
            network = _from_file(path, settings, notes)
            path = os.path.abspath(path)  # noqa: PTH100  (a link's own name and folder matter)
        if "nouns" not in network.provenance and is_general_assembly(network.row_labels):
            network.provenance["nouns"] = {
                "units": ["state", "state" if network.same_units else None]
            }
        network.provenance |= {"path": path, "options": given, "reading_rules": _RULES}
    else:
        network = _from_memory(data, settings, notes)
    if settings.coding is not None and not settings.legacy:
        name = str(data) if isinstance(data, str | os.PathLike) else "The array"
        require_coding(settings.coding, network.provenance.get("coding"), name)
    return _finished(network, settings, notes)


def _from_memory(data: Any, options: ReadOptions, notes: list[str]) -> Network:
    options.refuse(FILE_ONLY, "the data", "not a file")
    library = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if library & {"networkx", "igraph"}:
        options.refuse(TABLE_ONLY, "the data", "a graph")
        graph = graphs.from_networkx(data) if "networkx" in library else graphs.from_igraph(data)
        return graphs.graph_network(graph, options, notes)
    frame = data
    if isinstance(data, Network) or sparse.issparse(data):
        network = as_network(data)
        if replace(options, two_mode=None, transpose=False, nouns=None) == ReadOptions():
            return network  # with its provenance, and still sparse
        frame = network.to_frame().rename_axis("label")
        options = replace(options, codes=options.codes or AS_NUMBERS)
    elif not isinstance(data, pd.DataFrame):
        frame = pd.DataFrame(_array(data)).rename_axis("label")
    if frame is not data:
        options = replace(options, layout=options.layout or "wide")
    table = from_frame("The DataFrame", with_index_settled(frame, options))
    network = _from_table(table, options, notes)
    if network.shape == frame.shape and not network.is_sparse and not network.two_mode:
        return network.replace(row_labels=frame.index, column_labels=frame.columns)
    return network


def _from_numbers(data: Any) -> Network | None:
    """The quick way, for data that are a matrix of numbers already."""
    if isinstance(data, pd.DataFrame):
        cells = data.to_numpy()
        if cells.dtype.kind not in "fiub" or _has_edge_columns(data):
            return None
        network = Network(cells, data.index, data.columns)
        if isinstance(data.columns, pd.RangeIndex) or network.same_units:
            return network
        is_valued = network.highest > 1 or (network.values[:_ROWS_SEEN, [0, -1]] % 1 > 0).any()
        return None if is_valued and numbers_have_strangers(network.values) else network
    if isinstance(data, np.ndarray | list | tuple):
        cells = _array(data)
        return Network(cells) if cells.dtype.kind in "fiub" else None
    if sparse.issparse(data) and data.dtype.kind in "fiub":
        return Network(data)
    return None


def _has_edge_columns(frame: pd.DataFrame) -> bool:
    if frame.shape[1] > WIDEST_LIST or frame.index.dtype.kind not in "iu":
        return False
    names = [str(name) for name in frame.columns.tolist()]
    heading = Table("", np.empty((0, len(names))), None, np.empty(0), header=names)
    return bool(named_ends(heading) or layout_of(heading))


def _array(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float), np.nan)
    try:
        cells = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows of the data differ in length.") from error
    if cells.ndim != 2:
        raise InputError(
            "The data must be a path, DataFrame, matrix or graph, "
            f"not a {type(data).__name__} of shape {cells.shape}."
        )
    return cells


def _from_example(source: str, options: ReadOptions, notes: list[str]) -> Network:
    example = examples.find_example(source)
    if example.file is None:
        network = _from_memory(examples.southern_women(), options, notes)
    else:
        network = _from_file(str(examples.FOLDER / example.file), options, notes)
    return examples.described(network, example, options.codes not in (None, AS_NUMBERS))


def _from_file(path: str, options: ReadOptions, notes: list[str]) -> Network:
    if Path(path).is_dir():
        path = str(votes_file(Path(path)))
    source = Source(path, options.file_format)
    if (about := sidecar.load(path, notes)) is not None:
        with suppress(InputError):  # the file has been replaced, so it is read as any other
            ours = _from_source(source, sidecar.options_for(about, options), [])
            if (network := sidecar.restored(ours, about)) is not None:
                return network
        notes.append(f"Ignored {sidecar.path_for(path).name}, which describes other cells.")
    return _from_source(source, options, notes)


def _from_source(source: Source, options: ReadOptions, notes: list[str]) -> Network:
    if options.legacy and source.format == "mtx":
        source.format = "csv"
    kind = FORMATS[source.format]
    if kind.network is not None:
        _refuse_as_votes(source.name, options)
        options.refuse(TABLE_ONLY, source.name, "a network file")
        return kind.network(source.content, source.name, options, notes)
    table = source.table(options)
    try:
        return _from_table(table, options, notes, Path(source.name))
    except InputError as error:
        for sheet in table.other_sheets:
            try:
                _from_source(source, replace(options, sheet=sheet), [])
            except InputError:
                continue
            raise InputError(
                f"{table.name} cannot be read. Of the other sheets, {listing(table.other_sheets)}, "
                f"{sheet!r} can. Give --sheet {shlex.quote(sheet)}. If you meant the first: {error}"
            ) from error
        if table.other_sheets:
            error.args = (f"{error} --sheet picks among {listing(table.other_sheets)}.",)
        raise


def _from_table(
    table: Table, options: ReadOptions, notes: list[str], path: Path | None = None
) -> Network:
    options.refuse(["relation"], table.name, "a table; --where picks rows")
    if table.declared.get("undirected"):
        _refuse_as_votes(table.name, options)
    options = options.over(table.declared)
    answers: dict[str, int] = {}
    if options.categorical:
        options, answers = for_answers(table, options)
    table, classifier = framed(table, options)
    if declared := wide_layout_of(table, options):
        options = options.over(declared)
        classifier = Classifier(table, parse_codes(options.codes))
    if options.votes is not None or (layout_of(table, options.legacy) and options.layout != "wide"):
        network = vote_network(table, classifier, options, path)
    elif is_long(table, classifier, options):
        network = long_network(table, classifier, options)
    else:
        network = wide_network(table, classifier, options)
    notes += table.notes
    if answers:
        network.provenance["answers"] = answers
    return network


def _refuse_as_votes(name: str, options: ReadOptions) -> None:
    if options.votes is not None:
        raise InputError(f"{name} is a network, not a record of votes. Give it to fit or convert.")


def _finished(network: Network, options: ReadOptions, notes: list[str]) -> Network:
    if options.two_mode is not None and options.two_mode != network.two_mode:
        network = network.replace(two_mode=options.two_mode)
    if options.two_mode is False and not network.same_units:
        raise InputError("--one-mode needs the same labels on rows and columns.")
    if options.undirected and not network.same_units:
        notes.append("--undirected changes nothing in two-mode data.")
    if notes:
        network.provenance["notes"] = [*network.provenance.get("notes", []), *dict.fromkeys(notes)]
    network = network.transpose() if options.transpose else network
    return network if options.nouns is None else _with_nouns(network, as_list(options.nouns))


def _with_nouns(network: Network, units: list[str]) -> Network:
    if len(units) == 1 and network.same_units:
        units = units * 2
    if len(units) != 2 or not all(Noun.of(unit).one for unit in units):
        raise InputError(
            "--nouns takes a singular noun for the rows and one for the columns, such as "
            "deputy,bill. Write an irregular plural after a slash, as in woman/women,event."
        )
    nouns = network.provenance.get("nouns", {}) | {"units": units}
    return network.replace(provenance=network.provenance | {"nouns": nouns})

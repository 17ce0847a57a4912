"""The library call behind each function of the R package."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize
from typing import Any

import pandas as pd

import blockfit
from blockfit import analysis, plots
from blockfit.analysis.fits import clusters_meant, with_data
from blockfit.analysis.tracking.periods import dated_votes
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import choice
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.result import read_result
from blockfit.data import as_network, read_votes
from blockfit.data.formats.graphs import Graph
from blockfit.errors import InputError
from blockfit.fitting.joint import networks_for
from blockfit.r_bridge.arguments import (
    RollCall,
    network_of,
    received,
)
from blockfit.r_bridge.results import for_r

_MODEL_ARGUMENTS = {field.name for field in fields(Blockmodel)}
_OPTION = re.compile(r"(?<![\w-])(--[a-z]|-k )")
_IN_R = (
    "\nIn R an option is an argument: -k 2,3 is k = c(2, 3), -k 2:4,2:5 is k = list(2:4, 2:5), and "
    '--value-column x is value_column = "x". Options for reading go to bf_read or bf_votes.'
)
_LOG = logging.getLogger("blockfit")


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """A `value` or an `error`, with the `notes` on reading and the `warnings` on the way."""
    _LOG.addHandler(logged := BufferingHandler(maxsize))
    try:
        answer = {"value": _CALLS[name](**received(arguments))}
    except InputError as error:
        answer = {"error": str(error) + _IN_R * bool(_OPTION.search(str(error)))}
    except TypeError as error:
        _, is_unknown, argument = str(error).partition("got an unexpected keyword argument ")
        if not is_unknown:
            raise
        answer = {"error": f"There is no argument {argument}"}
    finally:
        _LOG.removeHandler(logged)
    said = {record.getMessage(): getattr(record, "kind", "warnings") for record in logged.buffer}
    return answer | {kind: [x for x in said if said[x] == kind] for kind in ("notes", "warnings")}


def _read(data: Any, reader: Callable[..., Network] = as_network, **options: Any) -> Network:
    return _noted(network_of(data, reader, **options), data)


def _noted(network: Network, source: Any) -> Network:
    """What reading had to decide is said once, when it happens."""
    for note in [] if network is source else network.provenance.get("notes", []):
        _LOG.warning(note, extra={"kind": "notes"})
    return network


def _data(data: Any) -> Any:
    """With what only R has as networks. The library reads the rest, each as its task needs."""
    if isinstance(data, RollCall | Graph):
        return network_of(data)
    if isinstance(data, dict):
        return {name: _data(each) for name, each in data.items()}
    return tuple(map(_data, data)) if isinstance(data, tuple) else data


def _model(options: dict[str, Any]) -> Blockmodel:
    """Takes the model's arguments out of `options`."""
    given = {name: options.pop(name) for name in _MODEL_ARGUMENTS & options.keys()}
    if isinstance(table := given.get("block_penalties"), pd.DataFrame):
        given["block_penalties"] = table.to_numpy()
    return Blockmodel(**given)


def _fit(data: Any, **options: Any) -> Fit:
    model = _model(options)
    return blockfit.fit(_noted(_network_for(data, model), data), model, **options)


def _network_for(data: Any, model: Blockmodel) -> Network:
    """A categorical model needs the answers kept apart, where others need them coded."""
    if isinstance(data, RollCall | Graph):
        return network_of(data, categorical=model.approach == "categorical")
    network = None if isinstance(data, dict) else networks_for(_data(data), model)
    if not isinstance(network, Network):
        raise InputError("The R package fits one relation. Pick it with bf_read(relation = ).")
    return network


def _sweep(data: Any, k: Any, **options: Any) -> analysis.Sweep:
    model = _model(options)
    return analysis.sweep(_read(data), k, model, **options)


def _pick(sweep: Any, k: Any = None) -> Fit:
    if not isinstance(sweep, analysis.Sweep):
        raise InputError("This needs the result of bf_sweep.")
    try:
        return sweep.suggested if k is None else sweep[Blockmodel(k).k]
    except KeyError:
        raise InputError(f"The sweep has no fit with k = {k}.") from None


def _validate(data: Any, **options: Any) -> analysis.Validation:
    model = _model(options)
    return analysis.cross_validate(_read(data), model, **options)


def _track(data: Any, **options: Any) -> analysis.Tracking:
    model = _model(options)
    if options.get("every"):
        data = _noted(dated_votes(_data(data)), data)
    elif isinstance(data, dict):
        data = {name: _read(each) for name, each in data.items()}
    elif isinstance(data, tuple | list):
        data = list(map(_read, data))
    return analysis.track(data, model, **options)


def _votes_behind(tracking: Any, unit: Any, data: Any = None) -> pd.DataFrame:
    if not isinstance(tracking, analysis.Tracking):
        raise InputError("This needs the result of bf_track.")
    return tracking.with_data(_data(data)).votes_behind(unit)


def _name(result: Any, rows: Any = None, columns: Any = None) -> Any:
    rows, columns = ([names] if isinstance(names, str) else names for names in (rows, columns))
    if isinstance(result, analysis.Tracking) and columns is None:
        if isinstance(rows, Mapping):
            _refuse_ambiguous(rows, result.rows.bfill(axis=1).iloc[:, 0], result.k[0])
        return result.named(rows or [])
    if not isinstance(result, Fit):
        raise InputError("Only the clusters of a fit, and the blocs of a tracking, take names.")
    return result.named(
        *(
            _by_cluster(result, mode, names) if isinstance(names, Mapping) else names
            for mode, names in enumerate((rows, columns))
        )
    )


def _by_cluster(fit: Fit, mode: int, names: Mapping[str, str]) -> dict[int, str]:
    clusters = pd.Series(fit.partition[mode] + 1, fit.labels[mode])
    _refuse_ambiguous(names, clusters, clusters.max())
    named: dict[int, str] = {}
    for key, name in names.items():
        cluster = clusters_meant(fit, mode, key)[0] + 1
        if (other := named.setdefault(cluster, name)) != name:
            raise InputError(f"Cluster {cluster} would be named both {other!r} and {name!r}.")
    return named


def _refuse_ambiguous(names: Mapping[str, str], clusters: pd.Series, count: int) -> None:
    """A key is a cluster's number or a member's label, and a country code may be both."""
    of_member = clusters.dropna().rename(str).to_dict()
    for number in range(1, count + 1):
        if str(number) in names and (own := of_member.get(str(number), number)) != number:
            raise InputError(
                f"{number} is both cluster {number} and a member of cluster {int(own)}. "
                'Give the names in the order of the clusters, as in c("A", "B").'
            )


def _verify(certificate: str, data: Any) -> Any:
    if not Path(certificate).is_file():
        raise InputError(f"There is no file {certificate}.")
    return blockfit.verify.check(certificate, _read(data))


def _report(result: Any, file: str, data: Any = None, **options: Any) -> None:
    is_tracking = isinstance(result, analysis.Tracking)
    write = plots.write_tracking_report if is_tracking else plots.write_report
    write(result, file, _data(data), **options)


def _plot(result: Any, file: str, dpi: float, **options: Any) -> None:
    if "data" in options:
        options["data"] = _data(options["data"])
    if isinstance(result, Fit):
        kind = choice(options.pop("kind", "array"), "kind", ("array", "image", "graph"))
        figure = getattr(plots, f"plot_{kind}")(result, **options)
    elif isinstance(result, analysis.Confidence):
        modes = ("rows", "columns")
        mode = modes.index(choice(options.pop("mode", "rows"), "mode", modes))
        figure = plots.plot_co_membership(result, mode, **options)
    elif isinstance(result, analysis.Profile):
        figure = plots.plot_image(result.named(), **options)
    elif isinstance(result, analysis.Sweep):
        figure = plots.plot_sweep(result, **options)
    else:
        figure = plots.plot_tracking(result, **options)
    plots.save_figure(figure, file, dpi)


def _save(result: Any, file: str) -> None:
    (partial(blockfit.write, result) if isinstance(result, Network) else result.save)(file)


def _from_dict(saved: Mapping[str, Any]) -> Any:
    if "switch_cost" in saved:
        return analysis.Tracking.from_dict(saved)
    return (analysis.Sweep if "fits" in saved else Fit).from_dict(saved)


def _with_data(result: Any, data: Any) -> Any:
    """Scored again on `data`. Without them, the library seeks their file when it needs them."""
    if data is None:
        return result
    if isinstance(result, analysis.Tracking):
        return result.with_data(_data(data))
    if isinstance(result, Fit):
        is_path = isinstance(data, str)  # which the library reads with the recorded options
        return with_data(result, data if is_path else _network_for(data, result.model))
    network = _with_data(result.fits[0], data).network
    fits = [with_data(fit, network) for fit in result.fits]
    return replace(
        result, fits=fits, one_block=result.one_block and with_data(result.one_block, network)
    )


def _read_again(checksum: str, reader: str, arguments: dict[str, Any]) -> Network:
    network = network_of(reader=read_votes if reader == "votes" else as_network, **arguments)
    if network.checksum != checksum:
        raise InputError("The file of these data has changed since it was read. Read it again.")
    return network


def _shown(make: Callable[..., Any]) -> Callable[..., Any]:
    return lambda **arguments: for_r(make(**arguments))


def _of_a_fit(analyse: Callable[..., Any]) -> Callable[..., Any]:
    return lambda fit, data=None, **options: analyse(fit, _data(data), **options)


_CALLS: dict[str, Callable[..., Any]] = {
    "read": _shown(_read),
    "votes": _shown(partial(_read, reader=read_votes)),
    "fit": _shown(_fit),
    "sweep": _shown(_sweep),
    "pick": _shown(_pick),
    "confidence": _shown(_of_a_fit(analysis.confidence)),
    "profile": _shown(_of_a_fit(analysis.profile)),
    "validate": _shown(_validate),
    "track": _shown(_track),
    "votes_behind": _shown(_votes_behind),
    "name": _shown(_name),
    "verify": _shown(_verify),
    "load": _shown(lambda file, data=None: _with_data(read_result(file, _from_dict), data)),
    "report": _report,
    "plot": _plot,
    "save": _save,
    "cells": lambda network: network.dense().copy(),
    "restore": lambda saved, data=None: _with_data(_from_dict(json.loads(saved)), data),
    "read_again": _read_again,
}

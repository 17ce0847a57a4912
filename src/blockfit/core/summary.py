"""The full record of a fit: its model, its run, its image and its members."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.blockmodel import k_text
from blockfit.core.finding import beyond_bounds
from blockfit.core.fit_record import FitRecord
from blockfit.core.result import Part
from blockfit.core.wording import number

CLUSTERS_SHOWN = 40
UNSETTLED = "* unsettled: an equally good partition places it elsewhere"


def headline(fit: FitRecord) -> str:
    return (
        f"k={k_text(fit.k)}: criterion {number(fit.criterion)}, "
        f"lower bound {number(fit.lower_bound)}, {fit.status}"
    )


def optima_count(fit: Any) -> str:
    """Only a finished enumeration counts the optima. Any other list is those that were met."""
    if fit.optima_complete:
        return f"exactly {fit.n_optima:,}"
    if fit.settings.get("all_optima") and fit.n_optima >= fit.settings["max_optima"]:
        return f"unknown (the list stops at {fit.n_optima:,})"
    return f"at least {fit.n_optima:,}"


def optima_sentence(fit: Any) -> str:
    if fit.optima_complete and fit.n_optima == 1:
        return "The optimum is unique."
    if fit.n_optima == 1 and not fit.settings.get("all_optima"):
        return "Other partitions may have the same criterion."
    return f"The number of partitions with this criterion is {optima_count(fit)}."


def parts(fit: FitRecord) -> Iterator[Part]:
    yield facts(fit)
    yield image_caption(fit)
    yield image_table(fit)
    for mode in range(len(fit.mode_nouns)):
        yield membership(fit, mode, fit.nouns.units[mode].many)


def facts(fit: FitRecord) -> dict[str, str]:
    return model_facts(fit) | outcome_facts(fit)


def model_facts(fit: FitRecord) -> dict[str, str]:
    rows, columns = map(len, fit.labels)
    size = fit.nouns.row.counted(rows)
    size += ", one-mode" if fit.one_mode else f" x {fit.nouns.column.counted(columns)}"
    image = fit.model.image if isinstance(fit.model.image, str) else "pre-specified"
    alpha = f", alpha {fit.model.alpha:g}" if fit.approach == "signed" else ""
    model = f"{fit.approach}, k = {k_text(fit.k)}, {image} image{alpha}"
    return {"Data": size, "Model": model}


def outcome_facts(fit: Any) -> dict[str, str]:
    """Of a Fit or a JointFit."""
    status = "optimal (proved)"
    if fit.status != "optimal":
        status = "feasible (not proved optimal)"
        if fit.lower_bound > 0:
            status = (
                f"feasible (gap {number(fit.gap)}, {fit.gap / fit.criterion:.2%} of the criterion)"
            )
    stated = {
        "Criterion": number(fit.criterion),
        "Lower bound": number(fit.lower_bound),
        "Status": status,
    }
    if fit.optima_complete and fit.n_optima == 1:
        stated["Optima"] = "unique"
    elif fit.n_optima > 1 or fit.settings.get("all_optima"):
        count = optima_count(fit)
        if fit.status == "optimal":
            stated["Optima"] = count
        else:
            stated["Partitions"] = f"with this criterion: {count}"
    if fit.status != "optimal" and (runs := fit.statistics.get("runs")):
        stated["Reached"] = f"in {fit.statistics['hits']} of {runs} runs"
    if fit.seed is not None:
        stopped = fit.stopped
        if stopped == "work limit" and (beyond := beyond_bounds(fit)):
            stopped = f"no bound for {beyond}"
        stated["Method"] = f"{fit.method}, seed {fit.seed}, {fit.seconds:.3g} s ({stopped})"
    return stated


def block_figures(fit: FitRecord) -> tuple[np.ndarray, np.ndarray]:
    """Each block's density, or its mean for valued data: as a number (0 if unseen) and as text."""
    by_density = fit.approach in ("signed", "binary", "categorical")
    figures = fit.description.blocks["densities" if by_density else "means"]
    known = np.nan_to_num(figures)
    form = "%.2f" if by_density and known.max() >= 0.1 else "%.3g"
    return known, np.where(np.isnan(figures), "-", np.char.mod(form, known))


def image_table(fit: FitRecord) -> pd.DataFrame:
    blocks = np.char.add(np.char.add(fit.types, " "), block_figures(fit)[1])
    image = pd.DataFrame(blocks, fit.cluster_names(0), fit.cluster_names(1))
    return image.iloc[:CLUSTERS_SHOWN, :CLUSTERS_SHOWN].rename_axis(columns="cluster")


def image_caption(fit: FitRecord) -> str:
    figures = {
        "signed": "densities (the share of cells that have the block's sign)",
        "binary": "densities",
        "categorical": "shares (of the observed cells, those that have the block's answer)",
    }.get(fit.approach, "means")
    is_cut = max(np.shape(fit.types)) > CLUSTERS_SHOWN
    return f"Image, with block {figures}" + f"; the first {CLUSTERS_SHOWN} clusters" * is_cut


def membership(fit: FitRecord, mode: int, units: str) -> str:
    unsettled, labels = fit.unsettled[mode], fit.labels[mode]
    lines = [f"{fit.nouns.cluster(mode).many.capitalize()} of the {units}"]
    lines[0] += f" ({UNSETTLED})" * bool(unsettled.any())
    for cluster, name in enumerate(fit.cluster_names(mode)):
        members = np.flatnonzero(fit.partition[mode] == cluster)
        listed = [f"{labels[unit]}{'*' * int(unsettled[unit])}" for unit in members]
        lines.append(f"  {name} ({len(members)}): {', '.join(listed)}")
    return "\n".join(lines)

"""Drilling down: a blockmodel of a few clusters of another."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from blockfit import fitting
from blockfit.analysis.fits import members_meant, problem_of, shown_clusters, with_data
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.constraints import NONE
from blockfit.core.fit import Fit
from blockfit.errors import InputError


def refine(
    fit: Fit,
    k: Any,
    rows: Any = None,
    columns: Any = None,
    *,
    data: Any = None,
    alpha: float | None = None,
    image: Any = "free",
    blocks: Any = None,
    **options: Any,
) -> Fit:
    """Fit the part of the array that the chosen clusters span, with its own k, alpha and image.

    The approach and penalties carry over. Constraints do not, since they speak of the whole.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    k : (int, int) or int
        The numbers of clusters within that part.
    rows, columns : int, str or list, optional
        Clusters, each by its number, its name, or the label of a member; None is all. For one-mode
        data `rows` chooses the units; with `columns` too and two numbers for k, the ties from some
        clusters to others are fitted as two-mode data.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    alpha : float, optional
        As in `Blockmodel`; by default that of the fit.
    image : str, path or nested lists, default "free"
        As in `Blockmodel`.
    blocks : str or list of str, optional
        As in `Blockmodel`; by default a free image keeps the fit's types.
    **options
        Passed to `blockfit.fit`.

    Returns
    -------
    Fit
        The fit of that part.
    """
    problem = problem_of(fit := with_data(fit, data))
    k = Blockmodel(k=k).k
    if fit.one_mode and columns is None:
        columns = rows
    chosen = [members_meant(fit, mode, wanted) for mode, wanted in enumerate((rows, columns))]
    if fit.one_mode and isinstance(k, tuple) and set(chosen[0]) & set(chosen[1]):
        raise InputError(
            "For one-mode data give one number for k, or row and column clusters that differ."
        )
    network = problem.network.subset(*chosen)
    names = problem.relation.names
    if blocks is None and image == "free":
        blocks = fit.model.blocks
        if blocks is None and not names <= {"P", "N", "nul", "com", "dnc"}:
            blocks = list(dict.fromkeys(["nul", "com", *sorted(names - {"dnc"})]))
    model = fit.model.replace(
        k=k,
        image=image,
        blocks=blocks,
        alpha=fit.model.alpha if alpha is None else alpha,
        approach=fit.approach,
        block_penalties=None,
        row_constraints=NONE,
        column_constraints=NONE,
    )
    return fitting.fit(network, model, **options)


def dissent(fit: Fit) -> pd.DataFrame:
    """List who breaks ranks, and on what: each block whose type is not that of most rows there.

    Parameters
    ----------
    fit : Fit
        A fit, such as one from `refine`.

    Returns
    -------
    DataFrame
        A row for each such block, with its clusters, its `type` and that of the `majority`.
        `members` and `items` hold lists of labels; `density` is that of the block.
    """
    sizes, found = np.bincount(fit.partition.rows), []
    for column in range(len(fit.types[0])):
        votes: Counter[str] = Counter()
        for row, size in enumerate(sizes):
            votes[fit.types[row][column]] += size
        usual = votes.most_common(1)[0][0]
        found += [
            (row, column, usual) for row in range(len(sizes)) if fit.types[row][column] != usual
        ]
    table = [
        (
            shown_clusters(fit, 0)[row],
            fit.labels[0][fit.partition.rows == row].tolist(),
            shown_clusters(fit, 1)[column],
            fit.labels[1][fit.partition.columns == column].tolist(),
            fit.types[row][column],
            usual,
            fit.description.blocks["densities"][row, column],
        )
        for row, column, usual in sorted(found)
    ]
    names = ["row_cluster", "members", "column_cluster", "items", "type", "majority", "density"]
    return pd.DataFrame(table, columns=names)

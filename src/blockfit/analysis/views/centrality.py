"""Eigenvector centrality with negative ties (Bonacich and Lloyd 2004)."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.views.clustering import UNCLASSIFIED, Clustering
from blockfit.analysis.views.ties import Ties
from blockfit.errors import InputError

MOST_DENSE = 600  # units; past this Lanczos is quicker than a full decomposition
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Centrality(Clustering):
    """Each unit's centrality, and the two camps that its sign gives.

    Attributes
    ----------
    scores : Series
        The leading eigenvector, of length 1. Camp 1, the larger, has the positive scores.
    method, clusters, residual, details, ties : various
        The camps, as in a `Clustering`.
    """

    scores: pd.Series


def eigenvector_centrality(data: Any, mode: str = "rows") -> Centrality:
    """Score units by eigenvector centrality, with negative ties allowed.

    A unit gains from the friendship of the central and the enmity of their opponents.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        One-mode ties, or two-mode data, of which a `projection` is used.
    mode : {"rows", "columns"}, default "rows"
        Which units of two-mode data to use.

    Returns
    -------
    Centrality
        The signs of the scores give two camps. Units that score 0 form a residual cluster.
    """
    ties = Ties.of(data, mode)
    if not len(ties.weights):
        raise InputError("Eigenvector centrality needs at least one tie between two units.")
    (second, first), vector = _leading(ties)
    unique = bool(first - second > NEGLIGIBLE * first)
    if not unique:
        logging.getLogger("blockfit").warning(
            "The largest eigenvalue is repeated, so other scores and camps are equally valid."
        )
    vector = np.where(abs(vector) > NEGLIGIBLE, vector, 0)
    signs = np.sign(vector)
    flip = np.sign(signs.sum()) or signs[signs != 0][0]
    vector = vector * flip + 0.0
    camps = Clustering.of(
        "Eigenvector camps",
        ties,
        np.where(vector == 0, UNCLASSIFIED, vector < 0),
        eigenvalue=float(first),
        next_eigenvalue=float(second),
        unique=unique,
    )
    return Centrality(**vars(camps), scores=pd.Series(vector, ties.labels, name="centrality"))


def _leading(ties: Ties) -> tuple[np.ndarray, np.ndarray]:
    """The two largest eigenvalues, by value and not by size, and the larger one's vector."""
    from scipy.sparse.linalg import eigsh

    units, matrix = len(ties.labels), ties.matrix()
    if units <= MOST_DENSE:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        values, vectors = eigsh(matrix, 2, which="LA", v0=np.random.default_rng(0).random(units))
    return values[-2:], vectors[:, -1]

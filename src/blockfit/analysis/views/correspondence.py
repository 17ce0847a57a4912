"""Multiple correspondence analysis: the simple homogeneity analysis of Homals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.views.projections import MODES
from blockfit.analysis.views.ward import ward_clusters
from blockfit.core.checks import choice, whole
from blockfit.data import as_network
from blockfit.errors import InputError

MAX_VALUES = 12
MAX_CELLS = 20_000_000
NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class Correspondence:
    """Rows and columns as points, as `multiple_correspondence` gives them.

    Attributes
    ----------
    rows : DataFrame
        Object scores, with mean 0 and variance 1; NaN for a row with no observed cell.
    columns : DataFrame
        The category point of the data's highest value (yes); NaN where no row has it.
    categories : DataFrame
        For each column and value, the centroid of the rows that have it.
    eigenvalues : Series
        Each dimension's principal inertia.
    shares : Series
        Each dimension's part of the total inertia.
    """

    rows: pd.DataFrame
    columns: pd.DataFrame
    categories: pd.DataFrame
    eigenvalues: pd.Series
    shares: pd.Series

    def clusters(self, k: int, mode: str = "rows") -> pd.Series:
        """Group the points by Ward's method.

        Parameters
        ----------
        k : int
            The number of clusters.
        mode : {"rows", "columns"}, default "rows"
            Which points to group.

        Returns
        -------
        Series
            Clusters by label. Units without a point follow as one more cluster.
        """
        points = getattr(self, choice(mode, "mode", MODES))
        # Object scores give a weak dimension the spread of a strong one; centroids do not.
        return ward_clusters(points * (np.sqrt(self.eigenvalues) if mode == "rows" else 1), k)

    def __repr__(self) -> str:
        shares = ", ".join(f"{share:.1%}" for share in self.shares)
        return f"<Correspondence of {len(self.rows)} x {len(self.columns)}: {shares} of inertia>"


def multiple_correspondence(data: Any, dimensions: int | None = None) -> Correspondence:
    """Place rows and columns in a few dimensions by multiple correspondence analysis.

    Each column is a variable and each of its values a category. Missing cells are passive.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    dimensions : int, optional
        2 by default, or 1 if the data have no second.

    Returns
    -------
    Correspondence
        The points, and the inertia of each dimension.
    """
    network = as_network(data)
    if (size := network.shape[0] * network.shape[1]) > MAX_CELLS:
        raise InputError(
            f"Correspondence analysis is limited to {MAX_CELLS:,} cells, and here there are "
            f"{size:,}."
        )
    wanted = 2 if dimensions is None else whole(dimensions, "dimensions", 1)
    cells = network.dense()
    values = np.unique(cells[~np.isnan(cells)])
    if len(values) > MAX_VALUES:
        raise InputError(
            f"Correspondence analysis needs categories, such as votes, but the data hold "
            f"{len(values):,} different values; the limit is {MAX_VALUES}."
        )
    placed = ~np.isnan(cells).all(axis=1)
    indicator = cells[placed][:, :, None] == values
    column, value = np.nonzero(indicator.any(axis=0))
    indicator = indicator[:, column, value].astype(float)
    answers, holders = indicator.sum(axis=1), indicator.sum(axis=0)
    total = max(answers.sum(), 1)
    residuals = indicator - np.outer(answers, holders / total)
    residuals /= np.sqrt(np.outer(answers, holders))
    inertia = np.vdot(residuals, residuals)
    if inertia < NEGLIGIBLE:
        raise InputError("Correspondence analysis needs rows that differ.")
    vectors, eigenvalues = _left_vectors(residuals, wanted)
    if len(eigenvalues) < wanted and dimensions is not None:
        raise InputError(f"These data have only {len(eigenvalues)} of the {wanted} dimensions.")
    scores = vectors * np.sqrt(total / answers)[:, None]
    # An eigenvector's sign is arbitrary, so fix it: the farthest row lies on the positive side.
    scores *= np.sign(scores[abs(scores).round(8).argmax(axis=0), np.arange(len(eigenvalues))])
    centroids = indicator.T @ scores / holders[:, None]

    names = pd.Index([f"dimension {at + 1}" for at in range(len(eigenvalues))])
    items, top = network.column_labels[column], value == len(values) - 1
    index = pd.MultiIndex.from_arrays([items, values[value]], names=["column", "value"])
    return Correspondence(
        rows=pd.DataFrame(scores, network.row_labels[placed], names).reindex(network.row_labels),
        columns=pd.DataFrame(centroids[top], items[top], names).reindex(network.column_labels),
        categories=pd.DataFrame(centroids, index, names),
        eigenvalues=pd.Series(eigenvalues, names, name="eigenvalue"),
        shares=pd.Series(eigenvalues / inertia, names, name="share"),
    )


def _left_vectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Leading left singular vectors and squared values, by way of the smaller Gram matrix."""
    from scipy.linalg import eigh

    tall = matrix.shape[0] > matrix.shape[1]
    gram = matrix.T @ matrix if tall else matrix @ matrix.T
    squares, vectors = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1))
    kept = np.flatnonzero(squares > NEGLIGIBLE)[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return (matrix @ vectors / np.sqrt(squares) if tall else vectors), squares

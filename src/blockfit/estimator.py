"""Two-mode blockmodels behind scikit-learn's biclustering interface."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from blockfit.analysis.diagnostics.cell_costs import SLAB_CELLS, CellCosts
from blockfit.analysis.fits import refit
from blockfit.analysis.inference.held_out import log_losses
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.blocktypes import APPROACH_TYPES
from blockfit.core.checks import choice
from blockfit.core.network import Matrix, Network, dense
from blockfit.core.prediction import PREDICTABLE, outcomes_of
from blockfit.errors import InputError

try:
    from sklearn.base import BaseEstimator, BiclusterMixin, ClusterMixin
    from sklearn.utils import check_array, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "blockfit.estimator needs scikit-learn 1.6 or newer: pip install -U scikit-learn"
    ) from error

__all__ = ["BlockClustering"]

_APPROACHES = tuple(name for name in APPROACH_TYPES if name != "categorical")
_CELLS: dict[str, Any] = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class BlockClustering(BiclusterMixin, ClusterMixin, BaseEstimator):
    """Cluster the rows and the columns of a matrix together, with a bound on the optimum.

    In the matrix, 0 is no tie and NaN is a missing cell. It may be sparse, or a data frame.

    Parameters
    ----------
    n_clusters : int or (int, int), default=3
        The numbers of row clusters and of column clusters. One number stands for both, except
        that it never asks for more column clusters than there are columns.
    image : str or nested lists, default="free"
        The pattern of the blocks, as in `blockfit.Blockmodel`.
    blocks : str or list, optional
        The types that a free block may take.
    alpha : float, default=0.5
        The weight of a negative tie in a positive block.
    approach : {"signed", "binary", "valued", "squares", "absolute"}, optional
        How cells are read. By default, data with a negative cell are signed, data of 0 and 1 are
        binary, and others are quantities, fitted by least squares. Whole numbers whose largest is
        from 3 to 9 may be vote codes, so they need an approach.
    model_options : dict, optional
        Further arguments of `blockfit.Blockmodel`, such as `penalties` or `row_constraints`.
    method : str, default="auto"
        As in `blockfit.fit`. "search" leaves out the bound, which takes most of the time.
    effort : float, optional
        A limit on counted work, in about seconds.
    random_state : int or RandomState, optional
        An integer gives the result of `blockfit.fit` with that seed.
    n_jobs : int, optional
        Threads. None is one, and -1 is all cores. The result does not depend on it.

    Attributes
    ----------
    row_labels_, column_labels_ : ndarray of int
        Each row's and each column's cluster, from 0. `labels_` is `row_labels_`.
    rows_, columns_ : ndarray of bool
        The members of each block. Block ``i * l + j`` joins row cluster i and column cluster j.
    criterion_, lower_bound_ : float
        The cost of this partition, and a cost that no partition is below.
    status_ : {"optimal", "feasible"}
        "optimal" only if the two are equal.
    fit_ : blockfit.Fit
        The whole result, for the rest of the library. Its clusters count from 1.
    n_features_in_, feature_names_in_
        The number of columns, and their names if they had any.
    """

    def __init__(
        self,
        n_clusters: int | tuple[int, int] = 3,
        *,
        image: Any = "free",
        blocks: Any = None,
        alpha: float = 0.5,
        approach: str | None = None,
        model_options: Mapping[str, Any] | None = None,
        method: str = "auto",
        effort: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.image = image
        self.blocks = blocks
        self.alpha = alpha
        self.approach = approach
        self.model_options = model_options
        self.method = method
        self.effort = effort
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the partition of the rows and columns of X.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            The ties.
        y : None, optional
            Ignored.

        Returns
        -------
        BlockClustering
            This estimator, fitted.
        """
        labels = map(_names, X.axes) if isinstance(X, pd.DataFrame) else ()
        network = Network(validate_data(self, X, **_CELLS), *labels, two_mode=True)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        run = {"method": self.method, "effort": self.effort, "jobs": effective_n_jobs(self.n_jobs)}
        self.fit_ = fit = refit(network, self._model(network), seed=seed, **run)
        self.criterion_, self.lower_bound_ = fit.criterion, fit.lower_bound
        self.status_ = fit.status
        self.row_labels_, self.column_labels_ = (each.astype(np.intp) for each in fit.partition)
        self.labels_ = self.row_labels_
        down, across = np.indices(fit.k).reshape(2, -1, 1)
        self.rows_, self.columns_ = self.row_labels_ == down, self.column_labels_ == across
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Find the cluster in which each row of X would cost least; the first, if several do.

        The column clusters and the blocks stay as they were fitted. Constraints do not apply.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            New rows, with the columns that were fitted.

        Returns
        -------
        ndarray of int
            Each row's cluster, from 0.
        """
        rows = self._new_rows(X)
        return _NewRowCosts(self.fit_).by_row(rows).argmin(axis=0)

    def score(self, X: Any, y: Any = None) -> float:
        """Measure how well the fit predicts the cells of new rows.

        Each cell is hidden in turn, its row is placed by its other cells, and the cell is predicted
        from its block in the fitted data. So, unlike the criterion, the score gains nothing from
        clusters that only fit noise.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            New rows, with the columns that were fitted.
        y : None, optional
            Ignored.

        Returns
        -------
        float
            Minus the mean log loss for signed and binary models, and minus the mean squared error
            for the others. Higher is better, and 0 is perfect.
        """
        rows, fit = self._new_rows(X), self.fit_
        costs, losses = _NewRowCosts(fit), []
        if fit.approach in PREDICTABLE:
            one_of_each = (np.unique(each, return_index=True)[1] for each in fit.partition)
            expected = fit.predict().to_numpy()[np.ix_(*one_of_each)]
        else:
            means = fit.means.to_numpy()
            expected = np.where(np.isnan(means), np.nanmean(means), means)
        for slab in _slabs(rows, fit.k[0]):
            predicted = expected[costs.placed_without_each_cell(slab), self.column_labels_]
            if fit.approach in PREDICTABLE:
                cells = outcomes_of(Network(slab), fit.approach, one_mode=False)
                losses.append(log_losses(predicted.flat[cells.places], cells.positive))
            else:
                losses.append(((slab - predicted) ** 2)[~np.isnan(slab)])
        if not (count := sum(map(len, losses))):
            raise InputError("These rows have no cell to predict.")
        return -float(sum(each.sum() for each in losses)) / count

    def get_submatrix(self, i: int, data: Any) -> Matrix:
        """Take the cells of one block.

        Parameters
        ----------
        i : int
            The block, numbered as in `rows_` and `columns_`.
        data : array, sparse matrix or DataFrame
            A matrix with the rows and columns that were fitted.

        Returns
        -------
        ndarray or sparse matrix
            Its cells in that block, missing ones included.
        """
        rows, columns = self.get_indices(i)
        return check_array(data, **_CELLS)[rows[:, None], columns]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _model(self, network: Network) -> Blockmodel:
        if self.approach is not None:
            choice(self.approach, "approach", _APPROACHES)
        if self.n_clusters is None:
            raise InputError("n_clusters must be one or two whole numbers, not None.")
        given = self.n_clusters, self.image, self.blocks, self.alpha
        model = Blockmodel(*given, approach=self.approach, **self.model_options or {})
        if isinstance(model.k, int):
            model = model.replace(k=(model.k, min(model.k, network.shape[1])))
        for count, size, name in zip(model.k, network.shape, ("samples", "features"), strict=True):
            if count > size:
                raise InputError(f"n_clusters={model.k} is too many for n_{name}={size}.")
        is_said = model.image != "free" or model.approach or model.blocks or model.sufficient
        return (
            model if is_said or not _are_quantities(network) else model.replace(approach="squares")
        )

    def _new_rows(self, X: Any) -> Network:
        check_is_fitted(self, "fit_")
        rows = Network(validate_data(self, X, reset=False, **_CELLS))
        if rows.signed and self.fit_.approach == "binary" and self.approach is None:
            raise InputError(
                "These rows hold negative ties, but the fitted data had none and were read as "
                'binary. Give approach="signed".'
            )
        return rows


class _NewRowCosts(CellCosts):
    """What rows that were not fitted would cost in each row cluster."""

    def by_row(self, rows: Network) -> np.ndarray:
        """(row clusters, rows). Sparse rows stay sparse."""
        columns = self.fit.partition.columns
        of_stored = columns[rows.coordinates[1]]
        # Cells that a sparse matrix does not store are zeros, and these may have a cost.
        zeros = self.zero_costs * rows.is_sparse
        return np.array(
            [
                rows.shaped(self._in(cluster, of_stored, rows.stored) - zero[of_stored]).sum(axis=1)
                + zero[columns].sum()
                for cluster, zero in enumerate(zeros)
            ]
        ).round(self._digits)

    def placed_without_each_cell(self, rows: np.ndarray) -> np.ndarray:
        """For each cell, the cluster in which the rest of its row costs least."""
        columns = self.fit.partition.columns
        cells = np.array([self._in(cluster, columns, rows) for cluster in range(self.fit.k[0])])
        # Unrounded, a sum less one cell keeps a trace of that cell, which would break ties.
        return (cells.sum(axis=2, keepdims=True) - cells).round(self._digits).argmin(axis=0)

    @property
    def _digits(self) -> int:
        """Beyond these decimal places, costs differ only by rounding."""
        extremes = (self.network.lowest, self.network.highest)
        largest = max(self._costs(np.full(self.fit.k, each), (0,)).max() for each in extremes)
        return 9 - int(np.log10(largest or 1))

    def _in(self, cluster: int, column_clusters: np.ndarray, values: np.ndarray) -> np.ndarray:
        if not self.by_cell.all():
            names = ", ".join(sorted(set(np.array(self.fit.types)[~self.by_cell])))
            raise InputError(
                f"{names} blocks are judged as a whole, so they cannot place new rows."
            )
        return self._costs(values, (0, cluster, column_clusters))


def _are_quantities(network: Network) -> bool:
    """The library asks how to read unsigned numbers, where scikit-learn expects quantities.

    It is left to ask about what may be vote codes, in which a no is 3 (Voeten) or 6 (Voteview).
    """
    are_whole = network.decimals is not None and network.decimals.denominator == 1
    return not (network.signed or (are_whole and network.highest in (0, 1, *range(3, 10))))


def _names(axis: pd.Index) -> pd.Index | None:
    """Names that repeat, as those of resampled rows do, cannot label a fit."""
    return axis if axis.is_unique and not axis.to_flat_index().hasnans else None


def _slabs(rows: Network, copies: int) -> Iterator[np.ndarray]:
    step = max(SLAB_CELLS // (rows.shape[1] * copies), 1)
    for first in range(0, rows.shape[0], step):
        yield dense(rows.values[first : first + step])

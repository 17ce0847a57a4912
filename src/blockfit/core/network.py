"""A labelled matrix of ties, dense or sparse."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.nouns import transposed
from blockfit.errors import InputError

Matrix = Any  # a 2-D ndarray or a scipy.sparse.csr_array

MAX_DENSE_CELLS = 200_000_000
_MOST_FLOATS_KEPT = 10_000_000
# Squares and sums of weights in this range neither overflow nor vanish.
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-100, 1e100


class Decimals(NamedTuple):
    """Stored cells as exact integers: weight = integer / denominator; missing cells hold 0."""

    integers: np.ndarray
    denominator: int
    largest: int


class Network:
    """A labelled matrix of ties from rows to columns.

    `blockfit.read` makes one from a file. Each parameter is kept as an attribute.

    Parameters
    ----------
    values : array or sparse matrix
        The ties. 0 is no tie, and NaN is a missing cell. It is kept as a read-only float64 array,
        or as a CSR array whose unstored cells are 0.
    row_labels, column_labels : iterable, optional
        Distinct labels, kept as a pandas Index. By default they count from 0.
    two_mode : bool, default False
        True records that rows and columns differ in kind even if their labels agree.
    signed : bool, default False
        True keeps data signed where they hold no negative tie.
    provenance : dict, optional
        Where the data came from, in plain JSON values. It is saved with each fit.
    row_attributes, column_attributes : DataFrame, optional
        Facts about the units, indexed by label. A `title` column describes an item.
    cast : array, optional
        Each cell's `data.coding.Vote`, since a coding may give several the same value.

    Attributes
    ----------
    shape : (int, int)
        The numbers of rows and columns.
    lowest, highest : float
        The range of the values, widened to include 0.
    missing : array or None
        Which cells of `stored` are missing; None if none is.
    filled : int
        The number of ties and missing cells.
    decimals : tuple or None
        The cells as exact integers and their denominator; None if 15 digits are too few.
    """

    def __init__(
        self,
        values: Matrix,
        row_labels: Iterable[Any] | None = None,
        column_labels: Iterable[Any] | None = None,
        *,
        two_mode: bool = False,
        signed: bool = False,
        provenance: Mapping[str, Any] | None = None,
        row_attributes: pd.DataFrame | None = None,
        column_attributes: pd.DataFrame | None = None,
        cast: np.ndarray | None = None,
    ) -> None:
        self.values = _own_copy(values)
        self.shape: tuple[int, int] = self.values.shape
        self._is_sparse = sparse.issparse(self.values)
        self._stored_shape = self.stored.shape
        self.row_labels = _labels(row_labels, self.shape[0], "row")
        self.column_labels = _labels(column_labels, self.shape[1], "column")
        self.lowest = float(np.fmin.reduce(self.stored, axis=None, initial=0.0))
        self.highest = float(np.fmax.reduce(self.stored, axis=None, initial=0.0))
        self.two_mode = two_mode
        self.signed = signed or self.lowest < 0
        self.provenance = dict(provenance or {})
        self.row_attributes = row_attributes
        self.column_attributes = column_attributes
        self.cast = cast
        missing = np.isnan(self.stored)
        self.missing = missing if missing.any() else None
        self.decimals = self._as_decimals()
        if self.decimals is None:
            self._check_magnitudes()
        self.filled = int(np.count_nonzero(self.stored != 0))  # ties and missing cells
        if self.decimals and not self.is_sparse and self.stored_count > _MOST_FLOATS_KEPT:
            del self.values  # a fit reads the decimals, which are as little as an eighth the size

    @cached_property
    def values(self) -> Matrix:
        """The cells as a read-only float64 array, or as a CSR array whose unstored cells are 0."""
        values = self._dense_rows(slice(None))
        values.flags.writeable = False
        return values

    def _dense_rows(self, band: slice) -> np.ndarray:
        if self.decimals is None or "values" in vars(self):
            return self.values[band]
        cells = self.decimals.integers[band] / self.decimals.denominator
        if self.missing is not None:
            cells[self.missing[band]] = np.nan
        return cells

    @property
    def stored_count(self) -> int:
        """The number of cells in `stored`."""
        return math.prod(self._stored_shape)

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """The shape of `stored`."""
        return self._stored_shape

    @property
    def is_sparse(self) -> bool:
        """Whether `values` is a sparse array."""
        return self._is_sparse

    @property
    def stored(self) -> np.ndarray:
        """The cells held in memory: the whole array if dense, else the listed cells."""
        return self.values.data if self.is_sparse else self.values

    @property
    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each stored cell, in shapes that broadcast to `stored`."""
        rows = np.arange(self.shape[0])
        if self.is_sparse:
            return np.repeat(rows, np.diff(self.values.indptr)), self.values.indices
        return rows[:, None], np.arange(self.shape[1])

    def shaped(self, cells: np.ndarray) -> Matrix:
        """Put other cells in the places of the stored ones.

        Parameters
        ----------
        cells : array
            In the shape of `stored`.

        Returns
        -------
        array or sparse array
            A matrix like `values` that holds them.
        """
        if not self.is_sparse:
            return cells
        return sparse.csr_array((cells, self.values.indices, self.values.indptr), self.shape)

    @cached_property
    def same_units(self) -> bool:
        """Whether rows and columns can be read as one set of units."""
        rows, columns = self.row_labels, self.column_labels
        if self.two_mode or len(rows) != len(columns):
            return False
        return rows.equals(columns) or set(map(str, rows)) == set(map(str, columns))

    def aligned(self) -> Network:
        """Give one-mode data with the columns in the order of the rows."""
        if self.row_labels.equals(self.column_labels):
            return self
        order = self.column_labels.astype(str).get_indexer(self.row_labels.astype(str))
        cast = None if self.cast is None else self.cast[:, order]
        return self.replace(values=self.values[:, order], column_labels=self.row_labels, cast=cast)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of labels and cells; the same for dense and sparse storage."""
        labels = [list(map(str, self.row_labels)), list(map(str, self.column_labels))]
        digest = hashlib.sha256(json.dumps(labels).encode())
        for part in self._compressed_rows():
            digest.update(part.tobytes())
        return digest.hexdigest()

    def _compressed_rows(self) -> Iterator[np.ndarray]:
        """The three arrays of the CSR form, in pieces; a missing cell holds infinity."""
        if self.is_sparse:
            values = self.values
            yield from (values.indptr.astype("<i8"), values.indices.astype("<i8"))
            cells: Iterable[np.ndarray] = [values.data]
        else:
            bands = _bands(self.shape)
            is_held = np.concatenate([self._dense_rows(band) != 0 for band in bands])
            yield np.concatenate([[0], is_held.sum(axis=1).cumsum()]).astype("<i8")
            yield from (is_held[band].nonzero()[1].astype("<i8") for band in bands)
            cells = (self._dense_rows(band)[is_held[band]] for band in bands)
        yield from (np.where(np.isnan(part), np.inf, part).astype("<f8") for part in cells)

    def dense(self) -> np.ndarray:
        """Give the whole matrix as a NumPy array."""
        return dense(self.values)

    def to_frame(self) -> pd.DataFrame:
        """Give a copy of the whole matrix as a labelled DataFrame."""
        return pd.DataFrame(self.dense(), self.row_labels, self.column_labels, copy=True)

    def replace(self, **changes: Any) -> Network:
        """Change some of the constructor's arguments.

        Parameters
        ----------
        **changes
            Arguments of `Network`. New `values` drop `cast`, unless that is given too.

        Returns
        -------
        Network
            A changed copy.
        """
        names = ["values", "row_labels", "column_labels", "two_mode", "signed", "provenance"]
        names += ["row_attributes", "column_attributes"]
        names += [] if "values" in changes else ["cast"]  # other values are other votes
        return Network(**{name: getattr(self, name) for name in names} | changes)

    def subset(
        self, rows: Iterable[Any] | None = None, columns: Iterable[Any] | None = None
    ) -> Network:
        """Take some rows and columns by label.

        Parameters
        ----------
        rows, columns : iterable, optional
            The labels to keep, in the order wanted; all by default.

        Returns
        -------
        Network
            That part. Signed data stay signed.
        """
        row_at = positions(self.row_labels, self.row_labels if rows is None else rows, "row")
        column_at = positions(
            self.column_labels, self.column_labels if columns is None else columns, "column"
        )
        row_labels, column_labels = self.row_labels[row_at], self.column_labels[column_at]
        kept = {"rows": list(map(str, row_labels)), "columns": list(map(str, column_labels))}
        return self.replace(
            values=self.values[row_at][:, column_at],
            cast=None if self.cast is None else self.cast[row_at][:, column_at],
            row_labels=row_labels,
            column_labels=column_labels,
            provenance=self.provenance | {"subset": kept},
            row_attributes=_rows_of(self.row_attributes, row_labels),
            column_attributes=_rows_of(self.column_attributes, column_labels),
        )

    def over(self, rows: pd.Index, columns: pd.Index) -> Network:
        """Extend the data to more units.

        Parameters
        ----------
        rows, columns : Index
            The labels wanted, which include the network's own.

        Returns
        -------
        Network
            With those labels. The cells of the new units are missing.
        """
        if self.row_labels.equals(rows) and self.column_labels.equals(columns):
            return self
        if self.shape == (len(rows), len(columns)):
            return self.subset(rows, columns).replace(row_labels=rows, column_labels=columns)
        row_at = positions(rows, self.row_labels, "row")
        column_at = positions(columns, self.column_labels, "column")
        shape, held = (len(rows), len(columns)), sparse.coo_array(self.values)
        values = dense(
            sparse.coo_array((held.data, (row_at[held.row], column_at[held.col])), shape)
        )
        values[np.delete(np.arange(shape[0]), row_at)] = np.nan
        values[:, np.delete(np.arange(shape[1]), column_at)] = np.nan
        return self.replace(
            values=values,
            row_labels=rows,
            column_labels=columns,
            row_attributes=_rows_of(self.row_attributes, rows),
            column_attributes=_rows_of(self.column_attributes, columns),
        )

    def transpose(self) -> Network:
        """Give the network with rows and columns swapped."""
        return self.replace(
            values=self.values.T,
            cast=None if self.cast is None else self.cast.T,
            provenance=transposed(self.provenance),
            row_labels=self.column_labels,
            column_labels=self.row_labels,
            row_attributes=self.column_attributes,
            column_attributes=self.row_attributes,
        )

    def __repr__(self) -> str:
        missing = 0 if self.missing is None else int(self.missing.sum())
        ties = self.filled - missing
        kind = "signed " if self.signed else ""
        return f"<{kind}Network {self.shape[0]} x {self.shape[1]}: {ties} ties, {missing} missing>"

    def _as_decimals(self) -> Decimals | None:
        """None if some weight needs more than 15 digits at the common number of places."""
        sample = self.stored.ravel()[:: self.stored.size // 64 + 1]
        sample = sample[~np.isnan(sample)]
        for places in range(16):
            denominator = 10**places
            largest = max(self.highest, -self.lowest) * denominator
            if largest >= 1e15:
                break
            if (np.rint(sample * denominator) / denominator == sample).all():
                integers = np.empty(self.stored.shape, narrowest(round(largest)))
                if all(self._scale(band, denominator, integers) for band in _bands(integers.shape)):
                    return Decimals(integers, denominator, round(largest))
        return None

    def _scale(self, band: slice, denominator: int, integers: np.ndarray) -> bool:
        """Fills a band of `integers`, and says whether they hold its cells exactly."""
        cells = self.stored[band]
        if self.missing is not None:
            cells = np.where(self.missing[band], 0.0, cells)
        if denominator == 1:
            integers[band] = cells
            return bool((integers[band] == cells).all())
        integers[band] = np.rint(cells * denominator)
        return bool((integers[band] / denominator == cells).all())

    def _check_magnitudes(self) -> None:
        size = np.abs(self.stored)
        bad = (size > LARGEST_WEIGHT) | ((size < SMALLEST_WEIGHT) & (size > 0))
        if bad.any():
            row, column = (int(at[0]) for at in self.shaped(bad).nonzero())
            raise InputError(
                f"Row {self.row_labels[row]!r}, column {self.column_labels[column]!r} holds "
                f"{self.values[row, column]}: a weight must be 0 or between "
                f"{SMALLEST_WEIGHT:g} and {LARGEST_WEIGHT:g} in size."
            )


def _bands(shape: tuple[int, ...]) -> list[slice]:
    """Runs of rows of about a million cells, so that no step copies a large array whole."""
    height = max(1, 2**20 // math.prod(shape[1:]))
    return [slice(start, start + height) for start in range(0, shape[0], height)]


def narrowest(largest: int) -> type[np.signedinteger]:
    """The smallest integer type that holds -largest to largest."""
    if largest < 2**15:
        return np.int8 if largest < 2**7 else np.int16
    return np.int32 if largest < 2**31 else np.int64


def dense(matrix: Matrix) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return matrix
    rows, columns = matrix.shape
    if rows * columns > MAX_DENSE_CELLS:
        raise InputError(
            f"This needs the whole {rows:,} x {columns:,} matrix in memory; "
            f"the limit is {MAX_DENSE_CELLS:,} cells."
        )
    return matrix.toarray()


def positions(labels: pd.Index, wanted: Iterable[Any], mode: str) -> np.ndarray:
    """Where each wanted label stands. Labels match as text, since files and options hold text."""
    names = [str(label) for label in wanted]
    position = {str(label): at for at, label in enumerate(labels)}
    for name in names:
        if name not in position:
            raise InputError(f"The data have no {mode} labelled {name!r}.")
    return np.array([position[name] for name in names], dtype=np.intp)


def _rows_of(table: pd.DataFrame | None, labels: pd.Index) -> pd.DataFrame | None:
    return None if table is None else table.reindex(labels)


def _own_copy(values: Matrix) -> Matrix:
    if sparse.issparse(values):
        matrix = sparse.csr_array(values, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        matrix.data.flags.writeable = False
    else:
        try:
            matrix = np.array(values, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"The data are not a matrix of numbers: {error}.") from error
        matrix.flags.writeable = False
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"The data need rows and columns, but have shape {matrix.shape}.")
    return matrix


def _labels(labels: Iterable[Any] | None, count: int, mode: str) -> pd.Index:
    if labels is None:
        return pd.RangeIndex(count)
    index = labels if isinstance(labels, pd.Index) else pd.Index(list(labels), tupleize_cols=False)
    if not (index.dtype.kind in "iu" or isinstance(index.dtype, pd.StringDtype)):
        # Text and whole numbers are the labels that a saved fit gives back unchanged.
        index = pd.Index([str(label) for label in index], name=index.name)
    if len(index) != count:
        raise InputError(f"There are {len(index)} {mode} labels for {count} {mode}s.")
    if index.hasnans:
        raise InputError(f"{mode.title()} {int(index.isna().argmax()) + 1} has no label.")
    if not index.is_unique:
        repeated = index[index.duplicated()][0]
        raise InputError(f"The {mode} label {str(repeated)!r} occurs more than once.")
    return index

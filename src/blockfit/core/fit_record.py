"""What a fit holds. `Fit` adds how it is saved and shown."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from blockfit.core.blockmodel import Blockmodel
from blockfit.core.description import Description
from blockfit.core.matching import placed_elsewhere
from blockfit.core.network import Network
from blockfit.core.nouns import Nouns, nouns_of
from blockfit.core.partition import Partition
from blockfit.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class FitRecord:
    """A partition, its criterion, and how far from optimal it can be.

    `blockfit.fit` and `blockfit.score` return one. The clusters are in `rows` and `columns`, and
    the blocks' types in `image`. A fit cannot be changed, and its tables are fresh copies.

    Attributes
    ----------
    criterion : float
        The cost of what breaks the pattern; lower is better.
    lower_bound : float
        No partition has a lower criterion under this model.
    status : str
        "optimal" only if `lower_bound` equals `criterion` exactly, else "feasible".
    k : (int, int) or int
        The numbers of row and column clusters, or one number for one-mode data.
    model : Blockmodel
        The model that was fitted.
    approach : str
        The approach that was used, also where the model left it open.
    method : str
        The method that gave the partition.
    seed : int or None
        The seed of the run; None if the partition was only scored.
    stopped : str
        Why the method stopped, such as "proved", "time limit" or "interrupted".
    seconds : float
        The time spent on solving only.
    optima_complete : bool
        Whether `optima` lists all the partitions with this criterion that there are.
    settings : dict
        The other arguments of the run.
    statistics : dict
        What the solvers counted.
    labels : (Index, Index)
        The labels of the rows and of the columns.
    network : Network or None
        The data; None in a loaded fit (see `blockfit.data.data_of`).
    names : tuple
        The names given to the row clusters and to the column clusters; see `named`.
    partition, types, list_ties, describe : internal
        For the library's own use: the clusters from 0, the image as tuples, and the functions that
        work out the optima and the blocks' figures when they are asked for.
    """

    criterion: float
    lower_bound: float
    status: str
    k: Any
    model: Blockmodel
    approach: str
    method: str
    seed: int | None
    stopped: str
    seconds: float
    optima_complete: bool
    settings: Mapping[str, Any]
    statistics: Mapping[str, Any]
    labels: tuple[pd.Index, pd.Index]
    partition: Partition
    types: tuple[tuple[str, ...], ...]
    # Left until asked for, since most of a quick fit's time would otherwise go here.
    list_ties: Callable[[], Sequence[Partition]]
    describe: Callable[[], Description]
    network: Network | None = None
    names: tuple[Sequence[str], Sequence[str]] = field(default=((), ()))

    def __post_init__(self) -> None:
        for cluster in self.partition:
            cluster.flags.writeable = False

    @property
    def one_mode(self) -> bool:
        """Whether rows and columns are one set of units, with one partition."""
        return isinstance(self.k, int)

    @property
    def mode_nouns(self) -> tuple[str, ...]:
        """What to call a member of each mode."""
        return ("unit",) if self.one_mode else ("row", "column")

    @property
    def nouns(self) -> Nouns:
        """What the data call their units, cells and clusters."""
        return nouns_of(self.description.provenance, self.one_mode)

    @property
    def gap(self) -> float:
        """The most by which the criterion can exceed the optimum."""
        return self.criterion - self.lower_bound

    @property
    def rows(self) -> pd.Series:
        """Each row's cluster, from 1, in the order of the data."""
        return self._series(self.partition, 0)

    @property
    def columns(self) -> pd.Series:
        """Each column's cluster, from 1, in the order of the data."""
        return self._series(self.partition, 1)

    @property
    def image(self) -> list[list[str]]:
        """Each block's type, as a list for each row cluster."""
        return [list(row) for row in self.types]

    @property
    def block_costs(self) -> pd.DataFrame:
        """Each block's part of the criterion, by row cluster and column cluster."""
        return self.block_table("block_costs")

    @property
    def densities(self) -> pd.DataFrame:
        """The share of observed cells that are ties: positive in P blocks, negative in N blocks.

        In a categorical fit it is the share that hold the block's answer.
        """
        return self.block_table("densities")

    @property
    def means(self) -> pd.DataFrame:
        """Each block's mean value, by row cluster and column cluster."""
        return self.block_table("means")

    @property
    def tied_rows(self) -> list[Any]:
        """The rows that fit another cluster just as well."""
        return self.labels[0][self.description.tied[0]].tolist()

    @property
    def tied_columns(self) -> list[Any]:
        """The columns that fit another cluster just as well."""
        return self.labels[1][self.description.tied[1]].tolist()

    @property
    def unsettled_rows(self) -> list[Any]:
        """The rows that are tied, or that another partition with this criterion puts elsewhere."""
        return self.labels[0][self.unsettled[0]].tolist()

    @property
    def unsettled_columns(self) -> list[Any]:
        """The columns that are tied, or that an equally good partition puts elsewhere."""
        return self.labels[1][self.unsettled[1]].tolist()

    @property
    def n_optima(self) -> int:
        """How many distinct partitions with this criterion were met; see `optima_complete`."""
        return len(self.tied_partitions)

    @property
    def optima(self) -> list[tuple[pd.Series, pd.Series]]:
        """(rows, columns) of each distinct partition with this criterion; this fit's is first."""
        return [(self._series(each, 0), self._series(each, 1)) for each in self.tied_partitions]

    @property
    def provenance(self) -> dict[str, Any]:
        """Where the data came from and how they were read, with their checksum."""
        return dict(self.description.provenance)

    @cached_property
    def description(self) -> Description:
        """The blocks' figures and the tied units, for the library's own use."""
        return self.describe()

    @cached_property
    def tied_partitions(self) -> Sequence[Partition]:
        """`optima` with clusters from 0, for the library's own use."""
        return self.list_ties()

    @cached_property
    def unsettled(self) -> list[np.ndarray]:
        """For each mode, an array that says of each unit whether it is unsettled."""
        # A complete list holds every move that the model allows; a tied unit's may be forbidden.
        flags = [tied & (not self.optima_complete) for tied in self.description.tied]
        for other in self.tied_partitions[1:]:
            for flag, here, there in zip(flags, self.partition, other, strict=True):
                flag |= placed_elsewhere(here, there)
        return flags

    def block_table(self, name: str) -> pd.DataFrame:
        """Give a figure for each block.

        Parameters
        ----------
        name : {"block_costs", "densities", "means"}
            Which figure.

        Returns
        -------
        DataFrame
            By row cluster and column cluster.
        """
        table = self.description.blocks[name]
        rows, columns = (pd.RangeIndex(1, count + 1) for count in table.shape)
        return pd.DataFrame(table, rows, columns, copy=True)

    def cluster_names(self, mode: int) -> list[str]:
        """List what the clusters of one mode are called.

        Parameters
        ----------
        mode : {0, 1}
            0 for the rows, 1 for the columns.

        Returns
        -------
        list of str
            The names given by `named`, or else the numbers.
        """
        count = len(self.types[0] if mode else self.types)
        return list(self.names[mode]) or [str(number) for number in range(1, count + 1)]

    def named(self, rows: Any = None, columns: Any = None) -> Self:
        """Give names to clusters.

        Parameters
        ----------
        rows, columns : list or dict, optional
            That mode's names in order, or by cluster number, such as `{6: "West"}`. One-mode fits
            use `rows`.

        Returns
        -------
        Fit
            A copy with those names.
        """
        names = list(self.names)
        for mode, given in enumerate((rows, rows if self.one_mode else columns)):
            if given is None:
                continue
            current = self.cluster_names(mode)
            by_number = given if isinstance(given, Mapping) else dict(enumerate(given, 1))
            for number, name in by_number.items():
                if number not in range(1, len(current) + 1):
                    raise InputError(f"There is no cluster {number!r} to name {name!r}.")
                current[number - 1] = str(name)
            if len(set(current)) < len(current):
                raise InputError(f"Cluster names must differ, but they are {current}.")
            names[mode] = tuple(current)
        return self.replace(names=tuple(names))

    def with_optima(self, more: Sequence[Partition]) -> Self:
        """List further partitions with the same criterion, for the library's own use.

        Parameters
        ----------
        more : sequence of Partition
            Distinct partitions that the fit does not list yet.

        Returns
        -------
        Fit
            A copy that lists them too.
        """
        return self.replace(
            list_ties=partial(list, [*self.tied_partitions, *more]),
            describe=partial(Description, *self.description),
        )

    def replace(self, **changes: Any) -> Self:
        """Change some attributes, without scoring anything again.

        Parameters
        ----------
        **changes
            New values by the attribute's name.

        Returns
        -------
        Fit
            A changed copy.
        """
        return dataclasses.replace(self, **changes)

    def _series(self, partition: Partition, mode: int) -> pd.Series:
        return pd.Series(partition[mode] + 1, self.labels[mode].copy(), name="cluster")

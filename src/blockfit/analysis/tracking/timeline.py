"""The periods side by side, with each unit followed from one to the next."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.renames import renamings
from blockfit.analysis.inference.resampling import group_numbers
from blockfit.analysis.tracking.period_costs import PeriodCosts, cluster_counts
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.network import Network
from blockfit.errors import InputError

MAX_PERIODS, MAX_CELLS, MAX_CLUSTERS = 500, 20_000_000, 60
Groups = Sequence[tuple[str, ...]]  # each holds the labels of one unit


class Timeline:
    """A unit is present in a period if it has a cell there that is not missing.

    labels: each unit's latest label. renamed: former labels, each with the latest.
    cells, units: for each period, the rows of those present, and which unit each row is.
    present: (periods, units). groups: those of the given groups that these data need.
    column_groups: the columns that are resampled together, as `group_numbers` takes them.
    """

    def __init__(
        self,
        networks: Mapping[str, Network],
        model: Blockmodel,
        groups: Groups,
        column_groups: Any = None,
    ) -> None:
        _check(networks, model)
        self.names, self.networks = list(networks), list(networks.values())
        met = {str(label).casefold() for each in self.networks for label in each.row_labels}
        self.groups = [group for group in groups if len(_folded(group) & met) > 1]
        self.cells: list[np.ndarray] = []
        self.units: list[np.ndarray] = []
        self._numbers: dict[str, int] = {}  # by latest label
        self._former: dict[str, int] = {}
        for name, network in networks.items():
            self._add(name, network)
        latest = sorted(self._numbers, key=self._numbers.__getitem__)
        self.renamed = {old: latest[at] for old, at in self._former.items() if old != latest[at]}
        are_numbers = all(each.row_labels.dtype.kind in "iu" for each in self.networks)
        self.labels = pd.Index(list(map(int, latest)) if are_numbers else latest, name="unit")
        self.present = np.zeros((len(networks), len(latest)), bool)
        for present, units in zip(self.present, self.units, strict=True):
            present[units] = True
        # A period with no negative tie is read as signed if any other is.
        signed = any(network.signed for network in self.networks)
        self.periods = [
            PeriodCosts(cells, model, signed, _drawn_together(name, networks[name], column_groups))
            for name, cells in zip(self.names, self.cells, strict=True)
        ]

    def row_of(self, unit: int, period: int) -> int:
        return int(np.flatnonzero(self.units[period] == unit)[0])

    def _add(self, name: str, network: Network) -> None:
        cells, labels = network.dense().copy(), list(map(str, network.row_labels))
        joined = _join_renamed(cells, labels, self.groups)
        kept = np.flatnonzero(~np.isnan(cells).all(axis=1))
        if not len(kept):
            raise InputError(f"Every cell of period {name} is missing.")
        labels, numbers = [labels[row] for row in kept], self._numbers
        for old, new in renamings(numbers, labels, self.groups).items():
            numbers[new] = self._former[old] = numbers.pop(old)
        if numbers and numbers.keys().isdisjoint(labels):
            raise InputError(
                f"Period {name} has no unit in common with those before it (its labels begin "
                f"{labels[0]!r}, and theirs {next(iter(numbers))!r}). The units must be the rows. "
                "If their labels changed, give a table of renamed units."
            )
        self.units.append(np.array([numbers.setdefault(label, len(numbers)) for label in labels]))
        self.cells.append(cells[kept])
        self._former |= {old: numbers[new] for old, new in joined.items()}


def _drawn_together(name: str, network: Network, column_groups: Any) -> np.ndarray | None:
    try:
        return group_numbers(network, 1, column_groups)
    except InputError as error:
        raise InputError(f"Period {name}: {error}") from error


def _folded(group: tuple[str, ...]) -> set[str]:
    return {label.strip().casefold() for label in group}


def _join_renamed(cells: np.ndarray, labels: list[str], groups: Groups) -> dict[str, str]:
    """A unit that was renamed within the period has two rows. Its cells go to the later one.

    Rows that both vote on some column are two units, whatever their labels.
    """
    joined: dict[str, str] = {}
    rows_by_label = {label.casefold(): row for row, label in enumerate(labels)}
    for group in groups:
        rows = sorted(rows_by_label[label] for label in _folded(group) & rows_by_label.keys())
        seen = ~np.isnan(cells[rows])
        if seen.any(axis=1).sum() > 1 and seen.sum(axis=0).max() == 1:
            last = rows[seen[:, np.flatnonzero(seen.any(axis=0))[-1]].argmax()]
            together = np.fmax.reduce(cells[rows])
            cells[rows] = np.nan
            cells[last] = together
            joined |= {labels[row]: labels[last] for row in rows if row != last}
    return joined


def _check(networks: Mapping[str, Network], model: Blockmodel) -> None:
    if not 2 <= len(networks) <= MAX_PERIODS:
        raise InputError(
            f"Tracking takes 2 to {MAX_PERIODS} periods, and these data make {len(networks)}."
        )
    if max(cluster_counts(model)) > MAX_CLUSTERS:
        raise InputError(f"Tracking is limited to {MAX_CLUSTERS} clusters a mode.")
    shapes = [each.shape for each in networks.values()]
    if (cells := sum(rows * columns for rows, columns in shapes)) > MAX_CELLS:
        raise InputError(f"Tracking is limited to {MAX_CELLS:,} cells, and here are {cells:,}.")
    unlabelled = all(isinstance(each.row_labels, pd.RangeIndex) for each in networks.values())
    if unlabelled and len({rows for rows, _ in shapes}) > 1:
        raise InputError(
            "The periods differ in their number of rows, and the rows have no labels that tell "
            "who is who. Label them, or give an absent unit a row of missing cells."
        )

"""What a tracking holds. `Tracking` adds how it is saved, shown and checked."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Any, Self

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.comparing import merges_and_splits
from blockfit.analysis.tracking.moves import Evidence
from blockfit.analysis.tracking.period_costs import cluster_counts
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.nouns import Noun, Nouns, nouns_of
from blockfit.errors import InputError

Image = list[list[str | None]]


@dataclass(frozen=True, eq=False, repr=False)
class TrackingRecord:
    """Blocs through time and the moves between them, as `track` gives them.

    Attributes
    ----------
    rows : DataFrame
        Each unit's bloc in each period, from 1, and NA where it is absent.
    columns : dict of Series
        For each period, its column clusters.
    images : dict
        For each period, its blocks' types (None if empty).
    moves : DataFrame
        A row for each change of bloc, with the votes behind it and its `confidence`: the share of
        resamples in which it is made again.
    distances : array
        Periods by units: how far each unit is from the means of its bloc; NaN where it is absent.
    criterion : float
        The sum of the periods' criteria, and `switch_cost` for each move.
    lower_bound : float
        The sum of the periods' own bounds.
    status : str
        "optimal" only if the two are equal, else "feasible".
    period_criteria, period_bounds : list of float
        Each period's criterion, and its own bound.
    switch_cost : float
        What a move adds to the criterion.
    cost_from_data : bool
        Whether the switch cost was chosen from the data.
    grouped_by : str or None
        What the columns that were resampled together have in common; None if each was drawn alone.
    model : Blockmodel
        The model of every period.
    seed : int
        The seed that repeats the result.
    effort, seconds : float
        The counted work that each period was allowed, and the time that the whole took.
    interrupted : bool
        Whether Ctrl-C cut the work short.
    renamed : dict
        Former labels, each with the latest, under which the unit is listed.
    label_groups : sequence
        Groups of labels that are taken for one unit.
    every : str or None
        How vote records were cut into periods; None if each period was given.
    sources : list of dict
        The provenance of the vote records, or of each period.
    versions : dict
        The versions of the software that made it.
    names : sequence of str
        Those of the blocs as they begin.
    later_names : dict
        Those of their successors, by key: a bloc that keeps none of its members is a new group, so
        bloc 3 is followed by "3b".
    evidence : Evidence or None
        The data; None in a loaded tracking (see `with_data`).
    """

    rows: pd.DataFrame
    columns: dict[str, pd.Series]
    images: dict[str, Image]
    moves: pd.DataFrame
    distances: np.ndarray
    criterion: float
    lower_bound: float
    status: str
    period_criteria: list[float]
    period_bounds: list[float]
    switch_cost: float
    cost_from_data: bool
    model: Blockmodel
    seed: int
    effort: float
    seconds: float
    interrupted: bool
    renamed: dict[str, str]
    label_groups: Sequence[Sequence[str]]
    every: str | None
    sources: list[dict[str, Any]]
    versions: Mapping[str, str]
    names: Sequence[str] = ()
    later_names: Mapping[str, str] = field(default_factory=dict)
    grouped_by: str | None = None
    evidence: Evidence | None = None

    @property
    def k(self) -> tuple[int, int]:
        """The numbers of blocs and of column clusters."""
        return cluster_counts(self.model)

    @cached_property
    def blocs(self) -> np.ndarray:
        """`rows` as (periods, units), from 0 and with -1 for absent, for the library's own use."""
        return self.rows.to_numpy(np.intp, na_value=0).T - 1

    @property
    def bloc_names(self) -> list[str]:
        """The names given by `named`, or else the numbers; with those of any successors."""
        return [
            ", then ".join(dict.fromkeys(names)) for names in self.group_names.to_numpy().tolist()
        ]

    @property
    def nouns(self) -> Nouns:
        """Tracking has blocs whatever the data are, and units where they have no other name."""
        own = nouns_of(self.sources[0])
        row = Noun.of("unit") if own.row.one == "row" else own.row
        return Nouns((row, own.column), (Noun.of("bloc"), own.cluster(1)), own.cell)

    @cached_property
    def _keys(self) -> np.ndarray:
        """(blocs, periods): the bloc's number, with a letter from each time that it is renewed."""
        keys = np.empty((self.k[0], len(self.blocs)), object)
        for bloc, row in enumerate(keys, 1):
            row[:] = str(bloc)
            for count, start in enumerate(self.foundings(bloc)[1:], 1):
                row[start:] = f"{bloc}{'z' * (count // 26)}{ascii_lowercase[count % 26]}"
        return keys

    @cached_property
    def group_names(self) -> pd.DataFrame:
        """What each bloc is called in each period. A name never passes on to a new group."""
        given = {str(at): name for at, name in enumerate(self.names, 1)} | dict(self.later_names)
        names = [[given.get(key, key) for key in keys] for keys in self._keys]
        return pd.DataFrame(names, pd.RangeIndex(1, len(names) + 1, name="bloc"), self.rows.columns)

    @property
    def sizes(self) -> pd.DataFrame:
        """How many members each bloc has in each period."""
        sizes = [np.bincount(blocs + 1, minlength=self.k[0] + 1)[1:] for blocs in self.blocs]
        blocs = pd.RangeIndex(1, self.k[0] + 1, name="bloc")
        return pd.DataFrame(np.transpose(sizes), blocs, self.rows.columns)

    @property
    def periods(self) -> pd.DataFrame:
        """A row for each period. Units enter, leave and move since the period before."""
        present, names = self.blocs >= 0, self.rows.columns
        change = np.diff(present.astype(int), axis=0, prepend=present[:1])
        table = {
            "units": present.sum(1),
            "columns": [len(self.columns[name]) for name in names],
            "entered": (change > 0).sum(1),
            "left": (change < 0).sum(1),
            "moved": self.moves["to_period"].value_counts().reindex(names, fill_value=0).to_numpy(),
            "criterion": self.period_criteria,
            "lower_bound": self.period_bounds,
        }
        return pd.DataFrame(table, names)

    def flows(self, step: int) -> np.ndarray:
        """Count the units that go from each bloc of one period to each bloc of the next.

        Parameters
        ----------
        step : int
            The earlier period, from 0.

        Returns
        -------
        array
            Earlier blocs by later blocs.
        """
        table = np.zeros((self.k[0] + 1, self.k[0] + 1), int)
        np.add.at(table, (self.blocs[step], self.blocs[step + 1]), 1)
        return table[:-1, :-1]

    @property
    def events(self) -> pd.DataFrame:
        """Merges and splits, as `compare` finds them between each period and the next.

        A "renewal" is a bloc that keeps none of its members, so that its number changes meaning.
        """
        records = []
        blocs = pd.RangeIndex(1, self.k[0] + 1)
        for step, period in enumerate(self.rows.columns[1:]):
            merges, splits = merges_and_splits(self.flows(step), blocs, blocs)
            records += [(period, "merge", many, [one]) for one, many in merges.items()]
            records += [(period, "split", [one], many) for one, many in splits.items()]
            renewed = [bloc for bloc in blocs if step + 1 in self.foundings(bloc)[1:]]
            records += [(period, "renewal", [bloc], [bloc]) for bloc in renewed]
        return pd.DataFrame(records, columns=["period", "event", "from_blocs", "to_blocs"])

    def foundings(self, bloc: int) -> list[int]:
        """Find the periods in which a bloc has members, and none that it last had.

        Parameters
        ----------
        bloc : int
            The bloc, from 1.

        Returns
        -------
        list of int
            The periods, from 0.
        """
        members = self.blocs == bloc - 1
        filled = np.flatnonzero(members.any(1))
        is_new = ~(members[filled[1:]] & members[filled[:-1]]).any(1)
        return [*filled[:1].tolist(), *filled[1:][is_new].tolist()]

    def typical_members(self, bloc: int, periods: slice = slice(None)) -> pd.Index:
        """List a bloc's members, the most typical first.

        Those who spend the most periods in it come first, in order of their root mean square
        distance from it in those periods.

        Parameters
        ----------
        bloc : int
            The bloc, from 1.
        periods : slice, optional
            The periods, from 0; by default all.

        Returns
        -------
        Index
            The members' labels.
        """
        inside = self.blocs[periods] == bloc - 1
        stays, squares = inside.sum(0), np.where(inside, self.distances[periods] ** 2, 0).sum(0)
        return self.rows.index[np.lexsort((squares, -stays))[: np.count_nonzero(stays)]]

    def unit_number(self, label: Any) -> int:
        """Find a unit's place in `rows`.

        Parameters
        ----------
        label : str
            Any of its labels, in any letter case.

        Returns
        -------
        int
            The place, from 0.
        """
        known = {str(label): at for at, label in enumerate(self.rows.index)}
        known = {old: known[new] for old, new in self.renamed.items()} | known
        known = {name.casefold(): at for name, at in known.items()} | known
        for key in (str(label), str(label).strip().casefold()):
            if key in known:
                return known[key]
        raise InputError(f"No unit is labelled {str(label)!r}.")

    def named(self, names: Any) -> Self:
        """Give names to blocs.

        Parameters
        ----------
        names : list or dict
            The names in order, or by key. Keys are the blocs' numbers, such as 3 and "3b", or
            units. A unit stands for the first bloc that it is in, and `"Norway@1991-1995"` for its
            bloc in that period.

        Returns
        -------
        Tracking
            A copy with those names.
        """
        pairs = zip(self._keys.ravel(), self.group_names.to_numpy().ravel(), strict=True)
        current = dict(pairs)
        for key, name in names.items() if isinstance(names, Mapping) else enumerate(names, 1):
            current[str(key) if str(key) in current else self._key_of(str(key))] = str(name)
        # A group that comes back under its old number may be given its old name.
        numbered = {(key.rstrip(ascii_lowercase), name) for key, name in current.items()}
        if len(set(current.values())) < len(numbered):
            raise InputError(f"The blocs' names must differ, but they are {[*current.values()]}.")
        first = tuple(current.pop(str(number)) for number in range(1, self.k[0] + 1))
        later = {key: name for key, name in current.items() if name != key}
        return self.replace(names=first, later_names=later)

    def _key_of(self, text: str) -> str:
        label, _, period = text.rpartition("@")
        if not label or period not in self.rows.columns:
            label, period = text, ""
        path = self.blocs[:, self.unit_number(label)]
        at = self.rows.columns.get_loc(period) if period else (path >= 0).argmax()
        if path[at] < 0:
            raise InputError(f"{label} is absent in period {period}.")
        return self._keys[path[at], at]

    def replace(self, **changes: Any) -> Self:
        """Change some attributes, without scoring anything again.

        Parameters
        ----------
        **changes
            New values by the attribute's name.

        Returns
        -------
        Tracking
            A changed copy.
        """
        return dataclasses.replace(self, **changes)

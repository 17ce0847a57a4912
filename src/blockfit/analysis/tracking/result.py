"""The result of `track`."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import pandas as pd

from blockfit.analysis.tracking import storage, summary, tables
from blockfit.analysis.tracking.periods import cut, is_path
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.analysis.tracking.scoring import rescored
from blockfit.analysis.tracking.timeline import Timeline
from blockfit.analysis.tracking.typical import distances_of
from blockfit.core.result import Loadable, Part
from blockfit.core.table import Table
from blockfit.data.results import find_data
from blockfit.errors import InputError


class Tracking(TrackingRecord, Loadable):
    __doc__ = TrackingRecord.__doc__

    def votes_behind(self, unit: Any) -> pd.DataFrame:
        """List the votes before and after each of a unit's moves on which its two blocs differ.

        Parameters
        ----------
        unit : str
            The unit's label.

        Returns
        -------
        DataFrame
            `move` is the period into which it moved, and `with_bloc` the bloc that a vote agrees
            with.
        """
        evidence, number = self.with_data().evidence, self.unit_number(unit)
        assert evidence is not None
        tables = [
            evidence.votes(move, at).assign(move=self.rows.columns[move.after])
            for move in evidence.moves
            if move.unit == number
            for at in (move.before, move.after)
        ]
        if not tables:
            raise InputError(f"{unit} never changes bloc.")
        return pd.concat(tables).set_index("move").reset_index()

    def with_data(self, data: Any = None) -> Self:
        """Give a loaded tracking its data again.

        It is scored on them, and refused if it says anything else.

        Parameters
        ----------
        data : list, dict or vote records, optional
            The data as they were given to `track`; by default the files that it names.

        Returns
        -------
        Tracking
            With its `evidence`.
        """
        if data is None and self.evidence is not None:
            return self
        if data is None:
            data = [None] * len(self.sources)
        elif self.every or is_path(data):
            data = [data]
        data = list(data.values() if isinstance(data, Mapping) else data)
        if len(data) != len(self.sources):
            raise InputError(f"Give the data of all {len(self.sources)} periods, in their order.")
        networks = list(map(find_data, self.sources, data))
        if self.every:
            periods = cut(networks[0], self.every)
        else:
            periods = dict(zip(self.rows.columns, networks, strict=True))
        timeline = Timeline(periods, self.model, list(map(tuple, self.label_groups)))
        evidence = rescored(self, timeline)
        return self.replace(evidence=evidence, distances=distances_of(evidence))

    def parts(self) -> Iterable[Part]:
        return summary.parts(self)

    def tables(self) -> dict[str, Table]:
        """Give the tables "units", "moves" and "periods", for `blockfit.data.write_table`."""
        return {make.__name__: make(self) for make in (tables.units, tables.moves, tables.periods)}

    def fields(self) -> dict[str, Any]:
        return storage.encode(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a tracking from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        Tracking
            The tracking, without its data.
        """
        return cls(**storage.decode(saved))

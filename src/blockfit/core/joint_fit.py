"""The result of fitting or scoring several relations at once."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from blockfit.core import fit_tables, screen, storage, summary
from blockfit.core.fit import Fit
from blockfit.core.joint_model import JointModel
from blockfit.core.partition import Partition
from blockfit.core.result import NEWEST_VERSION, Loadable, Page, Part
from blockfit.core.table import Table
from blockfit.errors import InputError

_PLAIN = (
    *("criterion", "lower_bound", "status", "optima_complete", "seconds", "stopped"),
    *("method", "seed", "settings", "statistics"),
)


@dataclass(frozen=True, eq=False, repr=False)
class JointFit(Loadable):
    """A fit of several relations: one partition of each mode, which its relations share.

    Attributes
    ----------
    criterion : float
        The sum of the relations' criteria, each times its weight.
    lower_bound : float
        No partition has a lower criterion under this model.
    status : str
        "optimal" only if `lower_bound` equals `criterion` exactly, else "feasible".
    model : JointModel
        With a Blockmodel and the names of the modes for every relation.
    method, seed, stopped, seconds, optima_complete, settings, statistics : various
        The record of the run, as in a `Fit`.
    labels : dict of Index
        Each mode's units, by the mode's name, in the order of `partition`.
    partition, list_ties, score_relations : internal
        For the library's own use: the clusters from 0, and the functions that work out `optima` and
        `relations` when they are asked for.
    """

    criterion: float
    lower_bound: float
    status: str
    model: JointModel
    method: str
    seed: int | None
    stopped: str
    seconds: float
    optima_complete: bool
    settings: Mapping[str, Any]
    statistics: Mapping[str, Any]
    labels: Mapping[str, pd.Index]
    partition: Partition
    # Left until asked for, as in a Fit.
    list_ties: Callable[[], Sequence[Partition]]
    score_relations: Callable[[JointFit], dict[str, Fit]]

    def __post_init__(self) -> None:
        for cluster in self.partition:
            cluster.flags.writeable = False

    @property
    def clusters(self) -> dict[str, pd.Series]:
        """For each mode, its units' clusters from 1."""
        return self._series(self.partition)

    @property
    def k(self) -> dict[str, int]:
        """Each mode's number of clusters, by the mode's name."""
        return {name: int(self.partition[at].max()) + 1 for at, name in enumerate(self.labels)}

    @property
    def relations(self) -> dict[str, Fit]:
        """Each relation scored on the joint clusters: a Fit, with its unweighted criterion."""
        return dict(self._relations)

    @property
    def weights(self) -> dict[str, float]:
        """What each relation's criterion is multiplied by."""
        return {name: self.model.weights.get(name, 1.0) for name in self.model.modes}

    @property
    def rows(self) -> pd.Series:
        """The clusters of the first relation's rows."""
        return self.clusters[next(iter(self.model.modes.values()))[0]]

    @property
    def columns(self) -> pd.Series:
        """The clusters of the first relation's columns."""
        return self.clusters[next(iter(self.model.modes.values()))[1]]

    @property
    def gap(self) -> float:
        """The most by which the criterion can exceed the optimum."""
        return self.criterion - self.lower_bound

    @property
    def n_optima(self) -> int:
        """How many distinct partitions with this criterion were met."""
        return len(self.tied_partitions)

    @property
    def optima(self) -> list[dict[str, pd.Series]]:
        """The clusters of each distinct partition with this criterion; this fit's are first."""
        return list(map(self._series, self.tied_partitions))

    @property
    def unsettled(self) -> dict[str, list[Any]]:
        """For each mode, the units that an equally good partition puts elsewhere."""
        places = {name: self.place_of(name) for name in self.labels}
        return {
            name: self.labels[name][fit.unsettled[side]].tolist()
            for name, (fit, side) in places.items()
        }

    @cached_property
    def tied_partitions(self) -> Sequence[Partition]:
        """`optima` with clusters from 0, for the library's own use."""
        return self.list_ties()

    @cached_property
    def _relations(self) -> dict[str, Fit]:
        return self.score_relations(self)

    def place_of(self, mode: str) -> tuple[Fit, int]:
        """Find the first relation that a mode is in.

        Parameters
        ----------
        mode : str
            The mode's name.

        Returns
        -------
        (Fit, int)
            That relation's fit, and 0 if the mode is its rows or 1 if its columns.
        """
        name = next(name for name, ends in self.model.modes.items() if mode in ends)
        return self._relations[name], self.model.modes[name].index(mode)

    def table(self) -> pd.DataFrame:
        """Give a DataFrame with a row for each unit: label, mode, cluster and unsettled."""
        parts = []
        for name, clusters in self.clusters.items():
            fit, side = self.place_of(name)
            columns = {
                "label": clusters.index.astype(str),
                "mode": name,
                "cluster": clusters.to_numpy(),
            }
            parts.append(pd.DataFrame(columns | {"unsettled": fit.unsettled[side].astype(int)}))
        return pd.concat(parts, ignore_index=True)

    def costs(self) -> pd.DataFrame:
        """Give a DataFrame of the relations' costs. The weighted ones add up to the criterion."""
        table = pd.DataFrame(
            [
                (name, *self.model.modes[name], fit.approach, fit.criterion, self.weights[name])
                for name, fit in self._relations.items()
            ],
            columns=["relation", "from", "to", "approach", "cost", "weight"],
        )
        return table.assign(weighted=table["cost"] * table["weight"])

    def facts(self) -> dict[str, str]:
        """Give the sizes of the data and the outcome of the run, as text by heading."""
        modes = (f"{len(self.labels[name])} {name}, k = {k}" for name, k in self.k.items())
        return {"Data": f"{len(self.model.modes)} relations", "Modes": "; ".join(modes)} | (
            summary.outcome_facts(self)
        )

    def parts(self) -> Iterator[Part]:
        return screen.joint_parts(self)

    def details(self) -> Page:
        """List every cluster's members, each relation's image, and the record of the run."""
        parts: list[Part] = [self.facts(), self.costs()]
        for name, fit in self._relations.items():
            parts += [f"{name}. {summary.image_caption(fit)}", summary.image_table(fit)]
        return Page([*parts, *(summary.membership(*self.place_of(at), at) for at in self.labels)])

    def tables(self) -> dict[str, Table]:
        """Give the tables for `blockfit.data.write_table`, by the names that a Fit has."""
        return fit_tables.joint_tables(self)

    def fields(self) -> dict[str, Any]:
        return {
            "format_version": NEWEST_VERSION,
            **{name: getattr(self, name) for name in _PLAIN},
            "k": self.k,
            "clusters": {
                name: dict(zip(map(str, clusters.index), clusters.tolist(), strict=True))
                for name, clusters in self.clusters.items()
            },
            "n_optima": self.n_optima,
            "other_optima": [
                {name: clusters.tolist() for name, clusters in other.items()}
                for other in self.optima[1:]
            ],
            "model": self.model.to_dict(),
            "relations": {name: fit.fields() for name, fit in self._relations.items()},
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a fit of several relations from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        JointFit
            The fit, without its data.
        """
        storage.check_version(saved)
        if "relations" not in saved:
            raise InputError("This is not a saved fit of several relations.")
        try:
            return cls(**_decode(saved))
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise InputError(f"This is not a whole saved fit ({error!r}).") from error

    def with_relations(self, relations: Mapping[str, Fit]) -> Self:
        """Replace the relations' fits, for the library's own use.

        Parameters
        ----------
        relations : dict of Fit
            By the relation's name.

        Returns
        -------
        JointFit
            A copy that has them as its `relations`.
        """
        return dataclasses.replace(self, score_relations=partial(_given, relations))

    def _series(self, partition: Partition) -> dict[str, pd.Series]:
        return {
            name: pd.Series(partition[at] + 1, labels.copy(), name="cluster")
            for at, (name, labels) in enumerate(self.labels.items())
        }

    def __repr__(self) -> str:
        figures = map(summary.number, (self.criterion, self.lower_bound))
        return "<JointFit of {} relations: criterion {}, lower bound {}, {}>".format(
            len(self.model.modes), *figures, self.status
        )


def _given(relations: Mapping[str, Fit], _: JointFit) -> dict[str, Fit]:
    return dict(relations)


def _decode(saved: Mapping[str, Any]) -> dict[str, Any]:
    model = JointModel.from_dict(saved["model"])
    relations = {name: Fit.from_dict(saved["relations"][name]) for name in model.modes}
    labels = {}
    for name, fit in relations.items():
        for side, mode in enumerate(model.modes[name]):
            labels[mode] = fit.labels[side]
            own = zip(map(str, fit.labels[side]), (fit.partition[side] + 1).tolist(), strict=True)
            if list(own) != list(saved["clusters"][mode].items()):
                raise ValueError(f"its relations do not have the same clusters of the {mode}")
    criterion, bound = saved["criterion"], saved["lower_bound"]
    total = sum(fit.criterion * model.weights.get(name, 1) for name, fit in relations.items())
    if not math.isclose(total, criterion, rel_tol=1e-9):
        raise ValueError("its criterion is not the sum of its relations' costs")
    if bound > criterion or (saved["status"] == "optimal") != (bound == criterion):
        raise ValueError("its criterion, lower bound and status contradict each other")

    def partition(clusters: Mapping[str, Any]) -> Partition:
        arrays = [np.array(clusters[mode], np.intp) - 1 for mode in labels]
        if list(map(len, arrays)) != list(map(len, labels.values())):
            raise ValueError("one of its optima does not list every unit")
        return Partition(*arrays)

    best = partition({mode: list(units.values()) for mode, units in saved["clusters"].items()})
    return {name: saved[name] for name in _PLAIN} | {
        "model": model,
        "labels": labels,
        "partition": best,
        "list_ties": partial(list, [best, *map(partition, saved["other_optima"])]),
        "score_relations": partial(_given, relations),
    }

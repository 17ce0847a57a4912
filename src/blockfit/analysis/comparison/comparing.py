"""Two fits or partitions side by side, also when their members differ."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.agreement import adjusted_rand, by_label, steinley_reading
from blockfit.analysis.comparison.renames import UN_STATES, name_groups, renamings
from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.analysis.fits import shown_clusters, with_data
from blockfit.analysis.results import listed, records
from blockfit.core.blockmodel import k_text
from blockfit.core.fit import Fit
from blockfit.core.matching import matched_clusters
from blockfit.core.nouns import Noun, nouns_of
from blockfit.core.rescoring import AlteredFit
from blockfit.core.result import Part, Result, grid
from blockfit.core.summary import UNSETTLED
from blockfit.core.table import Column, Table, table_of
from blockfit.core.wording import capital, percent
from blockfit.errors import InputError

SIDES = ("first", "second")


@dataclass(frozen=True, eq=False)
class Agreement:
    """One mode of a comparison. A renamed unit goes by its second label.

    units: each unit's `first` and `second` cluster, its `change` (stayed, moved, entered or left),
        and whether it is `unsettled` in either fit. A unit has moved if it left its companions,
        which those on either side of a split have not.
    merges: for a second cluster, the first clusters that came together in it.
    splits: for a first cluster, the second clusters that it fell into.
    matches: the clusters, paired one to one so that the pairs share the most units.
    flows: how many shared units go from each first cluster to each second one.
    """

    ari: float
    units: pd.DataFrame
    matches: pd.DataFrame
    flows: pd.DataFrame
    renamed: dict[str, str]
    merges: dict[Any, list[Any]]
    splits: dict[Any, list[Any]]

    @property
    def reading(self) -> str:
        return steinley_reading(self.ari)

    @property
    def shared(self) -> int:
        return int(self.flows.to_numpy().sum())

    @property
    def moved(self) -> pd.DataFrame:
        return self.units.loc[self.units["change"] == "moved", ["first", "second"]]

    @property
    def entered(self) -> list[str]:
        return self.units.index[self.units["change"] == "entered"].tolist()

    @property
    def left(self) -> list[str]:
        return self.units.index[self.units["change"] == "left"].tolist()

    def tables(self, unit: Noun, cluster: Noun, titles: Sequence[str]) -> dict[str, Table]:
        sides: dict[str, Column] = {
            side: f"{cluster.one.capitalize()} in {title}"
            for side, title in zip(SIDES, titles, strict=True)
        }
        moved = self.units[self.units["change"] == "moved"].drop(columns="change")
        moves = table_of(
            f"The {unit.many} that moved between {titles[0]} and {titles[1]}",
            "Each has left its companions. An unsettled one fits just as well elsewhere.",
            moved.sort_values(list(SIDES), kind="stable").reset_index(),
            {"unit": capital(unit.one), **sides, "unsettled": "Unsettled"},
        )
        matches = table_of(
            f"The {cluster.many} of {titles[0]} and {titles[1]}, paired by their members",
            f"{self._sentence(unit, cluster)} Overlap is the Jaccard index: of the shared "
            f"{unit.many} in either of a pair, the share that are in both.",
            self.matches,
            {"first": sides["first"], "first_size": "Size", "second": sides["second"]}
            | {"second_size": "Size", "in_both": "In both", "jaccard": ("Overlap", percent)},
        )
        return {"moves": moves, "matches": matches}

    def _sentence(self, unit: Noun, cluster: Noun) -> str:
        return (
            f"Of the {unit.counted(self.shared)} in both, {len(self.moved):,} changed "
            f"{cluster.one}. The adjusted Rand index, which is 1 for the same {cluster.many} and "
            f"about 0 for unrelated ones, is {self.ari:z.3f} (Steinley: {self.reading})."
        )

    def parts(self, unit: Noun, cluster: Noun, titles: Sequence[str]) -> Iterator[Part]:
        matches = self.tables(unit, cluster, titles)["matches"]
        yield grid(matches, matches.note)
        for second, firsts in self.merges.items():
            yield (
                f"{cluster.many.capitalize()} {joined(firsts)} of {titles[0]} merged into "
                f"{cluster.one} {second} of {titles[1]}."
            )
        for first, seconds in self.splits.items():
            yield (
                f"{cluster.one.capitalize()} {first} of {titles[0]} split into {cluster.many} "
                f"{joined(seconds)} of {titles[1]}."
            )
        if len(self.moved):
            yield "\n".join(self._moves(cluster, titles))
        renamed = [f"{old} = {new}" for old, new in self.renamed.items()]
        for name, labels in (("Entered", self.entered), ("Left", self.left), ("Renamed", renamed)):
            if labels:
                yield f"{name} ({len(labels)}): {listed(labels)}"

    def _moves(self, cluster: Noun, titles: Sequence[str]) -> Iterator[str]:
        stars = self.units["unsettled"].map({True: "*", False: ""})
        note = f" ({UNSETTLED})" if any(stars[self.moved.index]) else ""
        yield (
            f"Moved ({len(self.moved)}) away from their companions, from a {cluster.one} of "
            f"{titles[0]} to one of {titles[1]}{note}:"
        )
        for (first, second), group in self.moved.groupby(list(SIDES), observed=True):
            members = listed(label + stars[label] for label in group.index)
            yield f"  {first} to {second} ({len(group)}): {members}"

    def fields(self) -> dict[str, Any]:
        names = ("ari", "reading", "shared", "entered", "left", "renamed")
        tables = {name: records(getattr(self, name)) for name in ("matches", "moved", "units")}
        events = {
            "merges": [{"first": many, "second": one} for one, many in self.merges.items()],
            "splits": [{"first": one, "second": many} for one, many in self.splits.items()],
        }
        return {name: getattr(self, name) for name in names} | events | tables


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Two fits or partitions side by side, as `compare` gives them.

    Each mode has an `Agreement`. That holds the adjusted Rand index `ari`, the units that `moved`,
    `entered`, `left` or were `renamed`, the tables `units`, `matches` and `flows`, and the
    clusters' `merges` and `splits`.

    Attributes
    ----------
    sides : tuple
        The two fits or partitions.
    titles : (str, str)
        What they are called.
    rows, columns : Agreement or None
        None for a mode with no unit in common; `columns` also for one-mode fits.
    rates : DataFrame
        For each side that is a fit, its criterion and inconsistencies per observed cell (for signed
        data, per tie).
    """

    sides: tuple[Any, Any]
    titles: tuple[str, str]
    rows: Agreement | None
    columns: Agreement | None
    rates: pd.DataFrame

    @property
    def ari(self) -> float:
        """The adjusted Rand index of the rows, or of the columns if only they are shared."""
        agreement = self.rows or self.columns
        assert agreement is not None
        return agreement.ari

    def tables(self) -> dict[str, Table]:
        """Give "moves" and "matches": of the rows, or of the columns if only they are shared."""
        agreement = self.rows or self.columns
        assert agreement is not None
        return agreement.tables(*self._words(0 if self.rows else 1))

    def _words(self, mode: int) -> tuple[Noun, Noun, Sequence[str]]:
        titles = ("the first", "the second") if self.titles == SIDES else self.titles
        fit = next((side for side in self.sides if isinstance(side, Fit)), None)
        if fit is not None:
            return fit.nouns.units[mode], fit.nouns.cluster(mode), titles
        nouns = nouns_of({}, one_mode=self._modes == 1)
        return nouns.units[mode], nouns.cluster(mode), titles

    @property
    def _modes(self) -> int:
        return min(len(_partitions(side)) for side in self.sides)

    def parts(self) -> Iterable[Part]:
        if len(self.rates):
            cell = next(side for side in self.sides if isinstance(side, Fit)).nouns.cell
            titles = dict(zip(SIDES, self.titles, strict=True))
            columns: dict[str, Column] = {"fit": "Fit", "k": "k", "criterion": "Criterion"}
            columns |= {"cells": (cell.many.capitalize(), ",.0f")}
            columns |= {"criterion_per_cell": (f"Criterion per {cell.one}", ".3g")}
            columns |= {"inconsistent": ("Out of line", ",.0f"), "rate": ("Share", ".1%")}
            yield grid(table_of("", "", self.rates.rename(titles).reset_index(), columns), "")
        for mode, agreement in enumerate((self.rows, self.columns)[: self._modes]):
            words = self._words(mode)
            yield from agreement.parts(*words) if agreement else [f"No {words[0].one} is in both."]

    def fields(self) -> dict[str, Any]:
        return {
            "titles": list(self.titles),
            "rates": records(self.rates),
            "rows": self.rows and self.rows.fields(),
            "columns": self.columns and self.columns.fields(),
        }


def compare(
    first: Any,
    second: Any,
    renamed: Any = None,
    *,
    un_states: bool = True,
    titles: Sequence[str] = SIDES,
) -> Comparison:
    """Compare two fits or partitions, and say who moved.

    Parameters
    ----------
    first, second : Fit, Series, dict or tuple
        A fit, or clusters by label: of one mode, or a pair for the rows and the columns.
    renamed : dict, DataFrame or path, optional
        Old labels and their new ones: a mapping, or a table with both on each row.
    un_states : bool, default True
        Whether to match the former and present names of UN members too.
    titles : (str, str), default ("first", "second")
        What to call the two in tables and figures.

    Returns
    -------
    Comparison
        The agreement on the units that both have, and who entered or left.

    Raises
    ------
    InputError
        If the two have no unit in common.

    See Also
    --------
    track : Follow blocs through many periods.
    blockfit.plots.plot_flows : Draw the comparison.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 2)), seed=1)
    >>> guess = fit.rows.copy()
    >>> guess["Kennedy"] = guess["Stevens"]
    >>> blockfit.analysis.compare(guess, fit).rows.moved.index.tolist()
    ['Kennedy']
    """
    groups = name_groups(renamed) + list(UN_STATES if un_states else ())
    pairs = enumerate(zip(_partitions(first), _partitions(second), strict=False))
    agreements = [
        _agreement(a, b, groups, [_unsettled(side, mode) for side in (first, second)])
        for mode, (a, b) in pairs
    ]
    rows, columns, *_ = [*agreements, None]
    if rows is None and columns is None:
        examples = " and ".join(repr(_partitions(side)[0].index[0]) for side in (first, second))
        raise InputError(
            f"The two have no unit in common (their labels begin {examples}). "
            "If the labels changed, give a table of renamed units."
        )
    sides = (_found(first), _found(second))
    rates = {
        name: _rates(side) for name, side in zip(SIDES, sides, strict=True) if isinstance(side, Fit)
    }
    table = pd.DataFrame.from_dict(rates, "index").rename_axis("fit")
    return Comparison(sides, (titles[0], titles[1]), rows, columns, table)


def _found(side: Any) -> Any:
    """Partitions can be compared without the data, which only the rates and the arrays need."""
    try:
        return with_data(side) if isinstance(side, Fit) else side
    except AlteredFit:
        raise
    except InputError as error:
        logging.getLogger("blockfit").warning("No rates for one fit. %s", error)
        return side


def _rates(fit: Fit) -> dict[str, Any]:
    rates = {"k": k_text(fit.k), "criterion": fit.criterion}
    if fit.network is None:
        return rates
    charges = CellCosts(fit)
    cells, inconsistent = (int(total.sum()) for total in charges.by_block[1:3])
    rates |= {"cells": cells, "criterion_per_cell": fit.criterion / (cells or np.nan)}
    if charges.countable:
        rates |= {"inconsistent": inconsistent, "rate": inconsistent / (cells or np.nan)}
    return rates


def _partitions(side: Any) -> list[pd.Series]:
    """Each mode's clusters by label, as categories in their own order."""
    if isinstance(side, Fit):
        return [
            by_label(
                pd.Series(
                    pd.Categorical.from_codes(side.partition[mode], shown_clusters(side, mode)),
                    side.labels[mode],
                )
            )
            for mode in range(len(side.mode_nouns))
        ]
    modes = side if isinstance(side, tuple) else (side,)
    if len(modes) > 2 or not all(isinstance(m, pd.Series | Mapping) and len(m) for m in modes):
        raise InputError("Compare fits, or partitions as Series or mappings from label to cluster.")
    return [by_label(mode).astype("category") for mode in modes]


def _unsettled(side: Any, mode: int) -> list[str]:
    return list(map(str, side.labels[mode][side.unsettled[mode]])) if isinstance(side, Fit) else []


def joined(names: list[Any]) -> str:
    return " and ".join(filter(None, [", ".join(map(str, names[:-1])), str(names[-1])]))


def _agreement(
    a: pd.Series, b: pd.Series, groups: list[tuple[str, ...]], unsettled: list[list[str]]
) -> Agreement | None:
    renamed = renamings(a.index, b.index, groups)
    a = a.rename(index=renamed)
    units = pd.concat({"first": a, "second": b}, axis=1, sort=False).rename_axis("unit")
    before, after = (units[side].cat.codes.to_numpy(np.intp) for side in SIDES)
    both = (before >= 0) & (after >= 0)
    if not both.any():
        return None
    names = [side.cat.categories for side in (a, b)]
    flows = np.zeros((len(names[0]), len(names[1])), int)
    np.add.at(flows, (before[both], after[both]), 1)
    main, founds = _continuations(flows)
    # A part is either one side of a split or a group that moved, and never both.
    stays = main | (founds & (3 * flows >= flows.sum(1, keepdims=True)))
    units["change"] = np.select(
        [before < 0, after < 0, stays[before, after]], ["entered", "left", "stayed"], "moved"
    )
    doubtful = [*(renamed.get(label, label) for label in unsettled[0]), *unsettled[1]]
    units["unsettled"] = units.index.isin(doubtful)
    return Agreement(
        ari=adjusted_rand(before[both], after[both]),
        units=units,
        matches=_matches(a, b, flows, matched_clusters(before[both], after[both])),
        flows=pd.DataFrame(flows, names[0].rename("first"), names[1].rename("second")),
        renamed=renamed,
        merges=_several(main.T, names[1], names[0]),
        splits=_several(stays, names[0], names[1]),
    )


def merges_and_splits(
    flows: np.ndarray, first: pd.Index, second: pd.Index
) -> tuple[dict[Any, list[Any]], dict[Any, list[Any]]]:
    """Merges as `Agreement` has them, and splits that count every breakaway and scattering.

    It is for blocs that keep their identity, where a split is made of moves.
    """
    stays, founds = _continuations(flows)
    scattered = (flows > 0) & ~stays.any(1, keepdims=True)
    return _several(stays.T, second, first), _several(stays | founds | scattered, first, second)


def _continuations(flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the part of each first cluster that lies in each second one: if it stays, and founds it.

    A part founds a second cluster if it is most of it. It stays if it is most of its first cluster,
    wherever it goes, or else if it founds a cluster and no other part is larger.
    """
    founds = 2 * flows > flows.sum(0)
    largest = flows == flows.max(1, keepdims=True)
    return (2 * flows > flows.sum(1, keepdims=True)) | (largest & founds), founds


def _several(links: np.ndarray, own: pd.Index, others: pd.Index) -> dict[Any, list[Any]]:
    """The clusters that are linked to more than one of the other side's."""
    rows = zip(own.tolist(), links, strict=True)
    return {name: others[linked].tolist() for name, linked in rows if linked.sum() > 1}


def _matches(a: pd.Series, b: pd.Series, flows: np.ndarray, partner: np.ndarray) -> pd.DataFrame:
    partner = np.pad(partner, (0, len(flows) - len(partner)), constant_values=-1)
    unmatched = sorted(set(range(flows.shape[1])) - set(partner))
    first = np.r_[np.arange(len(flows)), [-1] * len(unmatched)].astype(int)
    second = np.r_[partner, unmatched].astype(int)
    # An index of -1 reads the 0 that is appended to each table.
    kept = np.pad(flows, (0, 1))[first, second]
    either = np.r_[flows.sum(1), 0][first] + np.r_[flows.sum(0), 0][second] - kept
    return pd.DataFrame(
        {
            "first": pd.Categorical.from_codes(first, a.cat.categories),
            "second": pd.Categorical.from_codes(second, b.cat.categories),
            "first_size": np.r_[a.value_counts(sort=False), 0][first],
            "second_size": np.r_[b.value_counts(sort=False), 0][second],
            "in_both": kept,
            "jaccard": kept / np.maximum(either, 1),
        }
    )

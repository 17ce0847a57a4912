"""How sure is a partition? How often units and clusters come back when the data are resampled."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.fits import (
    Show,
    jobs_for,
    problem_of,
    shown_clusters,
    side_by_side,
    with_data,
)
from blockfit.analysis.inference.resampling import (
    NO_GROUPS,
    STABLE_JACCARD,
    Resampler,
    best_jaccard,
    group_numbers,
    resamples_for,
)
from blockfit.analysis.results import counted, listed, records
from blockfit.core import finding
from blockfit.core.checks import drawn, whole, within_limit
from blockfit.core.fit import Fit
from blockfit.core.matching import matched_clusters
from blockfit.core.nouns import Nouns
from blockfit.core.result import Part, Result, grid
from blockfit.core.table import Table, table_of
from blockfit.core.wording import percent, rounded_down
from blockfit.errors import InputError

RESAMPLES, MOST_RESAMPLES = 200, 100_000
FIRM = 0.8  # units that stay less often than this are counted and named
UNITS_SHOWN = 10
MEANING = (
    "Stability is the share of resamples in which a unit keeps its cluster. It is not the chance "
    "that the cluster is right, and even an arbitrary cut through a continuum can be stable."
)
_JACCARD = (
    "The Jaccard index runs from 0 to 1, and is 1 if every resample finds just the same members."
)


@dataclass(frozen=True, repr=False, eq=False)
class Confidence(Result):
    """How often units and clusters come back in resampled data, as `confidence` gives it.

    Attributes
    ----------
    fit : Fit
        The fit that was resampled.
    draws : list of array
        For each mode, resamples by units: the clusters of each refit, as it numbered them.
    schemes : list of str
        For each mode, how the data were resampled, in words.
    seed : int
        The seed that repeats the result.
    interrupted : bool
        Ctrl-C cut the work short, and the figures are those of the finished resamples.
    """

    fit: Fit
    draws: list[np.ndarray]
    schemes: list[str]
    seed: int
    interrupted: bool = False

    @property
    def resamples(self) -> int:
        """The number of finished resamples."""
        return len(self.draws[0])

    @property
    def rows(self) -> pd.Series:
        """Each row's stability: the share of resamples in which it keeps its cluster."""
        return self.stability(0)

    @property
    def columns(self) -> pd.Series:
        """Each column's stability: the share of resamples in which it keeps its cluster."""
        return self.stability(1)

    def stability(self, mode: int) -> pd.Series:
        """Give the share of resamples in which each unit keeps its cluster.

        Parameters
        ----------
        mode : {0, 1}
            0 for the rows, 1 for the columns.

        Returns
        -------
        Series
            The shares, by label.
        """
        cluster = self.fit.partition[mode]
        kept = self._shares[-mode][np.arange(len(cluster)), cluster]
        return pd.Series(kept, self.fit.labels[mode].copy(), name="stability")

    def shares(self, mode: int = 0) -> pd.DataFrame:
        """Give the share of resamples that put each unit in each cluster.

        Parameters
        ----------
        mode : {0, 1}, default 0
            0 for the rows, 1 for the columns.

        Returns
        -------
        DataFrame
            Units by clusters, and `none` for a refit's cluster that answers to none of them.
        """
        names = [*shown_clusters(self.fit, mode).tolist(), "none"]
        return pd.DataFrame(self._shares[-mode], self.fit.labels[mode].copy(), names, copy=True)

    def co_membership(self, mode: int = 0) -> pd.DataFrame:
        """Give the share of resamples that put each pair of units in one cluster.

        Parameters
        ----------
        mode : {0, 1}, default 0
            0 for the rows, 1 for the columns.

        Returns
        -------
        DataFrame
            Units by units.
        """
        labels = self.fit.labels[mode]
        within_limit(len(labels), "Co-membership")
        return pd.DataFrame(together(self.draws[-mode]), labels.copy(), labels.copy())

    def units(self, mode: int = 0) -> pd.DataFrame:
        """Say how firm each unit is, and where else it goes.

        Parameters
        ----------
        mode : {0, 1}, default 0
            0 for the rows, 1 for the columns.

        Returns
        -------
        DataFrame
            `cluster` and `stability`; `next`, where it goes most often otherwise, and `next_share`.
        """
        cluster, names = self.fit.partition[mode], shown_clusters(self.fit, mode)
        others = self._shares[-mode][:, :-1].copy()
        others[np.arange(len(cluster)), cluster] = 0
        table = pd.DataFrame({"cluster": names[cluster], "stability": self.stability(mode)})
        table["next"] = pd.Series(pd.array(names[others.argmax(1)]), table.index)
        table["next"] = table["next"].where(others.any(1))
        return table.assign(next_share=others.max(1)).rename_axis(self.fit.mode_nouns[-mode])

    def clusters(self, mode: int = 0) -> pd.DataFrame:
        """Say how firm each cluster is.

        Parameters
        ----------
        mode : {0, 1}, default 0
            0 for the rows, 1 for the columns.

        Returns
        -------
        DataFrame
            `size`; `jaccard`, the mean of its Jaccard index with the most similar cluster of each
            refit; `stable`, whether that is 0.75 or more; and `stability`, the mean of its
            members'.
        """
        cluster, jaccard = self.fit.partition[mode], self._jaccard[-mode]
        table = {
            "size": (sizes := np.bincount(cluster)),
            "jaccard": jaccard,
            "stable": jaccard >= STABLE_JACCARD,
            "stability": np.bincount(cluster, self.stability(mode)) / sizes,
        }
        return pd.DataFrame(table, pd.Index(shown_clusters(self.fit, mode), name="cluster"))

    def table(self) -> pd.DataFrame:
        """Give a row for each unit of each mode: `units`, and then its share in each cluster."""
        parts = []
        for mode, noun in enumerate(self.fit.mode_nouns):
            names = [*range(1, self._shares[mode].shape[1]), "none"]
            shares = self.shares(mode).set_axis([f"share_{name}" for name in names], axis=1)
            part = self.units(mode).join(shares).rename_axis("label").reset_index()
            if not self.fit.one_mode:
                part.insert(1, "mode", noun)
            parts.append(part)
        table = pd.concat(parts, ignore_index=True)
        return table[[*table.columns.drop("share_none"), "share_none"]]

    def sentence(self, mode: int = 0) -> str:
        """Put the finding into words.

        Parameters
        ----------
        mode : {0, 1}, default 0
            0 for the rows, 1 for the columns.

        Returns
        -------
        str
            How many units are loose, and which clusters are not stable.
        """
        noun, stability = self.fit.nouns.units[mode], self.stability(mode)
        clusters, loose = self.clusters(mode), int((stability < FIRM).sum())
        text = (
            f"In {counted(self.resamples, 'resample')}, {loose:,} of "
            f"{noun.counted(len(stability))} kept their {self.fit.nouns.cluster(mode).one} less "
            f"than {FIRM:.0%} of the time."
        )
        kind = finding.cluster_noun(self.fit, mode)
        if not len(weak := clusters.index[~clusters["stable"]]):
            return (
                f"{text} Every {kind.one} is stable, with a mean Jaccard index of {STABLE_JACCARD} "
                "or more."
            )
        subject = f"{kind.one} {weak[0]} is"
        subject = subject if len(weak) == 1 else f"{kind.many} {listed(weak, 12)} are"
        return (
            f"{text} {subject[0].upper()}{subject[1:]} not stable, with a mean Jaccard index "
            f"below {STABLE_JACCARD}."
        )

    def tables(self) -> dict[str, Table]:
        """Give tables of each mode's units, the least stable first, and of its clusters."""
        tables = {}
        for mode, prefix in enumerate(("", "column-")):
            units, kind = self.fit.nouns.units[mode], finding.cluster_noun(self.fit, mode)
            unit, cluster = finding.headings(self.fit, mode)
            data = self.units(mode).rename_axis("label").reset_index()
            tables[f"{prefix}units"] = table_of(
                f"How firmly each {units.one} belongs to its {kind.one}",
                f"Stability is the share of {counted(self.resamples, 'resample')} in which it "
                f"keeps its {kind.one}. {self._drawing(mode)}",
                data.sort_values("stability", kind="stable", ignore_index=True),
                {"label": unit, "cluster": cluster, "stability": ("Stability", percent)}
                | {"next": "Next most often in", "next_share": ("Share there", percent)},
            )
            tables[f"{prefix}clusters"] = table_of(
                f"The stability of the {kind.many}",
                f"{_JACCARD} From {STABLE_JACCARD} up it counts as stable. {self._drawing(mode)}",
                self.clusters(mode).reset_index(),
                {"cluster": cluster, "size": units.many.capitalize()}
                | {
                    "jaccard": ("Jaccard index", lambda x: f"{rounded_down(x):.2f}"),
                    "stable": "Stable",
                }
                | {"stability": ("Members' mean stability", percent)},
            )
        return tables

    def _drawing(self, mode: int) -> str:
        return f"Each resample {scheme(self, self.fit.nouns, mode)}."

    def parts(self) -> Iterable[Part]:
        tables = self.tables()
        for mode, prefix in enumerate(("", "column-")[: len(self.draws)]):
            yield grid(tables[f"{prefix}clusters"], f"{self.sentence(mode)} {self._drawing(mode)}")
            if loose := int((self.stability(mode) < FIRM).sum()):
                caption = f"The least stable {self.fit.nouns.units[mode].many}:"
                least = grid(tables[f"{prefix}units"], caption)
                yield least._replace(rows=least.rows[: min(loose, UNITS_SHOWN)])
        if self.interrupted:
            yield "Interrupted: these figures come from the resamples so far."
        yield f"{MEANING} {_JACCARD} The random seed was {self.seed}."

    def fields(self) -> dict[str, Any]:
        saved = {name: getattr(self, name) for name in ("resamples", "seed", "interrupted")}
        for mode, noun in enumerate(("row", "column")):
            units = self.units(mode).rename_axis("label")
            saved[f"{noun}s"] = dict(zip(map(str, units.index), units["stability"], strict=True))
            saved[f"{noun}_clusters"] = records(self.clusters(mode))
            saved[f"{noun}_shares"] = self._shares[-mode].tolist()
            saved[f"{noun}_resampling"] = self.schemes[-mode]
        return saved

    @cached_property
    def _shares(self) -> list[np.ndarray]:
        return list(map(_shares, self.fit.partition, self.draws))

    @cached_property
    def _jaccard(self) -> list[np.ndarray]:
        pairs = zip(self.fit.partition, self.draws, strict=False)
        return [np.mean([best_jaccard(ours, each) for each in draws], 0) for ours, draws in pairs]


def confidence(
    fit: Fit,
    data: Any = None,
    *,
    resamples: int | None = None,
    groups: Any = None,
    row_groups: Any = None,
    seed: int | None = None,
    jobs: int | None = None,
    show: Show = None,
) -> Confidence:
    """Measure how often each unit keeps its cluster when the data are resampled.

    The model is refitted to resampled columns for the stability of the rows, and the other way
    round. Ctrl-C returns the figures of the finished resamples, with `interrupted` set.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    resamples : int, optional
        200 by default. Data of over two million cells get fewer, and at least 20.
    groups : str, Series or dict, optional
        Columns that are drawn together, such as a resolution that recurs each year: the name of an
        attribute, or each column's group by label. A column without one is drawn alone.
    row_groups : str, Series or dict, optional
        The same for the rows, which are drawn for the stability of the columns.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    show : callable, optional
        Called with a line of text as the work goes on.

    Returns
    -------
    Confidence
        Stability is not the chance that a cluster is right: even an arbitrary cut through a
        continuum can be stable.

    Raises
    ------
    InputError
        If the data cannot be found, or groups are given for one-mode data.

    See Also
    --------
    cross_validate : Test blocs against a continuum.
    blockfit.plots.plot_co_membership : Draw the result.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 3)), seed=1)
    >>> stability = blockfit.analysis.confidence(fit, resamples=50, seed=1).rows
    >>> print(stability["Scalia"] > 0.9)
    True
    """
    seed, problem = drawn(seed), problem_of(fit := with_data(fit, data))
    count = resamples_for(problem.network, RESAMPLES) if resamples is None else resamples
    count, jobs = whole(count, "resamples", 1, MOST_RESAMPLES), jobs_for(problem.network, jobs)
    if resamples is None and count < RESAMPLES:
        logging.getLogger("blockfit").info(
            f"These data are large, so they get {count} resamples in place of {RESAMPLES}. Give a "
            "number of resamples to have more."
        )
    if fit.one_mode and not (groups is None and row_groups is None):
        raise InputError(NO_GROUPS)
    resamplers, schemes = [], []
    for mode, given in enumerate((groups, row_groups)[: len(problem.modes)]):
        numbers = group_numbers(problem.network, 1 - mode, given)
        resamplers.append(Resampler(problem, mode, seed, numbers))
        schemes.append(_plain_scheme(fit, mode, given, numbers, resamplers[-1].halves))

    def refitted(number: int, **options: Any) -> list[np.ndarray]:
        return [resampler(number, **options) for resampler in resamplers]

    finished, interrupted = [], False
    try:
        for clusters in side_by_side(refitted, count, jobs):
            finished.append(clusters)
            if show:
                show(f"resample {len(finished)} of {count}")
    except KeyboardInterrupt:
        if not finished:
            raise
        interrupted = True
    draws = [np.array(each) for each in zip(*finished, strict=True)]
    return Confidence(fit, draws, schemes, seed, interrupted)


def scheme(confidence: Confidence, nouns: Nouns, mode: int) -> str:
    """Completes "Each resample ..." in these nouns. `schemes` is saved, and so has plain ones."""
    count, plain = len(confidence.fit.labels[1 - mode]), ("column", "row")[mode]
    own = nouns.units[1 - mode].counted(count)
    return confidence.schemes[-mode].replace(counted(count, plain), own, 1)


def together(draws: np.ndarray) -> np.ndarray:
    """(units, units): the share of these partitions in which two units have one cluster."""
    counts = np.zeros((draws.shape[1],) * 2)
    for cluster in range(draws.max() + 1):
        inside = (draws == cluster).astype(np.float32)
        counts += inside.T @ inside
    return counts / len(draws)


def _shares(cluster: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(units, clusters + 1). The last is for a refit's clusters that are left without a partner."""
    k, units = cluster.max() + 1, np.arange(len(cluster))
    counts = np.zeros((len(cluster), k + 1))
    for refit in draws:
        partner = matched_clusters(cluster, refit)
        ours = np.full(k, k)
        ours[partner[partner >= 0]] = np.flatnonzero(partner >= 0)
        counts[units, ours[refit]] += 1
    return counts / len(draws)


def _plain_scheme(fit: Fit, mode: int, given: Any, sets: np.ndarray | None, halved: bool) -> str:
    """It says "sets" for what is drawn together, since a cluster of votes is called a group."""
    if fit.one_mode:
        return "hides the ties of a random half of the pairs"
    what = f"the {counted(len(fit.labels[1 - mode]), fit.mode_nouns[1 - mode])}"
    text = f"draws from {what} with replacement"
    if halved:
        text = f"hides a random half of {what}, so that their constraints can be kept"
    if sets is None:
        return text
    alike = f"with the same {given}" if isinstance(given, str) else "in the same given set"
    return f"{text}, keeping together those {alike} ({sets.max() + 1:,} sets)"

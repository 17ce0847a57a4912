"""Is a fit any good? Its blocks, its units, and two standards of chance."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.agreement import adjusted_rand_of
from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.analysis.diagnostics.units import Rivals, inconsistencies, seek_rivals, unit_tables
from blockfit.analysis.fits import Show, shown_clusters, with_data
from blockfit.analysis.inference.permutation import PermutationTest, permutation_test
from blockfit.analysis.inference.shuffling import FEWEST_SHUFFLES, TooLargeToShuffle
from blockfit.analysis.results import listed, records
from blockfit.core import finding, screen, summary
from blockfit.core.checks import drawn, whole
from blockfit.core.criterion import evaluate
from blockfit.core.fit import Fit
from blockfit.core.nouns import Noun
from blockfit.core.partition import Partition
from blockfit.core.result import Part, Result, grid
from blockfit.core.table import Table, table_of
from blockfit.core.typical import typical_first
from blockfit.core.wording import percent
from blockfit.errors import InputError

UNITS_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Judgement(Result):
    """A fit's blocks and units, and how it stands against chance, as `judge` gives them.

    Attributes
    ----------
    fit : Fit
        With the equally good partitions that judging met added to its own.
    chance : DataFrame
        The mean criterion, reduction of error (PRE) and adjusted Rand index (ARI) of random
        partitions with even and with fitted sizes.
    blocks : DataFrame
        Each block's type, size, cost and density, beside the overall density of that sign.
    rows, columns : DataFrame
        A row for each unit; the same table twice for one-mode data. `inconsistencies`, `rate` and
        `cost` are its cells that break the pattern: as a count, a share of its cells at stake, and
        their part of the criterion. They are absent where they have no meaning. `next_best` is
        where it would go, and `margin` the rise in the criterion if it alone went. It is
        `unsettled` if it is tied, or an equally good partition puts it elsewhere. `moves_in_ties`
        and `moves_in_near` are the shares of tied and of near-tied partitions that move it. These
        describe the criterion on these very data; `confidence` says how sure a unit is.
    rivals : Rivals
        The `tied` and `near` partitions that were met, and the `least` criterion.
    test : PermutationTest or None
        See `permutation_test`. None if no shuffles were asked for, or more than these data allow.
    left_out : str or None
        In that last case, why, and how to have the test.
    inconsistent : int or None
        The cells that break the pattern; None where that has no meaning.
    at_stake : int
        The cells that could: the ties of signed data, or else all observed cells.
    seed : int
        The seed that repeats the result.
    interrupted : bool
        Whether Ctrl-C cut the permutation test or the search for rivals short.
    """

    fit: Fit
    chance: pd.DataFrame
    blocks: pd.DataFrame
    rows: pd.DataFrame
    columns: pd.DataFrame
    rivals: Rivals
    test: PermutationTest | None
    inconsistent: int | None
    at_stake: int
    seed: int
    interrupted: bool = False
    left_out: str | None = None

    @property
    def verdict(self) -> str:
        """Whether the data are more than noise, in words."""
        if self.left_out:
            first = "The permutation test was left out, so there is no verdict on noise."
            return f"{first} {self.left_out}"
        if self.test is None:
            why = "finished" if self.interrupted else "run"
            return f"No permutation test was {why}, so there is no verdict on noise."
        return self.test.verdict

    @property
    def stability(self) -> str:
        """Which units move among equally good and nearly as good partitions, in words."""
        others, sentences = self.rivals, [summary.optima_sentence(self.fit)]
        if others.least < self.fit.criterion * (1 - 1e-11):
            sentences.insert(0, f"A better partition exists, with criterion {others.least:.10g}.")
        if any(flags.any() for flags in self.fit.unsettled):
            unsettled = self._movers("unsettled")
            sentences.append(f"Unsettled, since they fit just as well elsewhere: {unsettled}.")
        near = f"within {others.within * 100:g}% of the criterion"
        if others.near:
            sentences.append(f"Partitions that come {near} move {self._movers('moves_in_near')}.")
        else:
            sentences.append(f"The search met nothing else {near}.")
        if self.interrupted:
            sentences.append("The checks were interrupted, so they may have missed some.")
        sentences.append(
            "This holds for these very data. A unit that stays put here may still move when the "
            "data are resampled, which the confidence command measures."
        )
        return " ".join(sentences)

    def breaks(self) -> pd.DataFrame:
        """List the cells that break the pattern, as `inconsistencies` does."""
        return inconsistencies(self.fit)

    def tables(self) -> dict[str, Table]:
        """Give tables of the units (the worst fitting first), the blocks, and random partitions."""
        fit, words = self.fit, screen.type_words(self.fit)
        kinds = [finding.cluster_noun(fit, mode) for mode in (0, 1)]
        ends = ["From", "To"] if fit.one_mode else [kind.one.capitalize() for kind in kinds]
        blocks = table_of(
            "The blocks",
            image_caption(fit),
            self.blocks,
            {"row_cluster": ends[0], "column_cluster": ends[1]}
            | {"type": ("Type", lambda name: words.get(name, name))}
            | {"cells": fit.nouns.cell.many.capitalize(), "cost": "Cost"}
            | ({"mean": "Mean"} if "mean" in self.blocks else {"density": ("Density", ".2f")}),
        )
        chance = table_of(
            "The fit against random partitions",
            "The reduction of error (PRE) is the share by which the fit lowers their mean "
            "criterion; a fit to noise also does well here. The adjusted Rand index (ARI) is 1 for "
            "the fit's own partition and about 0 for an unrelated one.",
            self.chance.reset_index(),
            {"random": "Random, with", "criterion": "Mean criterion"}
            | {"pre": ("Reduction of error", percent), "ari": ("ARI", ".2f")}
            | {"ari_rows": (f"ARI of {kinds[0].many}", ".2f")}
            | {"ari_columns": (f"ARI of {kinds[1].many}", ".2f")},
        )
        units = self._unit_table(0), self._unit_table(1)
        return {"units": units[0], "column-units": units[1], "blocks": blocks, "chance": chance}

    def _unit_table(self, mode: int) -> Table:
        table, nouns = (self.rows, self.columns)[mode], self.fit.nouns
        by = next(name for name in ("rate", "cost", "margin") if name in table)
        worst = table.sort_values(by, ascending=by == "margin", kind="stable")
        unit, cluster = finding.headings(self.fit, mode)
        counts = f"{nouns.cell.many.capitalize()} out of line"
        # The shares of rivals that move a unit are left out: 0 would be read as certainty.
        return table_of(
            f"The {nouns.units[mode].many}, from those that fit least well",
            f"The margin is how much the criterion would rise if it alone went to its next best "
            f"{nouns.cluster(mode).one}. An unsettled one fits just as well elsewhere.",
            worst.rename_axis("label").reset_index(),
            {"label": unit, "cluster": cluster, "inconsistencies": counts}
            | ({"rate": ("Share", percent)} if by == "rate" else {"cost": "Cost"})
            | {"next_best": "Next best", "margin": "Margin", "unsettled": "Unsettled"},
        )

    def parts(self) -> Iterable[Part]:
        fit, tables = self.fit, self.tables()
        sentences = finding.agreement(fit), finding.criterion(fit), finding.proof(fit, advice=False)
        yield " ".join(filter(None, sentences))
        yield self.verdict
        yield grid(tables["chance"])
        pattern = screen.pattern(fit, typical_first(fit, len(fit.mode_nouns) - 1))
        yield pattern._replace(caption=f"{pattern.caption} {_overall(fit)}")
        for name in ("units", "column-units")[: len(fit.mode_nouns)]:
            worst = grid(tables[name], None if name == "units" else f"{tables[name].title}.")
            yield worst._replace(rows=worst.rows[:UNITS_SHOWN])
        yield f"{self.stability} The random seed was {self.seed}."

    def fields(self) -> dict[str, Any]:
        return {
            "criterion": self.fit.criterion,
            "inconsistent": self.inconsistent,
            "at_stake": self.at_stake,
            "verdict": self.verdict,
            "permutation_test": self.test and self.test.fields(),
            "tied_partitions": self.fit.n_optima - 1,
            "optima_complete": self.fit.optima_complete,
            "near_partitions": len(self.rivals.near),
            "least_criterion": self.rivals.least,
            "seed": self.seed,
            "interrupted": self.interrupted,
        } | {name: records(getattr(self, name)) for name in ("chance", "blocks", "rows", "columns")}

    def _movers(self, column: str) -> str:
        """The units that have a share in that column, the greatest first."""
        movers = []
        for noun, table in self._units():
            shares = table[column][table[column] > 0].sort_values(ascending=False, kind="stable")
            if len(shares):
                movers.append(f"{noun.counted(len(shares))} ({listed(shares.index, 8)})")
        return " and ".join(movers) or "no unit"

    def _units(self) -> Iterable[tuple[Noun, pd.DataFrame]]:
        nouns = self.fit.nouns.units[: len(self.fit.mode_nouns)]
        return zip(nouns, (self.rows, self.columns), strict=False)


def judge(
    fit: Fit,
    data: Any = None,
    *,
    shuffles: int = 99,
    samples: int = 200,
    runs: int = 60,
    within: float = 0.01,
    seed: int | None = None,
    jobs: int | None = None,
    show: Show = None,
) -> Judgement:
    """Test a fit against noise, and find the units that fit it badly.

    A permutation test that the data are too large for is left out, and the verdict says so. Ctrl-C
    returns the checks that are finished, with `interrupted` set.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    shuffles : int, default 99
        For the permutation test: at least 19, or 0 to leave it out.
    samples : int, default 200
        The random partitions of each kind that the fit is compared with.
    runs : int, default 60
        Short runs of the search, to meet partitions that are about as good.
    within : float, default 0.01
        The share of the criterion by which such a partition may be worse.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    show : callable, optional
        Called with a line of text as the work goes on.

    Returns
    -------
    Judgement
        The verdict, and tables of the blocks and the units.

    Raises
    ------
    InputError
        If the data cannot be found, or an option is out of range.

    See Also
    --------
    confidence : Measure how firm each unit's cluster is.
    cross_validate : Test blocs against a continuum.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 3)), seed=1)
    >>> blockfit.analysis.judge(fit, shuffles=19, seed=1).test.p_value
    0.05
    """
    seed, samples, runs = drawn(seed), whole(samples, "samples", 1), whole(runs, "runs", 0)
    if shuffles:
        whole(shuffles, "shuffles (0 for no test)", FEWEST_SHUFFLES)
    if not 0 <= within <= 1:
        raise InputError(f"within is a share of the criterion from 0 to 1, not {within:g}.")
    charges = CellCosts(fit := with_data(fit, data))
    random, rivals = np.random.default_rng(seed), Rivals(within, fit.criterion)
    chance = _against_chance(charges, samples, random)
    test, interrupted, left_out = None, False, None
    try:
        try:
            if shuffles:
                test = permutation_test(fit, shuffles=shuffles, seed=seed, jobs=jobs, show=show)
        except TooLargeToShuffle as reason:
            left_out = str(reason)
        seek_rivals(fit, rivals, runs, random, jobs, show)
    except KeyboardInterrupt:
        interrupted = True
    fit = fit if fit.optima_complete else fit.with_optima(rivals.tied)
    tables, totals = unit_tables(fit, charges, rivals.near), charges.by_block
    return Judgement(
        fit=fit,
        chance=chance,
        blocks=_blocks(charges),
        rows=tables[0],
        columns=tables[-1],
        rivals=rivals,
        test=test,
        inconsistent=int(totals.inconsistent.sum()) if charges.countable else None,
        at_stake=int(totals.at_stake.sum()),
        seed=seed,
        interrupted=interrupted,
        left_out=left_out,
    )


def cell_noun(fit: Fit) -> str:
    """What to call a cell that is at stake."""
    if fit.approach != "signed" or fit.network is None:
        return "cell"
    signs = max(fit.network.highest, -fit.network.lowest) == 1
    return "vote" if signs and not fit.one_mode else "tie"


def overall_figures(fit: Fit) -> dict[str, float]:
    """The whole array's `positive`, `negative` and `any` density, and its `mean`."""
    return _figures_of(CellCosts(fit))


def _figures_of(charges: CellCosts) -> dict[str, float]:
    fit = charges.fit

    def measure(values: np.ndarray, _: np.ndarray) -> list[np.ndarray]:
        return [~np.isnan(values), values > 0, values < 0, abs(values) > 0, np.nan_to_num(values)]

    sums = charges.sums(fit.partition.rows, fit.partition.columns, measure).sum((1, 2))
    if charges.relation.diagonal == "separate":  # as in the blocks' figures, loops are left out
        sums -= np.sum(measure(charges.network.values.diagonal(), sums), 1)
    names = ("positive", "negative", "any", "mean")
    return dict(zip(names, (sums[1:] / (sums[0] or np.nan)).tolist(), strict=True))


def image_caption(fit: Fit) -> str:
    overall = overall_figures(fit)
    if fit.approach == "signed":
        return (
            "Figures are the share of a block's cells that have its sign. "
            f"In the whole array {overall['positive']:.2g} are positive and "
            f"{overall['negative']:.2g} negative."
        )
    if fit.approach == "binary":
        return f"Figures are each block's density. That of the whole array is {overall['any']:.2g}."
    return f"Figures are each block's mean. That of the whole array is {overall['mean']:.3g}."


def _overall(fit: Fit) -> str:
    """What the figures of the blocks should be compared with."""
    overall, words = overall_figures(fit), screen.type_words(fit)
    if fit.approach == "signed":
        positive = percent(overall["positive"])
        negative = percent(overall["negative"])
        return f"Over all the data, {positive} are {words['P']} and {negative} {words['N']}."
    figure = percent(overall["any"]) if fit.approach == "binary" else f"{overall['mean']:.3g}"
    return f"Over all the data it is {figure}."


def _blocks(charges: CellCosts) -> pd.DataFrame:
    fit, overall = charges.fit, _figures_of(charges)
    down, across = np.indices(charges.problem.k).reshape(2, -1)
    types, figures = np.ravel(fit.types), fit.description.blocks
    table = {
        "row_cluster": shown_clusters(fit, 0)[down],
        "column_cluster": shown_clusters(fit, 1)[across],
        "type": types,
        "cells": charges.by_block.observed.ravel().astype(int),
        "cost": figures["block_costs"].ravel(),
        "density": figures["densities"].ravel(),
        "overall_density": [
            overall[{"P": "positive", "N": "negative"}.get(name, "any")] for name in types
        ],
    }
    if fit.approach not in ("signed", "binary"):
        table |= {"mean": figures["means"].ravel(), "overall_mean": overall["mean"]}
    return pd.DataFrame(table)


def _against_chance(charges: CellCosts, samples: int, random: np.random.Generator) -> pd.DataFrame:
    fit, problem = charges.fit, charges.problem
    fitted = fit.partition[: len(problem.modes)]
    even = [np.arange(len(cluster)) % (cluster.max() + 1) for cluster in fitted]
    aris = ["ari"] if fit.one_mode else ["ari_rows", "ari_columns"]
    table = {}
    for kind, patterns in (("even sizes", even), ("fitted sizes", fitted)):
        draws = []
        for _ in range(samples):
            clusters = [random.permutation(pattern) for pattern in patterns]
            criterion = evaluate(problem, Partition(*clusters)).criterion
            draws.append([float(criterion), *map(adjusted_rand_of, fitted, clusters)])
        mean, *agreement = np.mean(draws, 0)
        table[kind] = [mean, 1 - fit.criterion / mean if mean else np.nan, *agreement]
    names = ["criterion", "pre", *aris]
    return pd.DataFrame.from_dict(table, "index", columns=names).rename_axis("random")

"""Cross-validation of a blockmodel, beside the majority and ideal points."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.fits import Show
from blockfit.analysis.inference.continuum import ContinuumTest, contrasts
from blockfit.analysis.inference.held_out import FOLDS, Folds, scores
from blockfit.analysis.results import records
from blockfit.analysis.views.ideal_points.estimation import check_size, estimate
from blockfit.core.blockmodel import Blockmodel, k_text
from blockfit.core.checks import drawn, threads
from blockfit.core.nouns import Nouns, nouns_of
from blockfit.core.prediction import Outcomes, shares
from blockfit.core.problem import Problem
from blockfit.core.result import Part, Result, grid
from blockfit.core.table import Column, Table, table_of
from blockfit.core.threads import WorkerPool
from blockfit.data import as_network
from blockfit.errors import InputError

BLOCKS, MAJORITY = "blockmodel", "majority"
IDEAL_POINTS = ("ideal points, 1 dimension", "ideal points, 2 dimensions")
PLAIN_NOUNS = nouns_of({})


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """How well a blockmodel predicts hidden cells, as `cross_validate` gives it.

    Attributes
    ----------
    table : DataFrame
        Each predictor's error, log loss and APRE over the hidden cells.
    test : ContinuumTest
        Of the row clusters against a continuum.
    model : Blockmodel
        The model that was tested.
    cells : int
        How many were predicted, each once.
    folds : int
        The number of parts that were hidden in turn.
    seed : int
        The seed that repeats the result.
    nouns : Nouns
        What the data call their units, cells and clusters.
    """

    table: pd.DataFrame
    test: ContinuumTest
    model: Blockmodel
    cells: int
    folds: int
    seed: int
    nouns: Nouns = PLAIN_NOUNS

    @property
    def verdict(self) -> str:
        """Either "separate blocs" or "no evidence of blocs beyond a continuum"."""
        return self.test.verdict

    @property
    def p_value(self) -> float:
        """The p-value of the test of the row clusters against a continuum."""
        return self.test.p_value

    @property
    def error(self) -> float:
        """The share of hidden cells that the blockmodel predicts wrongly."""
        return float(self.table["error"][BLOCKS])

    @property
    def log_loss(self) -> float:
        """The blockmodel's log loss, which also charges for being sure and wrong."""
        return float(self.table["log_loss"][BLOCKS])

    @property
    def apre(self) -> float:
        """The share of the majority's errors that the blockmodel avoids."""
        return float(self.table["apre"][BLOCKS])

    def tables(self) -> dict[str, Table]:
        cell = self.nouns.cell
        note = (
            f"Each of {cell.counted(self.cells)} was hidden once and predicted from the rest, with "
            f"k = {k_text(self.model.k)}, {self.folds} folds and seed {self.seed}. The error is "
            "the share predicted wrongly, and the log loss also charges for being sure and wrong. "
            "APRE is the share of the majority's errors that are avoided."
        )
        columns: dict[str, Column] = {"predictor": "Predicted by", "error": ("Error", ".1%")}
        columns |= {"log_loss": ("Log loss", ".3f"), "apre": ("APRE", ".3f")}
        data = self.table.rename_axis("predictor").reset_index()
        title = f"How well hidden {cell.many} are predicted"
        return {"predictors": table_of(title, note, data, columns)}

    def parts(self) -> Iterable[Part]:
        yield grid(table := self.tables()["predictors"], table.note)
        p_value = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        words = {"clusters": self.nouns.cluster(0).many, "cells": self.nouns.cell.many}
        words |= {"rows": self.nouns.row.many}
        reason = re.sub(
            rf"\b({'|'.join(words)})\b", lambda found: words[found[0]], self.test.reason
        )
        yield f"Verdict: {self.verdict} ({p_value}). {reason}"

    def fields(self) -> dict[str, Any]:
        names = ("verdict", "p_value", "error", "log_loss", "cells", "folds", "seed")
        return {name: getattr(self, name) for name in names} | {
            "table": records(self.table),
            "test": asdict(self.test),
            "model": self.model.to_dict(),
        }


def cross_validate(
    data: Any,
    model: Blockmodel,
    *,
    folds: int = FOLDS,
    seed: int | None = None,
    jobs: int | None = None,
    show: Show = None,
) -> Validation:
    """Hide each fold of the cells in turn, and predict it from the rest in four ways.

    They are the blockmodel, the majority, and ideal points in one dimension and in two.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    model : Blockmodel
        It must give k.
    folds : int, default 10
        The number of parts into which the cells are split.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    show : callable, optional
        Called with a line of text as the work goes on.

    Returns
    -------
    Validation
        Its verdict says, at level 0.05, whether the row clusters are more than slices of a
        continuum.

    Raises
    ------
    InputError
        If the model has no k, or the data are too large for ideal points.

    See Also
    --------
    nominate : Estimate ideal points.
    judge : Test a fit against noise.

    Examples
    --------
    >>> import blockfit
    >>> model = blockfit.Blockmodel(k=(2, 3))
    >>> found = blockfit.analysis.cross_validate("example:supreme-court", model, folds=5, seed=1)
    >>> found.cells, found.apre > 0
    (385, True)
    """
    if not isinstance(model, Blockmodel) or model.k is None:
        raise InputError("Validation needs a model with its k, such as Blockmodel(k=(4, 4)).")
    network, seed = as_network(data), drawn(seed)
    try:
        check_size(*network.shape)
    except InputError as error:
        raise InputError(
            f"Validation compares the model with ideal points. {error} Validate a random sample of "
            "the data instead."
        ) from None
    split = Folds(Problem(network, model), folds, seed)
    # The first may have to compile, and only in this thread can that be interrupted.
    results = [_predict(split, 0)]
    with WorkerPool(threads(jobs)) as pool:
        for result in pool.imap(partial(_predict, split), range(1, split.count)):
            results.append(result)
            if show:
                show(f"fold {len(results)} of {split.count}")
    by_fold, sums = zip(*results, strict=True)
    chances = {name: split.joined([each[name] for each in by_fold]) for name in by_fold[0]}
    table = pd.DataFrame(
        [scores(each, split.cells.positive, chances[MAJORITY]) for each in chances.values()],
        pd.Index(list(chances), name="predictor"),
    )
    test = ContinuumTest.of(np.sum(sums, axis=0), split.problem.k[0])
    nouns = nouns_of(network.provenance, split.problem.relation.one_mode)
    return Validation(table, test, model, len(split.fold), split.count, seed, nouns)


def _predict(split: Folds, fold: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each predictor's chances for the hidden cells, and the fold's part of the test."""
    shown, hidden, partition = split.shown(fold), split.hidden(fold), split.partition(fold)
    ideal = _by_ideal_points(shown, split.network.shape)
    chances = {BLOCKS: split.by_blocks(fold, partition), MAJORITY: split.by_majority(fold)}
    for name, table in zip(IDEAL_POINTS, ideal, strict=True):
        chances[name] = table[hidden.rows, hidden.columns]
    return chances, contrasts(ideal[0], partition.rows, shown, hidden)


def _by_ideal_points(shown: Outcomes, shape: tuple[int, int]) -> list[np.ndarray]:
    """Every cell's chance in one dimension and in two.

    All predictors must face the same cells, so every vote with a minority is scaled, however
    lopsided, and every voter on one. The other cells get their column's share.
    """
    votes = np.zeros(shape, np.int8)
    votes[shown.rows, shown.columns] = np.where(shown.positive, 1, -1)
    divided = (votes > 0).any(axis=0) & (votes < 0).any(axis=0)
    active = votes[:, divided].any(axis=1)
    by_column = shares(shown.columns, shown.positive, shape[1])
    tables = [np.tile(by_column, (shape[0], 1)) for _ in IDEAL_POINTS]
    if active.sum() > len(tables):
        scaled = np.ix_(active, divided)
        for table, space in zip(tables, estimate(votes[scaled], len(tables)), strict=True):
            table[scaled] = space.chances()
    return tables

"""The permutation test: are the data more than noise with the same totals?"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.fits import Show, jobs_for, problem_of, refit, side_by_side, with_data
from blockfit.analysis.inference.shuffling import FEWEST_SHUFFLES, shuffler
from blockfit.core.checks import drawn, whole
from blockfit.core.fit import Fit
from blockfit.core.relation import Relation
from blockfit.core.result import Result

LEVEL = 0.05
# Of the search, for the data and every shuffle alike: the second unless the first settles it.
RUNS = (1, 3)
# If a smaller share of the ties leaves its place, the shuffles are copies of the data.
LEAST_MOVED = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Result):
    """observed: the criterion of the data, by the same short search as each of `shuffled`.
    runs: of the search, that each array got.
    moved: the mean share of ties that a shuffle took from their cells.
    """

    observed: float
    shuffled: np.ndarray
    runs: int
    moved: float
    seed: int

    @property
    def p_value(self) -> float:
        as_good = (self.shuffled <= self.observed * (1 + 1e-12)).sum()
        return float(1 + as_good) / (1 + len(self.shuffled))

    @property
    def structured(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def conclusive(self) -> bool:
        return self.structured or self.moved >= LEAST_MOVED

    @property
    def verdict(self) -> str:
        figures = (
            f"{len(self.shuffled)} shuffled arrays with the same row and column totals reach "
            f"{self.shuffled.min():.6g} to {self.shuffled.max():.6g}, and the data reach "
            f"{self.observed:.6g} by the same short search (p = {self.p_value:.2g})."
        )
        if self.structured:
            return (
                f"The data are more than noise: {figures} That does not show separate blocs, "
                "since a smooth continuum passes this test too; `blockfit validate` tests for them."
            )
        if not self.conclusive:
            return (
                "The permutation test can give no verdict: hardly any other array has the same "
                "values in every row and column, as happens with nested ties or continuous weights."
            )
        return f"There is no evidence that the data are more than noise: {figures}"

    def parts(self) -> Iterable[str | pd.DataFrame]:
        yield self.verdict

    def fields(self) -> dict[str, Any]:
        names = ["observed", "p_value", "structured", "conclusive", "verdict"]
        names += ["runs", "moved", "seed"]
        return {name: getattr(self, name) for name in names} | {"shuffled": self.shuffled.tolist()}


def permutation_test(
    fit: Fit,
    data: Any = None,
    *,
    shuffles: int = 99,
    seed: int | None = None,
    jobs: int | None = None,
    show: Show = None,
) -> PermutationTest:
    """Test whether the data are more than noise, by refitting the model to shuffled data.

    This tests the model and k, not one partition.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    shuffles : int, default 99
        The number of shuffled arrays, at least 19. They keep the row and column totals.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    show : callable, optional
        Called with a line of text as the work goes on.

    Returns
    -------
    PermutationTest
        With the `p_value`, the `verdict` in words, and the criteria of the data (`observed`) and of
        the `shuffled` arrays, all by the same short search.
    """
    seed, count = drawn(seed), whole(shuffles, "shuffles", FEWEST_SHUFFLES)
    problem = problem_of(with_data(fit, data))
    relation, network = problem.relation, problem.network
    model = fit.model.replace(approach=relation.approach)
    if relation.approach == "binary":
        network = network.replace(values=network.shaped(np.sign(abs(network.stored))))
        relation = Relation(network, model, *relation.modes)
    shuffled = shuffler(relation, np.random.default_rng(seed), count)

    def fitted(runs: int, number: int, **options: Any) -> tuple[float, float]:
        """The criterion of array `number`, of which 0 is the data, and its share of moved ties."""
        random = np.random.default_rng([seed, number + 1])
        options |= {"method": "search", "restarts": runs, "seed": int(random.integers(2**31))}
        array, moved = shuffled(random) if number else (network, 0.0)
        return refit(array, model, **options).criterion, moved

    jobs = jobs_for(network, jobs)
    for runs in RUNS:
        results = []
        for number, result in enumerate(side_by_side(partial(fitted, runs), count + 1, jobs)):
            if show and number:
                show(f"shuffle {number} of {count}" + ", searched for longer" * (runs > RUNS[0]))
            results.append(result)
        criteria, moved = np.transpose(results)
        if _one_stands_out(criteria):
            break
    return PermutationTest(float(criteria[0]), criteria[1:], runs, float(moved[1:].mean()), seed)


def _one_stands_out(criteria: np.ndarray) -> bool:
    """Whether the best array leads by more than the whole range of the rest.

    This does not ask which array is the data, so stopping on it leaves p exact.
    """
    best, second, *_, worst = np.sort(criteria)
    return bool(second - best > worst - second)

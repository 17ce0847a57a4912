"""How much checking a report or an export does without being asked."""

import logging
import math
from typing import Any

from blockfit.analysis.fits import Show, problem_of
from blockfit.analysis.inference.shuffling import FEWEST_SHUFFLES
from blockfit.analysis.inference.stability import RESAMPLES, Confidence, confidence
from blockfit.core.fit import Fit

# Up to each size: the arguments of `judge`, and the resamples.
_TIERS: tuple[tuple[float, dict[str, Any], int], ...] = (
    (100_000, {}, RESAMPLES),
    (500_000, {"shuffles": FEWEST_SHUFFLES, "samples": 50, "runs": 20}, 50),
    (math.inf, {"shuffles": 0, "samples": 10, "runs": 0}, 0),
)
# Such types, and one-mode data, cost the search about this much more for each cell.
_SLOW_TYPES, _SLOW_ONE_MODE = 100, 10
_SPARSE_UNIT = 10  # cells that a row or column of sparse data counts as


def affordable(fit: Fit) -> tuple[dict[str, Any], int]:
    """(the arguments of `judge`, the resamples)"""
    problem = problem_of(fit)
    network = problem.network
    size = network.stored_count + network.is_sparse * _SPARSE_UNIT * sum(network.shape)
    size *= 1 if problem.additive else _SLOW_TYPES
    size *= _SLOW_ONE_MODE if fit.one_mode else 1
    return next((judging, resamples) for most, judging, resamples in _TIERS if size <= most)


def routine_confidence(fit: Fit, show: Show = None, **options: Any) -> Confidence | None:
    """With the fit's seed, so that its report and its exports agree. None for no resamples."""
    given = {name: value for name, value in options.items() if value is not None}
    options = {"seed": fit.seed or 0, "resamples": affordable(fit)[1]} | given
    if options["resamples"] == 0:
        if "resamples" not in given:
            logging.getLogger("blockfit").info(
                "Leaving out stability, which takes long for these data. Give a number of "
                "resamples to have it."
            )
        return None
    return confidence(fit, show=show, **options)

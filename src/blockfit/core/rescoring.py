"""A saved fit is believed only as far as its data bear it out."""

import math

import numpy as np

from blockfit.core.criterion import evaluate, score_blocks
from blockfit.core.description import block_tables
from blockfit.core.fit_record import FitRecord
from blockfit.core.network import Network
from blockfit.core.problem import Problem
from blockfit.core.wording import number
from blockfit.errors import InputError

# Sums of floats differ by less than this share from one machine or release to another.
_ROUNDING = 1e-9


class AlteredFit(InputError):
    """The data are those that were fitted, but the fit does not describe them."""


def problem_for(fit: FitRecord, network: Network, answers: bool = False) -> Problem:
    """The fit's model, with the k and the approach that it came to."""
    return Problem(network, fit.model.replace(k=fit.k, approach=fit.approach), answers=answers)


def rescore(fit: FitRecord, network: Network) -> None:
    if fault := _fault(fit, problem_for(fit, network, answers=True)):
        raise AlteredFit(
            f"This fit was changed after it was made: {fault}. To get the figures of the "
            "partition as it now stands, give it and its data to `score`."
        )


def _fault(fit: FitRecord, problem: Problem) -> str | None:
    network = problem.network
    for saved, given in zip(fit.labels, (network.row_labels, network.column_labels), strict=True):
        if list(map(str, saved)) != list(map(str, given)):
            return "it does not list the units of its data, in their order"
    # Where the true criterion is 0, rounding leaves a trace that is small beside the weights.
    trace = _ROUNDING**2 * max(network.highest, -network.lowest) ** 2
    for at, partition in enumerate(fit.tied_partitions):
        which = "another of its optima" if at else "its partition"
        k = int(partition.rows.max()) + 1
        sized = problem if k == problem.k[0] else problem.with_k(k)
        if reason := sized.broken_by(partition):
            return f"{which} breaks its model ({reason})"
        cost = float(evaluate(sized, partition).criterion)
        if not math.isclose(cost, fit.criterion, rel_tol=_ROUNDING, abs_tol=trace):
            return (
                f"it states the criterion {number(fit.criterion)}, but {which} costs {number(cost)}"
            )
    score = score_blocks(problem.relation, fit.partition)
    if score.image != fit.image:
        return "its image is not that of its partition"
    for name, table in block_tables(problem.relation, fit.partition, score).items():
        allowed = _ROUNDING * np.nan_to_num(abs(table)).max() + trace
        if not np.allclose(table, fit.description.blocks[name], 0, allowed, equal_nan=True):
            return f"its {name.replace('_', ' ')} are not those of its partition"
    return None

"""The order in which figures and reports show units: by cluster, the most typical first."""

from collections.abc import Iterator

import numpy as np

from blockfit.analysis.fits import with_data
from blockfit.analysis.profiling.centres import Centres
from blockfit.core.fit import Fit
from blockfit.core.rescoring import problem_for


def typical_order(fit: Fit, mode: int) -> np.ndarray:
    """The positions of a mode's units (0 for the rows), in the order of `analysis.profile`.

    Units that are equally typical keep the order of the data.
    """
    fit = with_data(fit)
    assert fit.network is not None
    relation = problem_for(fit, fit.network, answers=True).relation
    parts = [fit] if relation.answers is None else _by_answer(fit, relation.answers.values)
    mode = 0 if fit.one_mode else mode
    squares = sum(Centres(part, mode, relation.undirected).distances() ** 2 for part in parts)
    return np.lexsort((np.sqrt(squares).round(12), fit.partition[mode]))


def _by_answer(fit: Fit, values: list[float]) -> Iterator[Fit]:
    """The fit on whether each cell holds an answer, since the answers' codes are no quantities."""
    network = fit.network
    assert network is not None
    for value in values:
        # For 0 the complement lies as far from its centres, and keeps sparse data sparse.
        holds = network.stored == value if value else network.stored != 0
        cells = network.shaped(np.where(np.isnan(network.stored), np.nan, holds))
        yield fit.replace(network=network.replace(values=cells))

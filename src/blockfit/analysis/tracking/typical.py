"""How typical each unit is of its bloc, measured in each period as it is for a fit."""

import numpy as np

from blockfit.analysis.tracking.moves import Evidence
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.network import Network
from blockfit.core.typical import Means
from blockfit.fitting import score


def distances_of(evidence: Evidence) -> np.ndarray:
    """(periods, units): each unit's distance from its bloc's means, and NaN where it is absent."""
    timeline, distances = evidence.timeline, np.full(evidence.rows.shape, np.nan)
    approach = timeline.periods[0].problem.relation.approach
    for at, (cells, units) in enumerate(zip(timeline.cells, timeline.units, strict=True)):
        # A fit has no empty cluster, and the columns' clusters do not bear on a row's distance.
        blocs, rows = np.unique(evidence.rows[at, units], return_inverse=True)
        model = Blockmodel((len(blocs), 1), approach="squares")
        fit = score(Network(cells, two_mode=True), model, rows + 1, np.ones(cells.shape[1], int))
        distances[at, units] = Means(fit.replace(approach=approach), 0, False).distances()
    return distances.round(9)

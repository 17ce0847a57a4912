"""The criterion of a tracking, from nothing but the data and the clusters."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from blockfit.analysis.tracking.moves import Evidence
from blockfit.analysis.tracking.record import Image, TrackingRecord
from blockfit.analysis.tracking.timeline import Timeline
from blockfit.core.cells import decimal
from blockfit.core.rescoring import AlteredFit
from blockfit.core.wording import number


class Scores(NamedTuple):
    criterion: Fraction
    period_criteria: list[Fraction]
    images: dict[str, Image]


def scores_of(evidence: Evidence, switch_cost: float, exact: bool = False) -> Scores:
    """`exact` reads long decimals as Fractions too, slowly."""
    timeline, criteria, images = evidence.timeline, [], {}
    for at, period in enumerate(timeline.periods):
        rows, columns = evidence.rows[at, timeline.units[at]], evidence.columns[at]
        score = period.score(rows, columns, exact)
        criteria.append(score.criterion)
        filled = np.outer(*map(np.isin, map(np.arange, period.k), (rows, columns)))
        images[timeline.names[at]] = np.where(filled, score.image, np.array(None)).tolist()
    return Scores(sum(criteria) + decimal(switch_cost) * len(evidence.moves), criteria, images)


def rescored(saved: TrackingRecord, timeline: Timeline) -> Evidence:
    """A saved tracking is believed only as far as its data bear it out."""

    def require(holds: bool, fault: str) -> None:
        if not holds:
            raise AlteredFit(f"This tracking was changed after it was made: {fault}.")

    require(
        saved.rows.index.tolist() == timeline.labels.tolist()
        and saved.rows.columns.tolist() == timeline.names
        and np.array_equal(saved.blocs >= 0, timeline.present),
        "it does not list the units of its data in the periods in which they are present",
    )
    columns = [saved.columns[name] for name in timeline.names]
    for clusters, network in zip(columns, timeline.networks, strict=True):
        same = list(map(str, clusters.index)) == list(map(str, network.column_labels))
        require(same, "it does not list the columns of its data, in their order")
    evidence = Evidence(timeline, saved.blocs, [clusters.to_numpy() - 1 for clusters in columns])
    scores = scores_of(evidence, saved.switch_cost)
    stated = [saved.criterion, *saved.period_criteria]
    for said, cost in zip(stated, [scores.criterion, *scores.period_criteria], strict=True):
        require(
            math.isclose(said, cost, rel_tol=1e-9),
            f"it states the criterion {number(said)}, but its clusters cost {number(float(cost))}",
        )
    require(scores.images == saved.images, "its images are not those of its clusters")
    moves = saved.moves.drop(columns="confidence").astype(str).to_numpy().tolist()
    found = evidence.table().astype(str).to_numpy().tolist()
    require(str(moves) == str(found), "its moves, or the votes behind them, are not the true ones")
    return evidence

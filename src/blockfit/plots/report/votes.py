"""Votes and other answers in words, as they were cast."""

import numpy as np

from blockfit.data.cast import AS_CAST
from blockfit.data.coding import Vote
from blockfit.plots.report.phrases import series
from blockfit.plots.report.subject import Subject

# What one voter did, and what several did. Any other vote is "voted" and its name.
_DEEDS = {
    AS_CAST[Vote.ABSTAIN]: ("abstained",) * 2,
    AS_CAST[Vote.ABSENT]: ("was absent", "were absent"),
    AS_CAST[Vote.NOT_MEMBER]: ("was not a member", "were not members"),
    AS_CAST[Vote.UNRECORDED]: ("has no vote recorded", "have no vote recorded"),
    AS_CAST[Vote.PAIRED_YES]: ("was paired or announced for", "were paired or announced for"),
    AS_CAST[Vote.PAIRED_NO]: (
        "was paired or announced against",
        "were paired or announced against",
    ),
    "missing": ("did not vote",) * 2,
    "abstained or absent": ("abstained or was absent", "abstained or were absent"),
    "no, abstained or absent": ("did not vote yes",) * 2,
    "no or abstained or absent": ("did not vote yes",) * 2,
}


def deed(subject: Subject, answer: str, voters: int = 1) -> str:
    """Such as "voted no" or "were absent"."""
    if subject.nouns.cell.one != "vote":
        return "gave no answer" if answer == "missing" else f"answered “{answer}”"
    return _DEEDS.get(answer, (f"voted {answer}",) * 2)[voters > 1]


def as_cast(subject: Subject, mode: int, cluster: int, unit: int) -> str:
    """A cluster's cells at one unit of the other mode.

    For a bloc, "12 voted yes and 3 abstained". For a group, "voted yes on 12 and abstained on 3".
    """
    assert subject.answers is not None
    answers, cells = subject.answers
    counts = np.bincount((cells.T if mode else cells)[subject.members(mode, cluster), unit])
    given = [
        (answers[at].name, int(counts[at]))
        for at in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ]
    if mode != subject.voters:
        return series(f"{deed(subject, name)} on {count:,}" for name, count in given)
    return series(f"{count:,} {deed(subject, name, count)}" for name, count in given)

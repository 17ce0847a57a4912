"""What cells stand for, in words: each vote as it was cast, where that is known."""

from typing import NamedTuple

import numpy as np

from blockfit.core.answer_names import own_words, value_names
from blockfit.core.network import Network
from blockfit.data.coding import Vote

AS_CAST = {
    Vote.YES: "yes",
    Vote.PAIRED_YES: "paired or announced yes",
    Vote.ABSTAIN: "abstained",
    Vote.NO: "no",
    Vote.PAIRED_NO: "paired or announced no",
    Vote.ABSENT: "absent",
    Vote.NOT_MEMBER: "not a member",
    Vote.UNRECORDED: "no vote recorded",
}


class Answer(NamedTuple):
    name: str
    value: float  # what the model took it for; NaN if it was left out


class CellAnswers(NamedTuple):
    answers: list[Answer]  # those that occur, from yes to no, and then those that are no vote
    cells: np.ndarray  # each cell's place in `answers`


def cell_answers(network: Network) -> CellAnswers | None:
    """Each cell's answer: as cast, or else as far as the coding tells. None for plain numbers."""
    if network.cast is not None:
        found = np.bincount(network.cast.ravel(), minlength=len(Vote)) > 0
        words = own_words(network.provenance)
        named = {
            words.get(name, name): network.cast == vote
            for vote, name in AS_CAST.items()
            if found[vote]
        }
    elif names := value_names(network.provenance):
        values = network.dense()
        named = {names[value]: values == value for value in sorted(names, reverse=True)}
        named["missing"] = np.isnan(values)
        if sum(map(np.count_nonzero, named.values())) < values.size:
            return None
    else:
        return None
    values, answers, cells = network.dense(), list[Answer](), np.zeros(network.shape, np.int8)
    for name, holds in named.items():
        if holds.any():
            cells[holds] = len(answers)
            answers.append(Answer(name, float(values.flat[holds.argmax()])))
    return CellAnswers(answers, cells)

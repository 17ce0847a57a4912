"""What cells and block types stand for, in words: each vote as it was cast, where that is known."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from blockfit.core.answers import known_answers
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
_IN_PROSE = {"abstain": "abstained", "everything else": "no, abstained or absent"}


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
        words = _own_words(network.provenance)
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


def value_names(provenance: Mapping[str, Any]) -> dict[float, str]:
    """What each value stands for, such as {1: "yes", -1: "no or abstained"}; empty if unknown."""
    known = known_answers(provenance)
    if "answers" in provenance:
        return known
    if not known and provenance.get("nouns", {}).get("cell") == "vote":
        known = {1.0: "yes", -1.0: "no"}
    words = _IN_PROSE | _own_words(provenance)
    return {
        value: " or ".join(words.get(vote, vote) for vote in votes.split("/"))
        for value, votes in known.items()
    }


def _own_words(provenance: Mapping[str, Any]) -> dict[str, str]:
    """What a body says for yes and no: a justice votes with the majority, or dissents."""
    return provenance.get("nouns", {}).get("answers", {})


def type_names(provenance: Mapping[str, Any]) -> dict[str, str]:
    """What the signed block types stand for, such as {"P": "yes", "N": "no or abstained"}."""
    names = value_names(provenance)
    positive = [name for value, name in names.items() if value > 0]
    negative = [name for value, name in names.items() if value < 0]
    return {"P": " or ".join(positive) or "positive", "N": " or ".join(negative) or "negative"}

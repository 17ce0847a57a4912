"""What values and signed block types stand for, such as yes and no."""

from collections.abc import Mapping
from typing import Any

from blockfit.core.answers import known_answers

_IN_PROSE = {"abstain": "abstained", "everything else": "no, abstained or absent"}


def value_names(provenance: Mapping[str, Any]) -> dict[float, str]:
    """What each value stands for, such as {1: "yes", -1: "no or abstained"}; empty if unknown."""
    known = known_answers(provenance)
    if "answers" in provenance:
        return known
    if not known and provenance.get("nouns", {}).get("cell") == "vote":
        known = {1.0: "yes", -1.0: "no"}
    if known and "unlisted" in provenance:
        known[0.0] = f"{known.get(0, '')}/not listed".lstrip("/")
    words = _IN_PROSE | own_words(provenance)
    return {
        value: " or ".join(words.get(vote, vote) for vote in votes.split("/"))
        for value, votes in known.items()
    }


def answer_words(provenance: Mapping[str, Any], name: str) -> str:
    """A categorical fit's answer, such as "no/abstain" or "-1", as a reader would say it."""
    if "answers" in provenance:
        return name
    if name not in known_answers(provenance).values():
        by_number = {f"{value:z.15g}": text for value, text in value_names(provenance).items()}
        return by_number.get(name, name)
    words = _IN_PROSE | own_words(provenance)
    return " or ".join(words.get(vote, vote) for vote in name.split("/"))


def own_words(provenance: Mapping[str, Any]) -> dict[str, str]:
    """What a body says for yes and no: a justice votes with the majority, or dissents."""
    return provenance.get("nouns", {}).get("answers", {})


def type_names(provenance: Mapping[str, Any]) -> dict[str, str]:
    """What the signed block types stand for, such as {"P": "yes", "N": "no or abstained"}."""
    names = value_names(provenance)
    positive = [name for value, name in names.items() if value > 0]
    negative = [name for value, name in names.items() if value < 0]
    return {"P": " or ".join(positive) or "positive", "N": " or ".join(negative) or "negative"}

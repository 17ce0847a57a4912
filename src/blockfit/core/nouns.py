"""What the data call their units and cells, such as states, resolutions and votes."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

UN_NOUNS = ("state", "resolution")


class Noun(NamedTuple):
    one: str
    many: str

    @classmethod
    def of(cls, text: str) -> "Noun":
        """From "state", or from "woman/women" where the plural is irregular."""
        one, _, many = map(str.strip, text.partition("/"))
        if not many:
            stem = re.sub(r"(?<=[^aeiou])y$", "ie", one)
            many = stem + ("es" if stem.endswith(("s", "x", "ch", "sh")) else "s")
        return cls(one, many)

    def counted(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"


class Nouns(NamedTuple):
    """`units` and `clusters` have a noun for the rows and one for the columns."""

    units: tuple[Noun, Noun]
    clusters: tuple[Noun, Noun]
    cell: Noun

    @property
    def row(self) -> Noun:
        return self.units[0]

    @property
    def column(self) -> Noun:
        return self.units[1]

    @property
    def voters(self) -> int:
        """The mode that casts the votes, which is the columns if the array was transposed."""
        return int(self.clusters[0].one != "bloc" == self.clusters[1].one)

    def cluster(self, mode: int) -> Noun:
        return self.clusters[mode]


def nouns_of(provenance: Mapping[str, Any], one_mode: bool = False) -> Nouns:
    """The nouns that reading recorded, and plain ones where it recorded none."""
    known = provenance.get("nouns", {})
    row, column = known.get("units", (None, None))
    units = [row or "unit"] * 2 if one_mode else [row or "row", column or "column"]
    clusters = known.get("clusters", ["cluster"] * 2)
    clusters = [clusters[0]] * 2 if one_mode else clusters
    return Nouns(
        (Noun.of(units[0]), Noun.of(units[1])),
        (Noun.of(clusters[0]), Noun.of(clusters[1])),
        Noun.of(known.get("cell", "cell")),
    )


def vote_nouns(voter: str = "voter", item: str = "roll call", **answers: str) -> dict[str, Any]:
    """The `nouns` of a provenance, for voters by what they voted on.

    answers: the body's own words for `yes` and `no`.
    """
    nouns = {"units": [voter, item], "clusters": ["bloc", "group"], "cell": "vote"}
    return nouns | {"answers": answers} if answers else nouns


def transposed(provenance: Mapping[str, Any]) -> dict[str, Any]:
    if "nouns" not in provenance:
        return dict(provenance)
    nouns = provenance["nouns"]
    swapped = {name: nouns[name][::-1] for name in ("units", "clusters") if name in nouns}
    return {**provenance, "nouns": nouns | swapped}

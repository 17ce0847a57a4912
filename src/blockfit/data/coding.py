"""Vote codes and words, what each means, and the number that a coding gives each meaning."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from blockfit.data.examples import FOLDER
from blockfit.data.options import Pairs, as_pairs, listing, quoted
from blockfit.errors import InputError


class AlreadyCoded(InputError):
    """A coding was asked for, but the data no longer tell abstentions from absences."""


class Vote(IntEnum):
    UNRECORDED = 0
    YES = 1
    NO = 2
    ABSTAIN = 3
    ABSENT = 4
    NOT_MEMBER = 5
    PAIRED_YES = 6  # paired or announced: a position on record, but no vote cast
    PAIRED_NO = 7


Meaning = Vote | float


def _spelled(meanings: dict[Vote, str]) -> dict[str, Meaning]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split(",")}


WORDS = _spelled(
    {
        Vote.YES: "+,yes,y,yea,yeah,aye,for,in favour,in favor,positive,pos",
        Vote.NO: "-,no,n,nay,against,negative,neg",
        Vote.ABSTAIN: "abstain,abstains,abstained,abstaining,abstention,present",
        Vote.ABSENT: "absent,not voting,non voting,did not vote,no vote,nv,excused",
        Vote.NOT_MEMBER: "not a member,not member,non member,nonmember",
        Vote.UNRECORDED: ",na,n/a,nan,<na>,null,none,missing,?,.",
    }
) | {"true": 1.0, "false": 0.0}

SCHEMES = {
    "voeten": _spelled(
        {Vote.YES: "1", Vote.ABSTAIN: "2", Vote.NO: "3", Vote.ABSENT: "8", Vote.NOT_MEMBER: "9"}
    ),
    "voteview": _spelled(
        {
            Vote.NOT_MEMBER: "0",
            Vote.YES: "1",
            Vote.PAIRED_YES: "2,3",
            Vote.PAIRED_NO: "4,5",
            Vote.NO: "6",
            Vote.ABSTAIN: "7,8",
            Vote.ABSENT: "9",
        }
    ),
    "undl": _spelled({Vote.ABSTAIN: "a", Vote.ABSENT: "x,"}),
}
AS_NUMBERS = "numbers"
_JOINT = re.compile(r"(?<=[a-z])[-_ ]+(?=[a-z])")
_ENDING = re.compile(r"(?<=[a-z])\.$|(?<=\d)\.0+$")


class Codes(NamedTuple):
    """How to understand cells. Under a named scheme, any other number is a mistake."""

    stated: dict[str, Meaning]
    meanings: dict[str, Meaning]  # the stated codes, over the usual words
    scheme: str | None = None


class Coding(NamedTuple):
    """Yes is +1 and no is -1 in every coding; NaN is a missing cell."""

    name: str
    abstain: float
    absent: float

    def weights(self) -> np.ndarray:
        """Indexed by Vote."""
        return np.array([np.nan, 1, -1, self.abstain, self.absent, np.nan, 1, -1])

    def __str__(self) -> str:
        abstain, absent = _shown(self.abstain), _shown(self.absent)
        return f"{self.name} (yes 1, no -1, abstain {abstain}, absent {absent}, non-member missing)"


CODINGS = {
    coding.name: coding
    for coding in (
        Coding("un", -1, math.nan),
        Coding("paper", -1, -1),
        Coding("neutral", 0, math.nan),
        Coding("legislature", math.nan, math.nan),
        Coding("zero", 0, 0),
    )
}


def folded(text: str) -> str:
    """In lower case, with plain digits, spaces and dashes."""
    if not text.isascii():
        text = re.sub("[\u2010-\u2014\u2212]", "-", unicodedata.normalize("NFKC", text))
    return text.casefold().strip()


def key_of(text: str) -> str:
    """The form in which words and codes are compared."""
    key = folded(text)
    return key if key.isalnum() else _ENDING.sub("", _JOINT.sub(" ", key))


def parse_codes(codes: Pairs | None) -> Codes:
    if codes is None or codes == AS_NUMBERS:
        return Codes({}, WORDS)
    if isinstance(codes, str) and "=" not in codes:
        if codes.lower() not in SCHEMES:
            raise InputError(
                f"--codes is one of {listing([*SCHEMES, AS_NUMBERS])}, or pairs such as "
                f"1=yes,0=no; not {quoted(codes)}."
            )
        stated = SCHEMES[codes.lower()]
        return Codes(stated, WORDS | stated, codes.lower())
    stated = {}
    for code, to in as_pairs(codes, "codes").items():
        stated[key_of(code)] = WORDS[key_of(to)] if key_of(to) in WORDS else weight_of(to, "codes")
    return Codes(stated, WORDS | stated)


def with_logicals(codes: Pairs | None) -> Pairs | None:
    """TRUE is 1 and FALSE is 0, so a code that is stated for the one holds for the other."""
    if not (parsed := parse_codes(codes)).stated or parsed.scheme or codes is None:
        return codes
    pairs = as_pairs(codes, "codes")
    twins = {"true": "1", "false": "0", "1": "true", "0": "false"}
    implied = {twins[key_of(code)]: to for code, to in pairs.items() if key_of(code) in twins}
    return {code: to for code, to in implied.items() if code not in parsed.stated} | pairs


def parse_coding(
    coding: Pairs | None, scheme: str | None, voters: Iterable[str], as_paper: bool = False
) -> Coding:
    """The stated coding, or the one that suits the body that voted.

    as_paper: for the General Assembly, start from the 2013 paper's coding.
    """
    if isinstance(coding, str) and "=" not in coding:
        if coding.lower() not in CODINGS:
            raise InputError(
                f"--coding is one of {listing(CODINGS)}, or pairs such as "
                f"abstain=0,absent=missing; not {quoted(coding)}."
            )
        return CODINGS[coding.lower()]
    if scheme == "voteview":
        usual = CODINGS["legislature"]
    elif scheme or is_general_assembly(voters):
        usual = CODINGS["paper" if as_paper else "un"]
    else:
        usual = CODINGS["neutral"]
    if coding is None:
        return usual
    changes = {
        key_of(vote): weight_of(to, "coding") for vote, to in as_pairs(coding, "coding").items()
    }
    if not changes.keys() <= {"abstain", "absent"}:
        raise InputError(f"--coding sets abstain and absent, not {listing(changes)}.")
    return Coding(
        "custom", changes.get("abstain", usual.abstain), changes.get("absent", usual.absent)
    )


def require_coding(coding: Pairs, recorded: str | None, name: str) -> None:
    """Among numbers, abstentions and absences can no longer be told from other cells."""
    wanted = parse_coding(coding, None, ())
    if recorded is None:
        raise AlreadyCoded(
            f"{name} holds numbers and no votes, so --coding cannot change it. If they stand for "
            "votes, say how, as in --codes 1=yes,-1=no,0=abstain."
        )
    if wanted.name == "custom":
        stated = map(key_of, as_pairs(coding, "coding"))
        is_met = all(f"{vote} {_shown(getattr(wanted, vote))}," in recorded for vote in stated)
    else:
        is_met = recorded.startswith(wanted.name)
    if not is_met:
        raise AlreadyCoded(
            f"{name} is coded already, as {recorded}, so --coding cannot change it. "
            "Give --coding with the vote records."
        )


def _shown(weight: float) -> str:
    return "missing" if math.isnan(weight) else f"{weight:g}"


def weight_of(text: str, option: str) -> float:
    """A number or `missing`, as given in an option."""
    key = key_of(text)
    if WORDS.get(key) is Vote.UNRECORDED:
        return math.nan
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", key):
        raise InputError(f"--{option}: {quoted(text)} is neither a number nor 'missing'.")
    return float(key)


@cache
def un_states() -> dict[str, str]:
    """Names by Correlates of War code."""
    with (FOLDER / "un-states.csv").open(encoding="utf-8") as file:
        return {row["ccode"]: row["state"] for row in csv.DictReader(file)}


def is_general_assembly(voters: Iterable[Any]) -> bool:
    """The Assembly has never had fewer than 51 members, and no other body has such voters."""
    names = {str(voter).casefold() for voter in islice(voters, 1000)}
    return len(names) >= 50 and sum(name.casefold() in names for name in un_states().values()) >= 50

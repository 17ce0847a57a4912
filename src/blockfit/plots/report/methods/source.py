"""Where data came from, what was selected and how it was coded, as sentences for a paper.

A provenance holds these facts as short notes, and saved fits keep those, so they are read here.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from blockfit.core.answer_names import own_words
from blockfit.core.nouns import Nouns
from blockfit.core.wording import capital
from blockfit.data.examples import EXAMPLES, PREFIX
from blockfit.data.options import as_pairs
from blockfit.data.votes.layouts import SCDB, UN_ISSUES, UNDL, UNVOTES, VOETEN, VOTEVIEW
from blockfit.plots.report.phrases import series

Provenance = Mapping[str, Any]
MOST_NAMED = 8
_VOETEN = "Erik Voeten's records of votes in the UN General Assembly"
_SOURCES = {
    UNVOTES.source: f"{_VOETEN}, in the layout of the R package unvotes",
    VOETEN.source: _VOETEN,
    UNDL.source: "the voting data of the UN Digital Library",
    VOTEVIEW.source: "Voteview's records of roll calls in the US Congress (Lewis et al.)",
    SCDB.source: "the Supreme Court Database (Spaeth et al.)",
    "Polis votes": "the votes of a Polis conversation",
    "HowTheyVote.eu votes": "HowTheyVote.eu's records of votes in the European Parliament",
    EXAMPLES["senate"].source: (
        "the roll calls of the 109th US Senate (2005-06), as compiled by Jeff Lewis and Keith "
        "Poole and distributed in the R package pscl"
    ),
    EXAMPLES["supreme-court"].source: (
        "the split decisions of the US Supreme Court in its 2000 term, as coded by Harold Spaeth "
        "and distributed in the R package MCMCpack"
    ),
    EXAMPLES["southern-women"].source: (
        "the Southern Women study (Davis, Gardner and Gardner 1941), as distributed in networkx"
    ),
}
_VOTES = {
    "yes": "a yes",
    "no": "a no",
    "yea": "a yea",
    "nay": "a nay",
    "abstain": "an abstention",
    "absent": "an absence",
    "non-member": "non-membership",
    "no vote": "the lack of a vote",
    "everything else": "everything else (a no, an abstention, an absence or non-membership)",
    "liberal": "a liberal vote",
    "conservative": "a conservative vote",
    "attended": "attendance",
    "did not attend": "non-attendance",
}
_CODE = re.compile(r"(.+) (-?[\d.]+(?:e[+-]?\d+)?|missing)")
_READING = {
    ("undirected", True): "Each listed tie was taken to hold in both directions.",
    ("unlisted", "missing"): "Pairs that were not listed were treated as missing.",
    ("repeats", "once"): "A pair that was listed more than once was counted once.",
    ("repeats", "sum"): "The values of a pair that was listed more than once were added up.",
    ("repeats", "last"): "A pair that was listed more than once was given its last value.",
}


def file_name(about: Provenance) -> str:
    """Without its folders, which are nobody's business in a page that is passed on."""
    return PureWindowsPath(about.get("path") or "").name.removeprefix(PREFIX)


def source_line(about: Provenance) -> str:
    """Empty for data that were never in a file and name no source."""
    source = str(about.get("source", ""))
    if preset := re.fullmatch(r"Reconstruction of (.+); from (.+)", source):
        return f"The data are a reconstruction of {preset[1]}. They come from {_named(preset[2])}."
    if source:
        return f"The data come from {_named(source)}."
    return f"The data come from the file {name}." if (name := file_name(about)) else ""


def _named(source: str) -> str:
    if name := re.fullmatch(r"Vote records in (.+)", source):
        return f"the records of votes in {name[1]}"
    return _SOURCES.get(source, f"the source “{source}”")


def data_sentences(about: Provenance, nouns: Nouns) -> Iterator[str]:
    yield source_line(about)
    yield from _reading(about.get("made_from", {}).get("options") or {})
    yield from _reading(about.get("options") or {})
    yield from _selection(about.get("filters", {}), nouns)
    yield from _dropped(about.get("dropped", {}), nouns)
    yield from _coding(about)
    if "subset" in about:
        yield "We then kept only a part of these data."


def _reading(options: Mapping[str, Any]) -> Iterator[str]:
    if where := options.get("where"):
        tests = [
            f"“{name.removesuffix('!')}” is {'not ' * name.endswith('!')}"
            + series((f"“{each}”" for each in value.split("|")), last="or")
            for name, value in as_pairs(where, "where").items()
        ]
        yield f"We kept the records in which {series(tests)}."
    if (relation := options.get("relation")) is not None:
        if isinstance(relation, Mapping) or "=" in str(relation):
            terms = [
                f"“{x}” with the weight {y}" for x, y in as_pairs(relation, "relation").items()
            ]
            yield f"We added up the relations {series(terms)}."
        else:
            yield f"We used the relation “{relation}”."
    if isinstance(codes := options.get("codes") or "", Mapping) or "=" in str(codes):
        meanings = [f"“{code}” as {to}" for code, to in as_pairs(codes, "codes").items()]
        yield f"We read {series(meanings)}."
    yield from (text for (name, value), text in _READING.items() if options.get(name) == value)


def _selection(filters: Mapping[str, str], nouns: Nouns) -> Iterator[str]:
    """A preset is told with the source, and a filter that drops units with those units."""
    items = nouns.column.many
    told = {name: _clause(name, str(value)) for name, value in filters.items()}
    if {"since", "until"} <= told.keys():
        del told["until"]
        told["since"] = f"date from {filters['since']} to {filters['until']}"
    clauses = list(filter(None, told.values()))
    if clauses:
        yield f"We selected the {items} that {series(clauses)}."
    for name, what in (("amendments", "amendments"), ("paragraphs", "separate paragraphs")):
        if name in filters:
            yield f"We {'kept only' if filters[name] == 'only' else 'left out'} votes on {what}."


def _clause(name: str, value: str) -> str:
    parts, many = value.split(", "), re.fullmatch(r"([\d,]+) listed", value)
    if name == "session":
        if many:
            return f"belong to {many[1]} chosen sessions"
        spans = [re.sub(r"(?<=\d)\s*[-:\u2013]\s*(?=\d)", " to ", part) for part in parts]
        plural = len(spans) > 1 or " to " in spans[0]
        return f"belong to session{'s' * plural} {series(spans)}"
    if name == "issue":
        issues = (f"“{UN_ISSUES.get(part.lower(), part)}”" for part in parts)
        return f"concern {f'any of {many[1]} chosen issues' if many else series(issues, last='or')}"
    if name == "ids":
        if many:
            return f"were on a list of {many[1]} identifiers"
        return f"have the identifier {series(parts, last='or')}"
    return {
        "chamber": f"were voted on in the {capital(value)}",
        "since": f"date from {value} or later",
        "until": f"date from {value} or earlier",
        "important": "the source marks as important",
    }.get(name, "")


def _dropped(dropped: Mapping[str, list[str]], nouns: Nouns) -> Iterator[str]:
    voter, item = nouns.units
    for reason, labels in dropped.items():
        count, names = len(labels), series(labels, MOST_NAMED)
        if reason == "unanimous":
            yield f"We left out {item.counted(count)} on which the vote was unanimous."
        elif reason.startswith("president"):
            yield f"We left out the positions of the President ({names})."
        elif reason.startswith("not a member"):
            seat = f"no seat when any of these {item.many} was voted on"
            yield f"We left out {voter.counted(count)} with {seat} ({names})."
        elif absence := re.match(r"no vote in (\S+) or more", reason):
            missed = f"no vote on {absence[1]} or more of the {item.many}"
            yield f"We left out {voter.counted(count)} with {missed} ({names})."
        else:
            yield f"We left out {names}, for the reason “{reason}”."


def _coding(about: Provenance) -> Iterator[str]:
    coding, _, paired = str(about.get("coding", "")).partition("; paired and announced votes ")
    if not coding:
        return
    inside = re.fullmatch(r"\w+ \((.+)\)", coding)
    codes = [_CODE.fullmatch(part) for part in (inside[1] if inside else coding).split(", ")]
    if not all(codes):
        yield f"The source describes its coding as “{coding}”."
        return
    own = {
        vote: f"a vote {word}" if " " in word else f"a {word} vote"
        for vote, word in own_words(about).items()
    }
    by_value: dict[str, list[str]] = {}
    for vote, value in (code.groups() for code in codes if code):
        by_value.setdefault(value, []).append((_VOTES | own).get(vote, f"“{vote}”"))
    missing = by_value.pop("missing", [])
    if "answers" not in about and by_value:
        coded = [f"{series(votes, last='or')} as {value}" for value, votes in by_value.items()]
        yield f"We coded {series(coded)}.".replace(" as -", " as \N{MINUS SIGN}")
    if missing:
        yield f"We treated {series(missing)} as missing."
    if paired:
        kind = "as if cast" if paired.endswith("cast") else "as absences"
        yield f"Paired and announced votes were counted {kind}."

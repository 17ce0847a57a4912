"""The layouts in which vote records are published, and the files that come with them."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from blockfit.core.nouns import UN_NOUNS
from blockfit.data.contents import suffix_of
from blockfit.data.options import ReadOptions, listing
from blockfit.data.tables.table import Table
from blockfit.errors import InputError


class Layout(NamedTuple):
    """Column names are simplified: lower case, letters and digits only."""

    source: str
    voter: str
    item: str
    vote: str
    scheme: str | None = None
    is_un: bool = True
    lists_members: bool = False  # whether every member has a row for every roll call
    codes: str | None = None  # what its own column of votes holds, if no scheme says so
    nouns: tuple[str, str] = ("voter", "roll call")


_un_layout = partial(Layout, nouns=UN_NOUNS)
UNVOTES = _un_layout(
    "UN General Assembly votes (Voeten), unvotes layout", "country", "rcid", "vote"
)
VOETEN = _un_layout(
    "UN General Assembly votes (Voeten), raw layout", "ccode", "rcid", "vote", "voeten"
)
UNDL = _un_layout(
    "UN Digital Library voting data", "mscode", "undlid", "msvote", "undl", True, True
)
VOTEVIEW = Layout(
    "Voteview roll calls (Lewis et al.)",
    "icpsr",
    "rollnumber",
    "castcode",
    "voteview",
    False,
    True,
    nouns=("member", "roll call"),
)
LAYOUTS = (VOETEN, UNVOTES, UNDL, UNDL._replace(item="resolution"), VOTEVIEW)
SCDB = Layout(
    "Supreme Court Database (Spaeth et al.)",
    "justice",
    "caseid",
    "majority",
    None,
    False,
    True,
    "2=yes,1=no",
    ("justice", "case"),
)
# Release 0.1 read these as any other table.
NEWER_LAYOUTS = (
    SCDB,
    Layout(
        "Polis votes",
        "voterid",
        "commentid",
        "vote",
        None,
        False,
        True,
        "1=yes,-1=no,0=abstain",
        ("participant", "statement"),
    ),
    Layout(
        "HowTheyVote.eu votes",
        "memberid",
        "voteid",
        "position",
        None,
        False,
        True,
        nouns=("member", "roll call"),
    ),
)
# Wide tables: the labels, another telling column, the last column before the votes, and the codes.
WIDE_LAYOUTS = (
    ("id", "lstate", "name", "voteview"),
    ("idno", "statenm", "name", "voteview"),
    ("participant", "groupid", "ndisagree", "1=yes,-1=no,0=abstain"),  # Polis
)

# What a roll call or a voter may carry, and the columns that hold it, the best first.
ITEM_FIELDS = {
    "symbol": ("unres", "resolution"),
    "session": ("congress", "session", "term"),
    "date": ("date", "votedate", "datedecision"),
    "year": ("year",),
    "chamber": ("chamber",),
    "important": ("importantvote", "important"),
    "amendment": ("amend", "amendment"),
    "paragraph": ("para", "paragraph"),
    "title": ("title", "short", "votedesc", "dtldesc", "votequestion", "casename"),
    "description": ("descr", "description"),
    "issues": ("issue", "issues", "subjects", "topic"),
}
VOTER_FIELDS = {
    "name": ("bioname", "countryname", "msname", "justicename"),
    "code": ("countrycode",),
    "party": ("party", "partycode", "groupcode"),
    "state": ("stateabbrev",),
    "office": ("chamber",),
}
UN_ISSUES = {
    "me": "Palestinian conflict",
    "nu": "Nuclear weapons and nuclear material",
    "di": "Arms control and disarmament",
    "hr": "Human rights",
    "co": "Colonialism",
    "ec": "Economic development",
}
# The UN Digital Library has no such codes, so they stand for these words in a subject or title.
UN_ISSUE_WORDS = {
    "me": "palestin|israel|middle east|jerusalem|golan|gaza|unrwa",
    "nu": "nuclear|atomic|fissile",
    "di": r"disarm|\barms\b|weapon|\bmilitary budget",
    "hr": "human rights",
    "co": "coloni|non-self-governing|self-determination",
    "ec": r"economic|\bdevelopment|\btrade\b",
}
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".dta", ".sav", ".rda", ".rdata", ".rds")


def layout_of(table: Table, legacy: bool = False) -> Layout | None:
    for layout in LAYOUTS if legacy else LAYOUTS + NEWER_LAYOUTS:
        if all(table.find([name]) is not None for name in (layout.vote, layout.voter, layout.item)):
            return layout
    return None


def wide_layout_of(table: Table, options: ReadOptions) -> dict[str, Any]:
    """The options that read a published wide table, unless the user sorts its columns."""
    if (
        options.legacy
        or options.verbatim
        or options.attributes is not None
        or options.layout == "long"
    ):
        return {}
    for *names, codes in WIDE_LAYOUTS:
        found = [at for name in names if (at := table.find([name])) is not None]
        if len(found) == 3 and max(found) == found[2]:
            label, _, last = found
            if options.label_column is not None:
                label = table.column(options.label_column, "label_column")
            others = [table.reference(at) for at in range(last + 1) if at != label]
            return {"label_column": label + 1, "attributes": others, "codes": codes, "votes": {}}
    return {}


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]


def _tables_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if suffix_of(path) in _TABLES)


def votes_file(folder: Path) -> Path:
    """The one file of votes in a folder."""
    found = [path for path in _tables_in(folder) if re.fullmatch(r"(.*_|un)?votes", _stem(path))]
    if len({_stem(path) for path in found}) != 1:
        raise InputError(
            f"{folder} is a folder, so it must hold one file named like unvotes.csv or "
            f"S116_votes.csv; it holds {listing(path.name for path in found) or 'none'}."
        )
    return found[0]


def companion(path: Path | None, layout: Layout, kind: str) -> Path | None:
    """The file of roll_calls, issues or members that lies beside the votes under its usual name."""
    if path is None:
        return None
    if layout is VOTEVIEW and "votes" in _stem(path) and kind != "issues":
        names = [re.sub("votes(?!.*votes)", kind.replace("_", ""), _stem(path))]
    elif layout is UNVOTES and kind != "members":
        names = [kind, f"un_{kind}", f"un_roll_call_{kind}"]
    else:
        return None
    return next((found for found in _tables_in(path.parent) if _stem(found) in names), None)

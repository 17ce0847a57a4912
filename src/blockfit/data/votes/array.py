"""Turning vote records into a signed array: membership, filters, dropping and coding."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.network import Network
from blockfit.core.nouns import UN_NOUNS, vote_nouns
from blockfit.data.coding import Coding, Vote, is_general_assembly, parse_coding
from blockfit.data.options import ReadOptions, checked
from blockfit.data.tables.cells import Classifier
from blockfit.data.tables.table import Table
from blockfit.data.votes.layouts import SCDB
from blockfit.data.votes.membership import corrected, with_membership
from blockfit.data.votes.options import USUAL_ABSENCE, VoteOptions
from blockfit.data.votes.presets import preset_part
from blockfit.data.votes.records import Records, read_records
from blockfit.data.votes.selection import selected, symbols_of
from blockfit.errors import InputError

ALL = slice(None)
_PRESIDENT_IDS = (99_850, 99_949)  # Voteview's block of ids, for want of a members file
_CUT_LENGTHS = (59, 60)  # some of Voeten's titles stop at 60 characters, the last maybe a space
_PARTIES = {"100": "D", "200": "R", "328": "I"}
Dropped = dict[str, list[str]]


def vote_network(
    table: Table, classifier: Classifier, options: ReadOptions, path: Path | None
) -> Network:
    options.refuse(["undirected"], table.name, "a record of votes")
    if options.unlisted == "zero" or options.repeats == "sum":
        options.refuse(["unlisted", "repeats"], table.name, "a record of votes")
    wanted = checked(VoteOptions, options.votes or {})
    records = replace(read_records(table, classifier, options, wanted, path), legacy=options.legacy)
    layout, dropped = records.layout, Dropped()
    scheme = layout.scheme or ("voeten" if layout.is_un else None)
    as_paper = options.legacy or wanted.preset is not None
    coding = parse_coding(options.coding, scheme, records.voters["id"].tolist(), as_paper)
    weights = coding.weights()
    about: dict[str, Any] = {
        "source": layout.source,
        "coding": str(coding),
        "nouns": _nouns(records, options),
    }
    is_strict = wanted.preset is not None and coding.name == "paper"
    if layout.item == "rcid" and not options.legacy:
        records = corrected(records, wanted)
    if is_strict:
        weights[[Vote.UNRECORDED, Vote.NOT_MEMBER]] = -1
        about["coding"] = "paper (yes 1, everything else -1)"
    else:
        records = with_membership(records, wanted)
    if wanted.preset is not None:
        records, about["source"] = preset_part(records, wanted.preset)
    keep, filters = selected(records, wanted)
    records = records.part(ALL, keep)
    records = replace(records, voters=records.voters.assign(label=_voter_labels(records.voters)))
    if scheme == "voteview":
        records = _with_congress_rules(records, wanted, dropped)
        about["coding"] += "; paired and announced votes " + (
            "count as cast" if wanted.paired == "count" else "count as absent"
        )
    else:
        wanted.refuse(["paired", "president"], table.name, "not in Voteview's codes")
    if "date" not in records.items:
        wanted.refuse(["date_format"], table.name, "without dates")
    if wanted.preset is None:
        absent = (records.votes == Vote.NOT_MEMBER).all(axis=1)
        records = _without_voters(
            records, absent, "not a member at any of these roll calls", dropped
        )
    records = _without_absentees(records, wanted, coding, filters, dropped)
    labels = _item_labels(records.items)
    if wanted.drop_unanimous:
        filters["unanimous"] = "dropped"
        unanimous = _is_unanimous(records.votes, weights)
        if unanimous.all():
            raise InputError(f"--drop-unanimous leaves no roll call of {records.name}.")
        if unanimous.any():
            dropped["unanimous"] = labels[unanimous].tolist()
        records, labels = records.part(ALL, ~unanimous), labels[~unanimous]
    if wanted.preset is not None:
        filters = {"preset": wanted.preset} | filters
    rows = pd.Index(records.voters["label"].tolist())
    return Network(
        weights[records.votes],
        rows,
        labels,
        two_mode=True,
        signed=True,
        cast=records.votes,
        provenance=about | {"filters": filters, "dropped": dropped, "files": list(records.files)},
        row_attributes=_attributes(records.voters, rows, ["label", "name", "office"]),
        column_attributes=_attributes(_titled(records.items), labels, []),
    )


def _nouns(records: Records, options: ReadOptions) -> dict[str, Any]:
    if records.layout is SCDB and options.value_column is None and options.codes is None:
        return vote_nouns(*SCDB.nouns, yes="with the majority", no="in dissent")
    is_un = is_general_assembly(records.voters["id"])
    return vote_nouns(*(UN_NOUNS if is_un else records.layout.nouns))


def _with_congress_rules(records: Records, wanted: VoteOptions, dropped: Dropped) -> Records:
    voters = records.voters
    if wanted.paired == "absent":
        is_paired = records.votes >= Vote.PAIRED_YES
        records = replace(records, votes=np.where(is_paired, np.int8(Vote.ABSENT), records.votes))
    if wanted.president:
        return records
    is_president = pd.to_numeric(voters["id"], errors="coerce").between(*_PRESIDENT_IDS)
    if "office" in voters:
        is_president = (voters["office"] == "President") | (is_president & (voters["office"] == ""))
    is_president |= voters["id"].str.contains(r"\(\w+ USA\)$")  # as R's pscl labels him
    if not records.legacy:
        is_president |= voters.get("state", voters["id"]) == "USA"
        if "icpsr" in voters:
            is_president |= pd.to_numeric(voters["icpsr"], errors="coerce").between(*_PRESIDENT_IDS)
    return _without_voters(records, is_president.to_numpy(), "president; see --president", dropped)


def _without_absentees(
    records: Records, wanted: VoteOptions, coding: Coding, filters: dict[str, str], dropped: Dropped
) -> Records:
    if (limit := wanted.absence_limit) is not None:
        no_vote = np.isin(records.votes, [Vote.UNRECORDED, Vote.ABSENT, Vote.NOT_MEMBER])
        rule = f"no vote in {100 * limit:g}% or more of the roll calls"
        filters["voters"] = f"dropped for {rule}"
        return _without_voters(records, no_vote.mean(axis=1) >= limit, rule, dropped)
    if not coding.absent < 0 or wanted.preset is not None:
        return records
    if often := int(((records.votes == Vote.ABSENT).mean(axis=1) >= USUAL_ABSENCE).sum()):
        records.notes.append(
            f"{often:,} of the voters missed a quarter or more of these roll calls, which this "
            "coding counts against. `blockfit votes --drop-absent` leaves them out."
        )
    return records


def _without_voters(records: Records, out: np.ndarray, reason: str, dropped: Dropped) -> Records:
    if not out.any():
        return records
    if out.all():
        raise InputError(f"No voter of {records.name} is left ({reason}).")
    dropped[reason] = records.voters["label"][out].tolist()
    return records.part(~out, ALL)


def _is_unanimous(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An absence does not break unanimity; an abstention does, unless it is coded as missing."""
    sides = [[Vote.YES, Vote.PAIRED_YES], [Vote.NO, Vote.PAIRED_NO]]
    sides += [] if np.isnan(weights[Vote.ABSTAIN]) else [[Vote.ABSTAIN]]
    return np.sum([np.isin(votes, side).any(axis=0) for side in sides], axis=0) <= 1


def _told_apart(names: pd.Series, ids: pd.Series) -> pd.Series:
    """The name; the id where there is none; both where two units share a name."""
    names = names.mask(names == "", ids)
    return names.mask(names.duplicated(keep=False), names + " [" + ids + "]")


def _voter_labels(voters: pd.DataFrame) -> pd.Series:
    if "name" not in voters or "office" not in voters:
        return _told_apart(voters.get("name", voters["id"]), voters["id"])
    party = voters["party"].replace(_PARTIES) if "party" in voters else ""
    names = voters["name"] + " (" + party + " " + voters.get("state", "") + ")"
    return _told_apart(names.mask(voters["name"] == "", ""), voters["id"])


def _item_labels(items: pd.DataFrame) -> pd.Index:
    names = symbols_of(items) if "symbol" in items else items["id"]
    return pd.Index(_told_apart(names, items["id"]).tolist())


def _titled(items: pd.DataFrame) -> pd.DataFrame:
    if "description" not in items:
        return items
    short = items.get("title", items["description"])
    # A cut title is marked and not completed, so that the same roll calls go on sharing it.
    pairs = zip(short.str.casefold(), items["description"].str.casefold(), strict=True)
    cut = {a for a, b in pairs if len(a) in _CUT_LENGTHS and b != a and b.startswith(a)}
    short = short.mask(short.str.casefold().isin(cut), short + "…")
    return items.assign(title=short.mask(short == "", items["description"]))


def _attributes(table: pd.DataFrame, labels: pd.Index, hidden: list[str]) -> Any:
    table = table.drop(columns=hidden, errors="ignore").set_axis(labels)
    if table["id"].tolist() == labels.tolist():
        table = table.drop(columns="id")
    table = table.replace("", np.nan).dropna(axis=1, how="all")
    return None if table.empty else table

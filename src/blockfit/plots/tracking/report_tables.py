"""The tables of a tracking's page."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd

from blockfit.analysis.results import listed
from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.moves import RESAMPLES
from blockfit.analysis.tracking.result import Tracking
from blockfit.core.nouns import Nouns
from blockfit.core.wording import capital, percent, shortened
from blockfit.plots.report.phrases import Item, figure
from blockfit.plots.report.table import Cell, Column, Table

MOST_UNITS, MOST_MOVES, MOST_VOTES = 2_000, 1_000, 8


def _period_columns(tracking: Tracking) -> list[Column]:
    return [Column(str(period)) for period in tracking.rows.columns]


def lives(tracking: Tracking) -> Iterator[tuple[str, int, slice]]:
    """(heading, bloc from 1, periods). A bloc that keeps none of its members is a new group."""
    for bloc in tracking.sizes.index:
        for start, end in pairwise([0, *tracking.foundings(bloc)[1:], len(tracking.blocs)]):
            period = tracking.rows.columns[start]
            title = summary.bloc_title(tracking, bloc, period)
            is_given = title == tracking.group_names.loc[bloc, period]
            yield title if is_given else capital(title), bloc, slice(start, end)


def sizes(tracking: Tracking) -> Table:
    rows: list = []
    for heading, bloc, life in lives(tracking):
        counts = [""] * len(tracking.blocs)
        counts[life] = map(str, tracking.sizes.loc[bloc].iloc[life])
        rows.append([Cell(heading, kind=f"bloc{bloc - 1}"), *counts])
    columns = [Column("Bloc"), *_period_columns(tracking)]
    return Table("The size of each bloc", columns, rows, "grid")


def flows(tracking: Tracking, nouns: Nouns) -> Iterator[dict[str, Any]]:
    items = nouns.column.many
    columns = [
        Column(capital(nouns.row.one)),
        Column(
            "Confidence",
            f"The share of {RESAMPLES} resamples of the {items} in which it makes the same move at "
            "the same step. This is not the chance that the move is real.",
        ),
        *(
            Column(f"With {bloc}, {time}")
            for time in ("before", "after")
            for bloc in ("old", "new")
        ),
    ]
    marks = {
        "With old, with new": f"Of the {items} on which its old and its new bloc differ, how many "
        "it sided with each on, before and after it moved.",
        "A dash": "One of the two blocs was empty in that period.",
    }
    explained = set(tracking.moves["confidence"].nlargest(MOST_MOVES).index)
    for period, _, _, moves in summary.move_groups(tracking):
        way = " to ".join(summary.way(tracking, moves))
        rows = [_move(move) for _, move in moves.iterrows()]
        votes = [_votes_behind(tracking, at) for at in moves.index if at in explained]
        yield {
            "period": period,
            "way": way,
            "votes": list(filter(None, votes)),
            "movers": listed(summary.marked_movers(moves), 12),
            "table": Table(f"{period}, {way}", columns, rows, marks=tuple(marks.items())),
        }


def _move(move: pd.Series) -> list[Cell | str]:
    return [str(move["unit"]), percent(move["confidence"]), *map(figure, move.filter(like="with_"))]


def _votes_behind(tracking: Tracking, at: int) -> Item | None:
    evidence = tracking.evidence
    assert evidence is not None
    move = evidence.moves[at]
    # Where the old bloc is gone, the votes that tell are those that kept the two apart before.
    is_gone = pd.isna(tracking.moves.loc[at, "with_new_after"])
    period, bloc = (move.before, move.old) if is_gone else (move.after, move.new)
    votes = evidence.votes(move, period)
    if not len(votes := votes[votes["with_bloc"] == bloc + 1]):
        return None
    titles = votes.get("title", pd.Series("", votes.index)).fillna("")
    named = [
        f"{label} {shortened(title, 80)}".strip()
        for label, title in zip(votes["column"], titles, strict=True)
    ]
    more = f"; and {len(named) - MOST_VOTES:,} more" * (len(named) > MOST_VOTES)
    when = tracking.rows.columns[period]
    side = f"with {summary.bloc_title(tracking, bloc + 1, when)} in {when}"
    unit = str(tracking.moves.loc[at, "unit"])
    return Item(unit, f"sided {side} on:", f"{'; '.join(named[:MOST_VOTES])}{more}.")


def periods(tracking: Tracking, nouns: Nouns) -> Table:
    units = nouns.row.many
    columns = [
        Column("Period"),
        Column(capital(units)),
        Column(capital(nouns.column.many)),
        Column("Entered", f"The {units} that were not there in the period before."),
        Column("Left", "Those that were there in the period before, and are gone."),
        Column("Moved", "Those that changed bloc."),
        Column("Criterion", "The cost of what breaks the pattern in this period."),
        Column("Lower bound", "No partition of this period alone can have a lower criterion."),
    ]
    rows: list = [[str(name), *map(figure, row)] for name, *row in tracking.periods.itertuples()]
    return Table("The periods", columns, rows)


def paths(tracking: Tracking, nouns: Nouns) -> Table:
    """Those who move come first, and units with the same path stand together."""
    movers, names = set(tracking.moves["unit"]), tracking.group_names.to_numpy()
    units = zip(tracking.rows.index, tracking.blocs.T.tolist(), strict=True)

    def place(unit: tuple[Any, list[int]]) -> tuple[bool, list[int]]:
        return unit[0] not in movers, [bloc for bloc in unit[1] if bloc >= 0]

    def cell(period: int, bloc: int) -> Cell:
        return Cell(names[bloc, period], kind=f"bloc{bloc}") if bloc >= 0 else Cell("")

    rows: list = [
        [str(label), *map(cell, range(len(path)), path)]
        for label, path in sorted(units, key=place)[:MOST_UNITS]
    ]
    columns = [Column(capital(nouns.row.one)), *_period_columns(tracking)]
    return Table(f"Each {nouns.row.one}'s bloc", columns, rows, "grid")

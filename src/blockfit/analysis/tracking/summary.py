"""A tracking in words, for the terminal, for notebooks and for the report."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from blockfit.analysis.comparison.comparing import joined
from blockfit.analysis.results import counted, listed
from blockfit.analysis.tracking import tables
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.core.blockmodel import k_text
from blockfit.core.result import Part, grid
from blockfit.core.wording import number, option, spelled

SURE = 0.9  # the confidence from which a move is shown without a mark
UNSURE = f"? marks a move that is found again in under {SURE:.0%} of resamples of the votes"


def parts(tracking: TrackingRecord) -> Iterator[Part]:
    yield grid(tables.periods(tracking), _opening(tracking))
    heading = "Blocs, with their size in each period and their most typical members"
    yield "\n".join([heading, *_blocs(tracking)])
    if events := list(event_sentences(tracking)):
        yield "\n".join(events)
    if len(tracking.moves):
        note = f" ({UNSURE})" if (tracking.moves["confidence"] < SURE).any() else ""
        yield "\n".join([f"Moves{note}", *_moves(tracking)])
    else:
        yield f"No {tracking.nouns.row.one} changes bloc."
    if renamed := [f"{old} = {new}" for old, new in tracking.renamed.items()]:
        yield f"Renamed ({len(renamed)}): {listed(renamed)}"
    origin = "chosen from the data" if tracking.cost_from_data else "as given"
    moves = spelled("--moves FILE.docx (or .tex, .csv)", 'tables()["moves"]')
    yield " ".join(
        [
            f"The criterion is {number(tracking.criterion)}: the cost of what breaks each period's "
            f"pattern, and {number(tracking.switch_cost)} ({origin}) for each move.",
            _proof(tracking),
            *filter(None, [tables.drawn_together(tracking)]),
            f"The random seed was {tracking.seed}.",
            *[f"{moves} gives each move with its confidence."] * bool(len(tracking.moves)),
        ]
    )


def _opening(tracking: TrackingRecord) -> str:
    (units, periods), nouns = tracking.rows.shape, tracking.nouns
    columns = nouns.column.counted(sum(map(len, tracking.columns.values())))
    movers = nouns.row.counted(tracking.moves["unit"].nunique())
    return (
        f"Over {periods} periods and {columns}, {nouns.row.counted(units)} fall into "
        f"{counted(tracking.k[0], 'bloc')}. They make {counted(len(tracking.moves), 'move')} "
        "between blocs" + f", which involve {movers}" * (len(tracking.moves) > 1) + "."
    )


def _proof(tracking: TrackingRecord) -> str:
    if tracking.status == "optimal":
        return "It is proved that no tracking does better under this model."
    text = "This is the best tracking found" + " before it was interrupted" * tracking.interrupted
    more = option("effort", math.ceil(10 * tracking.effort) or 1)
    return (
        f"{text}, and it is not proved. None can go below {number(tracking.lower_bound)} (the "
        f"lower bound). That bound is rough; give {more} for a tighter one."
    )


def facts(tracking: TrackingRecord) -> dict[str, str]:
    units, periods = tracking.rows.shape
    columns = tracking.nouns.column.counted(sum(map(len, tracking.columns.values())))
    image = tracking.model.image if isinstance(tracking.model.image, str) else "pre-specified"
    alpha = f", alpha {tracking.model.alpha:g}" * (tracking.model.alpha != 0.5)
    origin = "chosen from the data" if tracking.cost_from_data else "as given"
    status = "optimal (proved)" if tracking.status == "optimal" else "the best found, not proved"
    return {
        "Data": f"{tracking.nouns.row.counted(units)} and {columns} in {periods} periods",
        "Model": f"k = {k_text(tracking.k)}, {image} image{alpha}",
        "Switch cost": f"{number(tracking.switch_cost)}, {origin}",
        "Criterion": f"{number(tracking.criterion)}, with {counted(len(tracking.moves), 'move')}",
        "Lower bound": number(tracking.lower_bound),
        "Status": status + "; interrupted" * tracking.interrupted,
        "Run": f"seed {tracking.seed}, effort {tracking.effort:g}, {tracking.seconds:.1f} s",
    }


def bloc_title(tracking: TrackingRecord, bloc: int, period: str) -> str:
    """For a bloc counted from 1: its name in that period, or else such as "bloc 2" or "bloc 3b"."""
    name = tracking.group_names.loc[bloc, period]
    return f"bloc {name}" if re.fullmatch(rf"{bloc}[a-z]{{0,2}}", name) else name


def way(tracking: TrackingRecord, moves: pd.DataFrame) -> tuple[str, str]:
    """The titles of the bloc that one of `move_groups` leaves, and of the one that it joins."""
    old, new = (
        bloc_title(tracking, *moves[[f"{end}_bloc", f"{end}_period"]].iloc[0])
        for end in ("from", "to")
    )
    return old, new


def event_sentences(tracking: TrackingRecord) -> Iterator[str]:
    earlier = {after: before for before, after in pairwise(tracking.rows.columns)}
    for period, event, old, new in tracking.events.itertuples(index=False):
        was = [bloc_title(tracking, bloc, earlier[period]) for bloc in old]
        now = [bloc_title(tracking, bloc, period) for bloc in new]
        if event == "merge":
            what = f"{now[0]} took in most of {joined([each for each in was if each != now[0]])}"
        elif event == "split":
            what = f"{was[0]} split into {joined(now)}"
        else:
            what = f"{now[0]} is a new group, with none of the former members of {was[0]}"
        yield f"In period {period}, {what}."


def most_typical(tracking: TrackingRecord, bloc: int, most: int) -> str:
    """A bloc's most typical members, and again after each renewal."""
    texts: list[str] = []
    for start, end in pairwise([*tracking.foundings(bloc), None]):
        since = f"from period {tracking.rows.columns[start]}, " if texts else ""
        texts.append(since + _most_typical(tracking, bloc, slice(start, end), most))
    return "; ".join(texts) or "nobody"


def _most_typical(tracking: TrackingRecord, bloc: int, life: slice, most: int) -> str:
    """The rest are not counted, since all who were ever members add up to no period's size."""
    return listed(tracking.typical_members(bloc, life)[:most])


def move_groups(tracking: TrackingRecord) -> Iterator[tuple[str, int, int, pd.DataFrame]]:
    """(period, old bloc, new bloc, their moves with the surest first), in order of time."""
    keys = [tracking.moves[name] for name in ("to_period", "from_bloc", "to_bloc")]
    keys.append(tables.named_moves(tracking)["from_name"])  # a unit may return after a renewal
    for (period, old, new, _), moves in tracking.moves.groupby(keys, sort=False):
        yield period, old, new, moves.sort_values("confidence", ascending=False, kind="stable")


def marked_movers(moves: pd.DataFrame) -> list[str]:
    pairs = zip(moves["unit"], moves["confidence"], strict=True)
    return [f"{unit}{'?' * (confidence < SURE)}" for unit, confidence in pairs]


def _blocs(tracking: TrackingRecord) -> Iterator[str]:
    for bloc, sizes in tracking.sizes.iterrows():
        for start, end in pairwise([0, *tracking.foundings(bloc)[1:], len(sizes)]):
            title = bloc_title(tracking, bloc, sizes.index[start])
            own = [str(size) if start <= at < end else "-" for at, size in enumerate(sizes)]
            members = _most_typical(tracking, bloc, slice(start, end), 5) or "nobody"
            yield f"  {title} ({' '.join(own)}): {members}"


def _moves(tracking: TrackingRecord) -> Iterator[str]:
    for period, _, _, moves in move_groups(tracking):
        ends = " to ".join(way(tracking, moves))
        yield f"  {period}, {ends} ({len(moves)}): {listed(marked_movers(moves))}"

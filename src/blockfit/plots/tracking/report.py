"""A tracking as one HTML page that needs no network and no script."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from blockfit.analysis.results import counted, listed
from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.moves import RESAMPLES
from blockfit.analysis.tracking.result import Tracking
from blockfit.analysis.tracking.switch_cost import FALSE_OF_FOUND, LEAST_FALSE, MOST_FALSE
from blockfit.core.files import PathLike, write_text
from blockfit.core.summary import number
from blockfit.data.sidecar import origin
from blockfit.plots import style
from blockfit.plots.tracking.figure import MOST_PERIODS, plot_tracking

MOST_UNITS, MOST_MOVES, MOST_VOTES = 2_000, 1_000, 8


def write_tracking_report(
    tracking: Tracking, path: PathLike, data: Any = None, *, title: str | None = None
) -> None:
    """data: needed if the tracking was loaded and its files have moved, or were never files."""
    tracking = tracking.with_data(data)
    pages = Environment(
        loader=PackageLoader("blockfit.plots", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    periods = tracking.rows.columns
    page = pages.get_template("tracking/page.html").render(
        title=title or f"Blocs from period {periods[0]} to period {periods[-1]}",
        tracking=tracking,
        sure=int((tracking.moves["confidence"] >= summary.SURE).sum()),
        threshold=f"{summary.SURE:.0%}",
        resamples=RESAMPLES,
        events=list(summary.event_sentences(tracking)),
        picture=_picture(tracking) if len(periods) <= MOST_PERIODS else None,
        blocs=list(_blocs(tracking)),
        flows=_flows(tracking),
        units=_units(tracking),
        most={"units": MOST_UNITS, "moves": MOST_MOVES},
        methods=_methods(tracking),
        record=_record(tracking),
    )
    write_text(path, page)


def _picture(tracking: Tracking) -> str:
    png = io.BytesIO()
    plot_tracking(tracking, title="").savefig(png, format="png", dpi=150)
    return base64.b64encode(png.getvalue()).decode()


def _blocs(tracking: Tracking) -> Iterator[dict[str, Any]]:
    for bloc, sizes in tracking.sizes.iterrows():
        yield {
            "name": tracking.bloc_names[bloc - 1],
            "colour": style.hex_code(style.tint(style.cluster_colour(bloc - 1), 0.22)),
            "members": summary.steadiest(tracking, bloc, 8),
            "sizes": sizes.tolist(),
        }


def _flows(tracking: Tracking) -> Iterator[dict[str, Any]]:
    shown = tracking.moves["confidence"].nlargest(MOST_MOVES).index
    for period, _, _, moves in summary.move_groups(tracking):
        yield {
            "period": period,
            "way": " to ".join(summary.way(tracking, moves)),
            "movers": listed(summary.marked_movers(moves), 12),
            "moves": [_move(tracking, at) for at in moves.index if at in shown],
        }


def _move(tracking: Tracking, at: int) -> dict[str, Any]:
    evidence, row = tracking.evidence, tracking.moves.loc[at]
    assert evidence is not None
    move = evidence.moves[at]
    # Where the old bloc is gone, the votes that tell are those that kept the two apart before.
    period, bloc = (
        (move.before, move.old) if pd.isna(row["with_new_after"]) else (move.after, move.new)
    )
    votes = evidence.votes(move, period)
    votes = votes[votes["with_bloc"] == bloc + 1]
    titles = votes.get("title", pd.Series("", votes.index)).fillna("").astype(str)
    named = [
        f"{label} {title[:80]}".strip()
        for label, title in zip(votes["column"], titles, strict=True)
    ]
    counts, when = row.filter(like="with_"), tracking.rows.columns[period]
    return {
        "unit": row["unit"],
        "figures": [*("-" if pd.isna(n) else n for n in counts), f"{row['confidence']:.0%}"],
        "side": f"With {summary.bloc_title(tracking, bloc + 1, when)} in {when}",
        "votes": named[:MOST_VOTES],
        "more": max(len(named) - MOST_VOTES, 0),
    }


def _units(tracking: Tracking) -> list[tuple[Any, list[int]]]:
    """Those who move come first, and units with the same path stand together."""
    movers = set(tracking.moves["unit"])
    units = zip(tracking.rows.index, tracking.blocs.T.tolist(), strict=True)

    def place(unit: tuple[Any, list[int]]) -> tuple[bool, list[int]]:
        return unit[0] not in movers, [bloc for bloc in unit[1] if bloc >= 0]

    return sorted(units, key=place)[:MOST_UNITS]


def _methods(tracking: Tracking) -> str:
    (units, periods), (blocs, clusters) = tracking.rows.shape, tracking.k
    chosen = (
        ", the least at which series that were resampled from single periods had at most "
        f"{FALSE_OF_FOUND:.0%} of the observed rate of moves (within limits of {LEAST_FALSE:.2%} "
        f"and {MOST_FALSE:.2%} of the units in a step)"
    )
    proof = (
        "which was proved to be the least possible"
        if tracking.status == "optimal"
        else f"the best that a local search found (lower bound {number(tracking.lower_bound)})"
    )
    return (
        f"We fitted one blockmodel to {counted(units, 'unit')} in {periods} periods with blockfit "
        f"{tracking.versions['blockfit']} (seed {tracking.seed}). The units were placed in "
        f"{counted(blocs, 'bloc')}, and the columns of each period in "
        f"{counted(clusters, 'cluster')} with an image of their own; a cluster could be empty in a "
        "period. We minimised the sum of the periods' criteria and a switch cost for each change "
        f"of bloc. That cost was {number(tracking.switch_cost)}{chosen * tracking.cost_from_data}. "
        f"The solution has {counted(len(tracking.moves), 'move')} and the criterion "
        f"{number(tracking.criterion)}, {proof}. A move's confidence is the share of {RESAMPLES} "
        "bootstrap samples of the columns in which it recurs, with the blocs' voting held fixed."
    )


def _record(tracking: Tracking) -> dict[str, str]:
    facts = summary.facts(tracking) | {"Full model": repr(tracking.model)}
    facts["Renamed"] = ", ".join(f"{old} = {new}" for old, new in tracking.renamed.items())
    names = ["Votes"] if tracking.every else [f"Period {name}" for name in tracking.rows.columns]
    for name, about in zip(names, tracking.sources, strict=True):
        known = origin(about) | {"Checksum": about["checksum"]}
        facts[name] = ". ".join(f"{heading}: {text}" for heading, text in known.items())
    facts["Versions"] = ", ".join(" ".join(pair) for pair in tracking.versions.items())
    return {name: text for name, text in facts.items() if text}

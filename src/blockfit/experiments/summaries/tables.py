"""A study's tables, as text ready to print. Each takes the rows from `measures.marked`."""

import math
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.table import Table
from blockfit.experiments.summaries import measures
from blockfit.experiments.summaries.measures import mean

MOST_FAILURES_LISTED = 30


def number(value: Any, form: str = ".10g") -> str:
    return "" if pd.isna(value) else format(value, form)


def percent(value: float, places: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < value < 1:
        value = min(max(value, 10.0 ** (-places - 2)), 1 - 10.0 ** (-places - 2))
    return number(value, f".{places}%")


def share(runs: pd.DataFrame, column: str, places: int = 1) -> str:
    low, high = (f"{100 * end:.{places}f}" for end in measures.interval(runs, column))
    return f"{percent(mean(runs, column), places)} ({low}-{high})"


def tally(runs: pd.DataFrame, column: str) -> str:
    """An instance counts as a third if one of three runs on it succeeded."""
    successes = measures.by_instance(runs, column)
    return f"{number(round(successes.sum(), 2))} of {len(successes)}"


def level(value: Any) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _by_method(rows: pd.DataFrame) -> Any:
    return rows.groupby("method", sort=False)


def _coverage(rows: pd.DataFrame) -> dict[str, str]:
    proved = rows.drop_duplicates("problem")["proved"]
    return {"instances": str(len(proved)), "proved": percent(proved.mean(), 0)}


def gaps(rows: pd.DataFrame) -> Iterator[Table]:
    count = rows["problem"].nunique()
    proved, unproved = rows[rows["proved"]], rows[~rows["proved"]]
    if len(proved):
        lines = [
            {
                "method": method,
                "optimum found": tally(runs, "hit"),
                "share (95% interval)": share(runs, "hit"),
                "mean gap": number(mean(runs, "gap"), ".3f"),
                "worst gap": number(runs["gap"].max()),
                "mean relative gap": percent(mean(runs, "relative_gap"), 2),
                "ARI to optimum": number(mean(runs, "ari_optimal"), ".3f"),
                "ARI to planted": number(mean(runs, "ari_planted"), ".3f"),
                "failed runs": str(runs["failed"].sum()),
            }
            for method, runs in _by_method(proved)
        ]
        note = f"{proved['problem'].nunique():,} of {count:,} instances were proved. "
        note += "A gap is the criterion minus the optimum, and a failed run is a miss."
        if proved.duplicated(["problem", "method"]).any():
            note += " Runs on the same array and model are averaged, and count as one instance."
        yield Table("Gaps on proved instances", note, pd.DataFrame(lines))
    if len(unproved):
        lines = [
            {
                "method": method,
                "best known found": tally(runs, "best"),
                "mean gap to bound": number(mean(runs, "gap_to_bound"), ".3f"),
                "worst gap to bound": number(runs["gap_to_bound"].max()),
                "mean relative gap to bound": percent(mean(runs, "relative_gap_to_bound"), 2),
                "failed runs": str(runs["failed"].sum()),
            }
            for method, runs in _by_method(unproved)
        ]
        note = f"{unproved['problem'].nunique():,} of {count:,} instances were not proved. "
        note += "A gap to the lower bound is the most that the true gap can be."
        yield Table("Gaps on unproved instances", note, pd.DataFrame(lines))


def solvers(rows: pd.DataFrame) -> Iterator[Table]:
    exact = rows[rows["kind"] == "exact"]
    if exact.empty:
        return
    closed = (exact["method_bound"] / exact["best_known"]).where(exact["best_known"] > 0, 1.0)
    closed = closed.fillna(0).mask(exact["failed"], 0)
    exact = exact.assign(seconds=measures.charged_seconds(exact), closed=closed)
    means = pd.Series({method: measures.mean_seconds(runs) for method, runs in _by_method(exact)})
    lines = []
    for method, runs in _by_method(exact):
        lines.append(
            {
                "method": method,
                "proved": tally(runs, "solved"),
                "best known found": tally(runs, "best"),
                "mean bound / best known": percent(mean(runs, "closed")),
                "mean seconds": number(means[method], ".3g"),
                "times the fastest": number(means[method] / max(means.min(), 1e-9), ",.1f"),
                "failed runs": str(runs["failed"].sum()),
            }
        )
    note = "Mean seconds are geometric, shifted by 1 ms. A run without a proof counts at the time "
    note += "it stopped, which flatters the slower solvers."
    if exact["failed"].any():
        note += " A failed run counts as the slowest on its instance."
    yield Table("Solvers", note, pd.DataFrame(lines))


def _shares(rows: pd.DataFrame) -> dict[str, str]:
    proved = rows[rows["proved"]]
    return {method: share(runs, "solved", 0) for method, runs in _by_method(proved)}


def _mean_and_worst(rows: pd.DataFrame) -> dict[str, str]:
    return {
        method: f"{mean(runs, 'gap'):.2f} / {number(runs['gap'].max())}"
        for method, runs in _by_method(rows.dropna(subset="gap"))
    }


_SHARE_NOTE = (
    "The share of proved instances that each method solved (an exact method must prove them), "
    "with its 95% interval. Where few were proved, they are likely to be the easier ones."
)


def levels(rows: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Levels are compared within a group, since only there are the other factors crossed."""
    for group, members in rows.groupby("group", sort=False):
        for factor in measures.varying_factors(members):
            for value, runs in members.groupby(factor, sort=False):
                yield {"group": str(group), "factor": factor, "level": level(value)}, runs


def effects(rows: pd.DataFrame) -> Iterator[Table]:
    parts = [(names | _coverage(runs), runs) for names, runs in levels(rows)]
    if parts:
        shares = pd.DataFrame([names | _shares(runs) for names, runs in parts])
        yield Table("Effects of each factor", _SHARE_NOTE, shares)
        sizes = pd.DataFrame([names | _mean_and_worst(runs) for names, runs in parts])
        yield Table("Gaps by factor", "Mean / worst gap on proved instances.", sizes)


def cells(rows: pd.DataFrame) -> Iterator[Table]:
    for group, members in rows.groupby("group", sort=False):
        factors = measures.varying_factors(members)
        if members["problem"].nunique() > 1:
            lines = [
                {name: level(runs[name].iloc[0]) for name in factors}
                | _coverage(runs)
                | _shares(runs)
                for _, runs in members.groupby("cell", sort=False)
            ]
            yield Table(f"Cells of {group}", _SHARE_NOTE, pd.DataFrame(lines))


def restarts(rows: pd.DataFrame) -> Iterator[Table]:
    needed = measures.restarts_needed(rows)
    if needed.empty:
        return

    def quantile(runs: pd.DataFrame, part: float) -> str:
        value = np.sort(runs["needed"])[math.ceil(part * len(runs)) - 1]
        return f"{value:,.0f}" if math.isfinite(value) else "not reached"

    parts = [("all", needed)]
    if needed["group"].nunique() > 1:
        parts += list(needed.groupby("group", sort=False))
    lines = [
        {
            "method": family,
            "group": group,
            "instances": str(len(runs)),
            "median": quantile(runs, 0.5),
            "90th percentile": quantile(runs, 0.9),
            "most": quantile(runs, 1),
            "never reached": str(np.isinf(runs["needed"]).sum()),
        }
        for group, members in parts
        for family, runs in members.groupby("family", sort=False)
    ]
    note = "From the share of restarts that reached the optimum in each method's longest run."
    table = pd.DataFrame(lines).sort_values("method", kind="stable")
    yield Table("Restarts needed for 99% success", note, table)


def optima_text(row: Any) -> str:
    if pd.isna(row["n_optima"]):
        return ""
    count = int(row["n_optima"])
    if not row["optima_complete"]:
        return f"at least {count}"
    return "unique" if count == 1 else str(count)


def verdict(row: Any) -> str:
    """What the proof says of a published value."""
    value = row.get("published")
    if pd.isna(value):
        return "none published"
    if value < row["lower_bound"]:
        return "below the bound"
    if value > row["best_known"]:
        return "beaten"
    if value == row["optimum"]:
        return "optimal"
    return "equalled, not proved" if value == row["best_known"] else "not reached"


def published(rows: pd.DataFrame) -> Iterator[Table]:
    if "published" not in rows:
        return
    named = rows.reindex(columns=["label", "published"]).notna().any(axis=1)
    lines = [
        {
            "model": row["instance"] if pd.isna(row.get("label")) else row["label"],
            "data": PurePath(row["data"]).name if pd.notna(row.get("data")) else "",
            "k": row.get("k"),
            "published": number(row["published"]),
            "best": number(row["best_known"]),
            "bound": number(row["lower_bound"]),
            "published value": verdict(row),
            "claim": row.get("claim"),
            "optimal partitions": optima_text(row) if row["proved"] else "not proved",
        }
        for row in rows[named].drop_duplicates("problem").to_dict("records")
    ]
    note = "A value below the bound cannot come from these data and this model."
    yield Table("Published values", note, pd.DataFrame(lines))


def failures(rows: pd.DataFrame) -> Iterator[Table]:
    failed = rows[rows["failed"]].fillna({"note": ""})
    if len(failed):
        kinds = failed.groupby(["method", "status", "note"], sort=False)["instance"]
        table = kinds.agg(runs="size", first="first").reset_index().head(MOST_FAILURES_LISTED)
        yield Table("Failed runs", "results.csv has each of them.", table.astype(str))

"""How well each unit sits in its cluster, and which cells break the pattern."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.diagnostics.cell_costs import CellCosts, Cells
from blockfit.analysis.fits import (
    Show,
    problem_of,
    refit,
    shown_clusters,
    side_by_side,
    with_data,
)
from blockfit.core.fit import Fit
from blockfit.core.matching import placed_elsewhere
from blockfit.core.partition import Partition
from blockfit.core.symmetry import solution_key
from blockfit.errors import InputError
from blockfit.heuristics import move_costs

MAX_LISTED_CELLS = 5_000_000
FRESH_EVERY = 6
DESCENT_EFFORT = 1e-4  # with more, a run mostly finds its way back to the fit


@dataclass
class Rivals:
    """Distinct partitions that the fit does not list: as good as it, or `within` that share of it.

    least: the lowest criterion that was met.
    """

    within: float
    least: float
    tied: list[Partition] = field(default_factory=list)
    near: list[Partition] = field(default_factory=list)


def seek_rivals(
    fit: Fit, found: Rivals, runs: int, random: np.random.Generator, jobs: int | None, show: Show
) -> None:
    """Add the ends of short searches to `found`, which so keeps them if the work is cut short."""
    problem = problem_of(fit)
    # With k left free, the fit's optima may have another number of clusters.
    same_k = [each for each in fit.tied_partitions if each.rows.max() + 1 == problem.k[0]]
    seen = {solution_key(problem, each) for each in same_k}
    seeds = random.integers(2**31, size=runs).tolist()

    def rival(run: int, **options: Any) -> Fit:
        # Fresh searches find distant rivals; descents from a shaken copy of the fit, close ones.
        start = _shaken(fit, np.random.default_rng(seeds[run])) if run % FRESH_EVERY else None
        if start is None or problem.broken_by(start):
            start = None
        else:
            options["effort"] = DESCENT_EFFORT
        options |= {"method": "search", "seed": seeds[run], "restarts": 1}
        return refit(problem.network, problem.model, start, **options)

    for run, other in enumerate(side_by_side(rival, runs, jobs), 1):
        if show:
            show(f"looking for near ties, run {run} of {runs}")
        found.least = min(found.least, other.criterion)
        key = solution_key(problem, other.partition)
        if key not in seen and other.criterion <= fit.criterion * (1 + found.within):
            seen.add(key)
            same = abs(other.criterion - fit.criterion) <= 1e-11 * other.criterion
            (found.tied if same else found.near).append(other.partition)


def _shaken(fit: Fit, random: np.random.Generator) -> Partition:
    """The fit's partition with the clusters of some units dealt out again."""
    clusters = [cluster.copy() for cluster in fit.partition[: len(fit.mode_nouns)]]
    share = random.uniform(0.1, 0.7)
    for cluster in clusters:
        chosen = random.random(len(cluster)) < share
        cluster[chosen] = random.permutation(cluster[chosen])
    return Partition(*clusters)


def unit_tables(fit: Fit, charges: CellCosts, near: list[Partition]) -> list[pd.DataFrame]:
    """A table for each mode; see `Judgement` for its columns."""
    tables, others = [], {"moves_in_ties": fit.tied_partitions[1:], "moves_in_near": near}
    changes = move_costs(charges.problem, fit.partition)
    for mode, noun in enumerate(fit.mode_nouns):
        cluster, names = fit.partition[mode], shown_clusters(fit, mode)
        totals = charges.by_unit(mode)
        table = pd.DataFrame({"cluster": names[cluster]}, fit.labels[mode].rename(noun))
        if charges.countable:
            table["inconsistencies"] = totals.inconsistent.astype(int)
            table["rate"] = totals.inconsistent / np.where(totals.at_stake, totals.at_stake, np.nan)
        if charges.by_cell.all():
            table["cost"] = _tidied(totals.cost)
        change = changes[mode].copy()
        change[np.arange(len(cluster)), cluster] = np.inf
        margin = change.min(1)
        next_best = pd.Series(pd.array(names[change.argmin(1)]), table.index)
        table["next_best"] = next_best.where(np.isfinite(margin))
        table["margin"] = np.where(np.isfinite(margin), _tidied(margin), np.nan)
        table["tied"] = fit.description.tied[mode]
        table["unsettled"] = fit.unsettled[mode]
        for name, partitions in others.items():
            moved = [placed_elsewhere(cluster, each[mode]) for each in partitions]
            table[name] = np.mean(moved, 0) if moved else 0.0
        tables.append(table)
    return tables


def inconsistencies(fit: Fit, data: Any = None) -> pd.DataFrame:
    """List the cells that break the pattern, block by block.

    Parameters
    ----------
    fit : Fit
        A fit whose blocks are all charged cell by cell.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.

    Returns
    -------
    DataFrame
        A row for each cell, with its labels, value and block, and what it adds to the criterion.
    """
    charges = CellCosts(fit := with_data(fit, data))
    if not charges.by_cell.all():
        names = sorted(set(np.array(fit.types)[~charges.by_cell]))
        raise InputError(
            f"{', '.join(names)} blocks are judged as a whole, so no single cell is at fault. "
            "The fit's block_costs give each block's share."
        )
    if (count := charges.by_block.inconsistent.sum()) > MAX_LISTED_CELLS:
        raise InputError(f"{count:,.0f} cells are inconsistent; a list holds {MAX_LISTED_CELLS:,}.")
    cells = Cells(*map(np.concatenate, zip(*charges.inconsistent(), strict=True)))
    down, across = fit.partition.rows[cells.rows], fit.partition.columns[cells.columns]
    table = pd.DataFrame(
        {
            "row": fit.labels[0][cells.rows],
            "column": fit.labels[1][cells.columns],
            "value": cells.values,
            "row_cluster": shown_clusters(fit, 0)[down],
            "column_cluster": shown_clusters(fit, 1)[across],
            "block": np.array(fit.types)[down, across],
            "cost": _tidied(cells.costs),
        }
    )
    if (titles := item_titles(fit)) is not None:
        table["title"] = titles[cells.columns]
    return table.iloc[np.lexsort((cells.columns, cells.rows, across, down))].reset_index(drop=True)


def item_titles(fit: Fit) -> np.ndarray | None:
    """What each column is about, where the data say."""
    attributes = None if fit.network is None else fit.network.column_attributes
    if attributes is None or "title" not in attributes:
        return None
    return attributes["title"].reindex(fit.labels[1]).fillna("").astype(str).to_numpy()


def _tidied(values: np.ndarray) -> np.ndarray:
    """Without the last digits, which adding up floats disturbs."""
    largest = abs(values[np.isfinite(values)]).max(initial=0)
    return values.round(11 - int(np.log10(largest))) if largest else values

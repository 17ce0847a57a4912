"""A sweep's fits and the k that it suggests, as they are shown and saved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.selection import choosing
from blockfit.analysis.selection.choosing import Choice, Stability
from blockfit.analysis.selection.grid_search import Counts
from blockfit.core import finding
from blockfit.core.blockmodel import k_text
from blockfit.core.fit import Fit
from blockfit.core.result import Part, Result, grid
from blockfit.core.summary import optima_count
from blockfit.core.table import Column, Table, table_of
from blockfit.core.wording import rounded_down

_MODES = ("row", "column")


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """Fits over a range of k and the k to choose, as `sweep` gives them.

    Attributes
    ----------
    fits : list of Fit
        In order of k; `sweep[4, 5]` picks one.
    lengths : list of float
        Each fit's description length in bits.
    one_block_length : float
        That of no partition at all.
    interrupted : bool
        Ctrl-C cut the sweep short, and `fits` holds those that were finished.
    choice : Choice or None
        The stability that was measured, and the k that it points to. None for one-mode data, and
        wherever else the suggestion rests on the description length.
    one_block : Fit or None
        The fit of a single block, if that is the suggestion.
    held_out_errors : dict
        By k, for the fits that have one.
    """

    fits: list[Fit]
    lengths: list[float]
    one_block_length: float
    interrupted: bool = False
    choice: Choice | None = None
    one_block: Fit | None = None
    held_out_errors: dict[Any, float] = field(default_factory=dict)

    def __getitem__(self, k: Any) -> Fit:
        return {fit.k: fit for fit in self.fits}[k]

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def suggested(self) -> Fit:
        """The finest fit whose clusters are stable, or else the single block.

        Without a `choice` it is the fit with the shortest description.
        """
        if self.choice is not None:
            return self.one_block or self[self.choice.k]
        return self.fits[int(np.argmin(self.lengths))]

    @property
    def elbow(self) -> Fit | None:
        """The fit farthest below the straight line from the coarsest fit to the finest."""
        clusters = np.array([sum(_counts(fit.k)) for fit in self.fits])
        values = np.array([fit.criterion for fit in self.fits])
        line = np.interp(clusters, clusters[[0, -1]], values[[0, -1]])
        depth = line - values
        return self.fits[depth.argmax()] if depth.max() > 1e-9 * values.max() else None

    @property
    def reason(self) -> str:
        """Why `suggested` was chosen, in words."""
        if self.choice is None:
            return self._shortest()
        grid = [fit.k for fit in choosing.candidates(self.fits)]
        text = choosing.reason_for(self.choice, grid)
        if len(grid) < len(self.fits):
            text += (
                " The range stops short of a cluster for each row or column, which would be stable "
                "whatever the data."
            )
        return text

    def _shortest(self) -> str:
        best, elbow, shortest = self.suggested, self.elbow, min(self.lengths)
        saved = self.one_block_length - shortest
        text = f"k = {k_text(best.k)} has the shortest description"
        if len(self.fits) > 1:
            second = int(np.argsort(self.lengths, kind="stable")[1])
            lead = self.lengths[second] - shortest
            text += f", {lead:,.1f} bits shorter than k = {k_text(self.fits[second].k)}"
        if saved <= 0:
            return (
                text + ". But no fit is shorter than a single block: the model finds no structure."
            )
        text += f" and {saved:,.0f} bits shorter than a single block."
        ends = zip(*map(_counts, (self.fits[0].k, best.k, self.fits[-1].k)), strict=True)
        if any(least < count == most for least, count, most in ends):
            text += " It lies on the edge of the range, so a larger k may be shorter still."
        if elbow is None:
            return text + " The criterion has no elbow in this range."
        if elbow is best:
            return text + " The elbow of the criterion agrees."
        return text + (
            f" The elbow, after which another cluster gains less than the average, is at "
            f"k = {k_text(elbow.k)}."
        )

    def table(self) -> pd.DataFrame:
        """Give a DataFrame with a row for each fit: its k, criterion, bound and the evidence."""
        names = ["k"] if self.fits[0].one_mode else ["row_clusters", "column_clusters"]
        table = pd.DataFrame([_counts(fit.k) for fit in self.fits], columns=names)
        for name in ("criterion", "lower_bound", "status", "n_optima", "optima_complete"):
            table[name] = [getattr(fit, name) for fit in self.fits]
        table["description_length"] = self.lengths
        if self.held_out_errors:
            table["held_out_error"] = [self.held_out_errors.get(fit.k, np.nan) for fit in self.fits]
        for mode, noun in enumerate(_MODES if self.choice else ()):
            found = [self._stability(fit, mode) for fit in self.fits]
            table[f"{noun}_stability"] = [each.jaccard if each else np.nan for each in found]
        return table

    def _stability(self, fit: Fit, mode: int) -> Stability | None:
        return self.choice.measured.get((fit.k, mode)) if self.choice else None

    def tables(self) -> dict[str, Table]:
        first, data = self.fits[0], self.table()
        kinds = [finding.cluster_noun(first, mode) for mode in (0, 1)]
        marks = {"suggested": self.suggested, "elbow": None if self.choice else self.elbow}
        shown = data.assign(
            status=data["status"] == "optimal",
            partitions=list(map(optima_count, self.fits)),
            mark=[", ".join(name for name in marks if marks[name] is fit) for fit in self.fits],
        )
        columns: dict[str, Column] = dict.fromkeys(
            ("k", "row_clusters"), kinds[0].many.capitalize()
        )
        columns |= {"column_clusters": kinds[1].many.capitalize(), "criterion": "Criterion"}
        if self._has_bounds:
            columns |= {"lower_bound": "Lower bound", "status": "Proved best"}
        columns |= {"partitions": "Equally good partitions", "description_length": ("Bits", ",.1f")}
        columns["held_out_error"] = "Held-out error", ".1%"
        for noun, kind in zip(_MODES, kinds, strict=True):
            stability = f"{kind.one.capitalize()} stability"
            columns[f"{noun}_stability"] = stability, lambda x: f"{rounded_down(x):.2f}"
        title = f"Fits with different numbers of {kinds[0].many}"
        table = table_of(title, " ".join(self._notes()), shown, columns | {"mark": ""})
        return {"fits": table._replace(data=data, keys=len(first.mode_nouns))}

    @property
    def _has_bounds(self) -> bool:
        return any(fit.lower_bound > 0 or fit.status == "optimal" for fit in self.fits)

    def _notes(self) -> tuple[str, str]:
        """On the figures of the fits, and on the evidence for each."""
        nouns = self.fits[0].nouns
        evidence = "Bits are the length of the data's description by the fit; shorter is better."
        if self.held_out_errors:
            evidence += (
                f" The held-out error is the share of hidden {nouns.cell.many} it gets wrong."
            )
        if self.choice:
            evidence += (
                f" Stability is the Jaccard index of the {nouns.cluster(0).one} that resamples "
                "find again least well, from 0 to 1; it is measured only where the choice needs it."
            )
        cost = "The criterion is the cost of what breaks the pattern."
        if self._has_bounds:
            return f"{cost} No partition is below the lower bound.", evidence
        return f"{cost} Each is the least that was found, and none is proved best.", evidence

    def parts(self) -> Iterable[Part]:
        table = self.tables()["fits"]  # in two halves, since it is too wide for a terminal
        k, cut = table.keys, list(table.cells).index("Bits")
        halves = range(cut), [*range(k), *range(cut, table.cells.shape[1])]
        criteria, evidence = (
            grid(table._replace(cells=table.cells.iloc[:, list(columns)]), note)
            for columns, note in zip(halves, self._notes(), strict=True)
        )
        yield evidence
        if self.interrupted:
            yield "Interrupted: these are the fits so far."
        reason = self.reason
        for mode, noun in enumerate(_MODES):
            reason = reason.replace(
                f"{noun} clusters", finding.cluster_noun(self.fits[0], mode).many
            )
        yield f"Suggested: {reason}"
        if self.choice is None and not self.fits[0].one_mode:
            yield (
                "This sweep did not measure stability. On real votes the description goes on "
                "shortening long after the clusters have ceased to be stable."
            )
        yield criteria
        yield f"The method was {self.fits[0].method}, and the random seed {self.fits[0].seed}."

    def fields(self) -> dict[str, Any]:
        fits = []
        for fit, bits in zip(self.fits, self.lengths, strict=True):
            figures: dict[str, Any] = {"description_length": bits}
            figures["held_out_error"] = self.held_out_errors.get(fit.k)
            for mode, noun in enumerate(_MODES):
                stability = self._stability(fit, mode)
                figures[f"{noun}_stability"] = stability and stability._asdict()
            fits.append(fit.fields() | figures)
        return {
            "rule": "stability" if self.choice else "description length",
            "suggested": _plain(self.suggested.k),
            "elbow": self.elbow and _plain(self.elbow.k),
            "reason": self.reason,
            "one_block_length": self.one_block_length,
            "interrupted": self.interrupted,
            "fits": fits,
            "one_block": self.one_block and self.one_block.fields(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Sweep:
        """Rebuild a sweep from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        Sweep
            The sweep, whose fits are without their data.
        """
        fits = [Fit.from_dict(fit) for fit in saved["fits"]]
        lengths = [fit["description_length"] for fit in saved["fits"]]
        errors, measured = {}, {}
        for fit, figures in zip(fits, saved["fits"], strict=True):
            if (error := figures.get("held_out_error")) is not None:
                errors[fit.k] = error
            for mode, noun in enumerate(_MODES):
                if stability := figures.get(f"{noun}_stability"):
                    measured[fit.k, mode] = Stability(**stability)
        one_block = Fit.from_dict(saved["one_block"]) if saved.get("one_block") else None
        choice = Choice(None if one_block else tuple(saved["suggested"]), measured)
        return cls(
            *(fits, lengths, saved["one_block_length"], saved["interrupted"]),
            choice=choice if measured else None,
            one_block=one_block,
            held_out_errors=errors,
        )


def _counts(k: Any) -> Counts:
    return k if isinstance(k, tuple) else (k,)


def _plain(k: Any) -> Any:
    return list(k) if isinstance(k, tuple) else k

"""The optimum as a function of alpha, and the fit on each stretch between its breakpoints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from blockfit.analysis.comparison.agreement import adjusted_rand_of
from blockfit.analysis.fits import Show
from blockfit.analysis.results import counted
from blockfit.analysis.selection.envelope import concave_floor
from blockfit.analysis.selection.tracing import Tracer
from blockfit.core import finding, screen
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.cells import decimal
from blockfit.core.checks import drawn
from blockfit.core.fit import Fit
from blockfit.core.problem import Problem
from blockfit.core.result import Part, Result, grid
from blockfit.core.solver import Outcome
from blockfit.core.table import Column, Table, table_of
from blockfit.core.wording import spelled
from blockfit.data import as_network
from blockfit.errors import InputError
from blockfit.fitting.result import fit_of

ALIKE = 0.8  # Steinley's least acceptable ARI
STRETCHES_SHOWN = 30


class Stretch(NamedTuple):
    """From alpha = `start` to `end` the criterion is alpha * negative + (1 - alpha) * positive.

    negative, positive: the weight of the inconsistent ties of that sign, with any penalties.
    fit: the partition, scored at a round alpha within the stretch.
    proved: it is optimal on the whole stretch.
    """

    start: float
    end: float
    negative: float
    positive: float
    proved: bool
    fit: Fit

    def criterion(self, alpha: float) -> float:
        return alpha * self.negative + (1 - alpha) * self.positive


@dataclass(frozen=True, repr=False, eq=False)
class AlphaPath(Result):
    """The best partition on each stretch of alpha, as `alpha_path` gives it.

    Attributes
    ----------
    stretches : list of Stretch
        In order of alpha. Each has its `start` and `end`, its `fit`, and whether that is `proved`
        to be optimal on the whole stretch.
    reference : float
        The model's own alpha, or the nearest in range; each ARI is against its fit.
    interrupted : bool
        Ctrl-C cut the work short, so some stretches may be missing.
    """

    stretches: list[Stretch]
    reference: float
    interrupted: bool = False

    @property
    def breakpoints(self) -> list[float]:
        """The values of alpha at which the partition changes."""
        return [stretch.end for stretch in self.stretches[:-1]]

    @property
    def proved(self) -> bool:
        """Whether every stretch is proved."""
        return all(stretch.proved for stretch in self.stretches)

    @property
    def stable(self) -> tuple[float, float]:
        """The range of alpha about `reference` in which the partition stays much the same."""
        home = self.at(self.reference)
        unlike = [each for each in self.stretches if not _alike(each, home)]
        starts = [self.stretches[0].start, *(each.end for each in unlike if each.end < home.end)]
        ends = [*(each.start for each in unlike if each.end > home.end), self.stretches[-1].end]
        return starts[-1], ends[0]

    def at(self, alpha: float) -> Stretch:
        """Find the stretch that holds a value of alpha.

        Parameters
        ----------
        alpha : float
            A value within the path.

        Returns
        -------
        Stretch
            At a breakpoint, the stretch that ends there.
        """
        first, last = self.stretches[0].start, self.stretches[-1].end
        if not first <= alpha <= last:
            raise InputError(f"The path runs from alpha {first:g} to {last:g}, not to {alpha:g}.")
        return next(stretch for stretch in self.stretches if alpha <= stretch.end)

    def table(self) -> pd.DataFrame:
        """Give a row for each stretch, with its adjusted Rand index against the reference."""
        table = pd.DataFrame([each[:-1] for each in self.stretches], columns=Stretch._fields[:-1])
        base = self.at(self.reference).fit
        for mode, name in enumerate(["ari"] if base.one_mode else ["ari_rows", "ari_columns"]):
            table[name] = [
                adjusted_rand_of(base.partition[mode], stretch.fit.partition[mode])
                for stretch in self.stretches
            ]
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="stretch"))

    def tables(self) -> dict[str, Table]:
        fit = self.at(self.reference).fit
        cell, words = fit.nouns.cell, screen.type_words(fit)
        note = (
            f"Alpha is the cost of a stray {words['N']} {cell.one} in a {words['P']} block, and "
            f"1 - alpha that of a stray {words['P']} in a {words['N']} block. The adjusted Rand "
            "index (ARI) is 1 for the partition at alpha "
            f"= {self.reference:g}, and about 0 for an unrelated one."
        )
        columns: dict[str, Column] = {"start": ("From alpha", ".4f"), "end": ("To", ".4f")}
        columns |= {"negative": f"Stray {words['N']}", "positive": f"Stray {words['P']}"}
        columns |= {"proved": "Proved best", "ari": ("ARI", ".2f")}
        for mode, name in enumerate(("ari_rows", "ari_columns")):
            columns[name] = f"ARI of {finding.cluster_noun(fit, mode).many}", ".2f"
        title = "The best partition on each stretch of alpha"
        return {"stretches": table_of(title, note, self.table().reset_index(), columns)}

    def parts(self) -> Iterable[Part]:
        home, (least, most) = self.at(self.reference), self.stable
        shown = grid(self.tables()["stretches"])
        if len(shown.rows) <= STRETCHES_SHOWN:
            yield shown
        else:
            yield shown._replace(rows=[shown.rows[at] for at in self._landmarks()])
            yield (
                f"Of {len(shown.rows)} stretches, these are the ones by which the partition has "
                f"changed markedly (ARI below {ALIKE}). "
                f"{spelled('--table', 'table()')} gives them all."
            )
        if self.interrupted:
            yield "Interrupted: some stretches may be missing."
        yield (
            f"{counted(len(self.breakpoints), 'breakpoint')}. The fit at alpha = "
            f"{self.reference:g} holds from {home.start:.4g} to {home.end:.4g}, and its partition "
            f"stays much the same (ARI {ALIKE} or more) from {least:.4g} to {most:.4g}. "
            + ("The whole path is proved. " if self.proved else "")
            + ("" if self.proved else "A stretch that is not proved is the best that was found. ")
            + f"The random seed was {home.fit.seed}."
        )

    def _landmarks(self) -> list[int]:
        """From the reference outwards, each stretch that is unlike the last one taken."""
        home = self.stretches.index(self.at(self.reference))
        taken = [home]
        for outwards in (reversed(range(home)), range(home + 1, len(self.stretches))):
            last = home
            for at in outwards:
                if not _alike(self.stretches[at], self.stretches[last]):
                    taken.append(last := at)
        return sorted(taken)

    def fields(self) -> dict[str, Any]:
        return {
            "breakpoints": self.breakpoints,
            "stable": list(self.stable),
            "proved": self.proved,
            "reference": self.reference,
            "interrupted": self.interrupted,
            "stretches": [each._asdict() | {"fit": each.fit.fields()} for each in self.stretches],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> AlphaPath:
        """Rebuild a path from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        AlphaPath
            The path, whose fits are without their data.
        """
        stretches = [
            Stretch(**each | {"fit": Fit.from_dict(each["fit"])}) for each in saved["stretches"]
        ]
        return cls(stretches, saved["reference"], saved["interrupted"])


def _alike(a: Stretch, b: Stretch) -> bool:
    return min(map(adjusted_rand_of, a.fit.partition, b.fit.partition)) >= ALIKE


def alpha_path(
    data: Any,
    model: Blockmodel,
    method: str = "auto",
    *,
    between: tuple[float, float] = (0.05, 0.95),
    seed: int | None = None,
    show: Show = None,
    **options: Any,
) -> AlphaPath:
    """Find where the optimum changes as alpha varies, and the fit on each stretch between.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    model : Blockmodel
        A signed model. Its alpha is the reference.
    method : str, default "auto"
        As in `blockfit.fit`. "auto" proves the path if it can prove five evenly spaced values, and
        otherwise searches.
    between : (float, float), default (0.05, 0.95)
        The range of alpha, strictly within 0 and 1.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    show : callable, optional
        Called with a line of text as the work goes on.
    **options
        Passed to each `blockfit.fit`.

    Returns
    -------
    AlphaPath
        The breakpoints and the stretches.
    """
    if not 0 < between[0] < between[1] < 1:
        raise InputError(f"alpha must run upwards within 0 and 1, not {between[0]}:{between[1]}.")
    problem = Problem(as_network(data), model.replace(alpha=0.5))
    if (approach := problem.relation.approach) != "signed":
        raise InputError(f"alpha weighs signs, so it has no meaning in {approach} models.")
    low, high = map(decimal, between)
    reference = min(max(decimal(model.alpha), low), high)
    tracer = Tracer(problem, low, high, options | {"method": method, "seed": drawn(seed)}, show)
    interrupted = False
    try:
        tracer.trace(reference)
    except KeyboardInterrupt:
        if not tracer.envelope.lines:
            raise
        interrupted = True
    try:
        stretches = list(_stretches(tracer))
    except KeyboardInterrupt:  # the search is over, so all of it can still be kept
        stretches = list(_stretches(tracer))
    return AlphaPath(stretches, float(reference), interrupted)


def _stretches(tracer: Tracer) -> Iterator[Stretch]:
    whole, options, envelope = tracer.problem, tracer.options, tracer.envelope
    floor = concave_floor(tracer.bounds)
    for line, (start, end) in zip(envelope.lines, pairwise(envelope.knots), strict=True):
        alpha = decimal(float(_roundest(start, end)))  # as a saved fit will hold it
        problem = whole.with_alpha(alpha)
        proved = all(tracer.bounds.get(knot, 0) == line.at(knot) for knot in (start, end))
        stopped = "proved" if proved else "alpha path"
        outcome = Outcome(line.source.partition, floor(alpha) * tracer.unit, stopped)
        fit = fit_of(problem, outcome, options["method"], options["seed"], 0.0, {})
        negative, positive = (float(part * tracer.unit) for part in line[:2])
        yield Stretch(float(start), float(end), negative, positive, proved, fit)


def _roundest(start: Fraction, end: Fraction) -> Fraction:
    """A shortest decimal strictly between the two."""
    middle, scale = (start + end) / 2, 10
    while not start < (alpha := Fraction(round(middle * scale), scale)) < end:
        scale *= 10
    return alpha

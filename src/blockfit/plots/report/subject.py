"""A fit with its data, its picture, and the names by which a page calls its parts."""

from functools import cached_property
from typing import Any

import numpy as np

from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.core import finding, screen
from blockfit.core.answer_names import answer_words, type_names
from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.fit import Fit
from blockfit.core.nouns import Noun, transposed, vote_nouns
from blockfit.core.wording import shortened
from blockfit.data.cast import CellAnswers, cell_answers
from blockfit.data.votes.layouts import LAYOUTS
from blockfit.plots.answers import Picture, categorical_picture, vote_picture
from blockfit.plots.raster import Raster, raster
from blockfit.plots.report.block_types import TYPES

MOST_BINS, MOST_PIXELS = 4_000, 1_000_000
MOST_CLUSTERS = 50  # of a mode, that are described
_TITLE_LENGTH = 70


class Subject:
    """Modes and clusters count from 0.

    voters: the mode that the finding is about. It is the rows, unless votes were transposed.
    """

    def __init__(self, fit: Fit) -> None:
        assert fit.network is not None
        self.network = fit.network.aligned() if fit.one_mode else fit.network
        if "nouns" not in fit.provenance and (nouns := _later_nouns(self.network.provenance)):
            about = fit.provenance | {"nouns": nouns}
            described, ties = fit.description._replace(provenance=about), fit.tied_partitions
            fit = fit.replace(describe=lambda: described, list_ties=lambda: ties)
        self.fit, self.nouns = fit, fit.nouns
        self.signs = type_names(fit.provenance)
        self.modes = range(len(fit.mode_nouns))
        self.voters = self.nouns.voters
        self.sizes = [np.bincount(cluster) for cluster in fit.partition]
        self.titles = [screen.titles_of(fit, mode) for mode in (0, 1)]
        self.headings = [
            [
                screen.cluster_title(self.cluster_noun(mode), name)
                for name in fit.cluster_names(mode)
            ]
            for mode in (0, 1)
        ]

    def cluster_noun(self, mode: int) -> Noun:
        return finding.cluster_noun(self.fit, mode)

    def size(self, mode: int, cluster: int) -> str:
        return self.nouns.units[mode].counted(self.sizes[mode][cluster])

    def titled(self, mode: int, label: object) -> str:
        title = shortened(self.titles[mode].get(str(label), ""), _TITLE_LENGTH)
        return f"{label} ({title})" if title else str(label)

    def members(self, mode: int, cluster: int) -> np.ndarray:
        """Their positions in the data, the most typical first."""
        start = self.sizes[mode][:cluster].sum()
        return self.picture.axes[mode].order[start : start + self.sizes[mode][cluster]]

    def labels(self, mode: int, cluster: int) -> list[str]:
        return list(map(str, self.fit.labels[mode][self.members(mode, cluster)]))

    @cached_property
    def tally(self) -> finding.Tally:
        """All 0 where cells are not counted."""
        return finding.tally(self.fit) or finding.Tally(0, 0, 0)

    @property
    def has_idle_zeros(self) -> bool:
        """Whether some signed cells count neither for nor against the pattern."""
        return self.fit.approach == "signed" and self.tally.neither > 0

    @cached_property
    def raster(self) -> Raster:
        """Not of a categorical fit, whose answers are no quantities."""
        return raster(CellCosts(self.fit), _most_bins(*self.network.shape))

    @cached_property
    def picture(self) -> Picture:
        most = _most_bins(*self.network.shape)
        if self.fit.approach == "categorical":
            return categorical_picture(self.fit, most)
        votes = vote_picture(CellCosts(self.fit), most)
        return votes or Picture(self.raster.axes, self.raster.colours, self.raster.key, [])

    @property
    def is_binned(self) -> bool:
        return any(axis.binned for axis in self.picture.axes)

    @cached_property
    def answers(self) -> CellAnswers | None:
        """Each vote as it was cast. Sparse data too large to draw cell by cell stay sparse."""
        return None if self.is_binned and self.network.is_sparse else cell_answers(self.network)

    @cached_property
    def type_names(self) -> dict[str, str]:
        """What each block type of the fit asks for, in a few words."""
        used = sorted(set(np.ravel(self.fit.types).tolist()))
        if self.fit.approach == "categorical":
            about = self.fit.provenance
            return {x: TYPES[x].name if x == "dnc" else answer_words(about, x) for x in used}
        names = {name: each.name for name, each in TYPES.items()} | self.signs
        if self.fit.approach in HOMOGENEITY:
            names |= {"nul": "values near 0", "com": "values that are alike"}
        return {name: names[name] for name in used}


def _later_nouns(about: dict[str, Any]) -> dict[str, Any] | None:
    """Fits of the first release kept no nouns, but their data tell them when read again."""
    if "filters" not in about or about.get("nouns", {}).get("cell"):
        return about.get("nouns")
    # Only an array that was made from records of votes has filters.
    layouts = (each.nouns for each in LAYOUTS if about.get("source", "").endswith(each.source))
    known = {"nouns": vote_nouns(*next(layouts, ()))}
    readings = about.get("options", {}), about.get("made_from", {}).get("options") or {}
    is_turned = sum(bool(options.get("transpose")) for options in readings) == 1
    return (transposed(known) if is_turned else known)["nouns"]


def _most_bins(rows: int, columns: int) -> tuple[int, int]:
    """The shorter mode stays whole for as long as it can."""
    short = min(rows, columns, int(MOST_PIXELS**0.5))
    long = min(MOST_PIXELS // short, MOST_BINS)
    return (short, long) if rows <= columns else (long, short)

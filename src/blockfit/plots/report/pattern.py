"""The table of blocks: each one's type, and how closely it keeps to it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blockfit.analysis.diagnostics.judging import overall_figures
from blockfit.core import screen
from blockfit.core.blocktypes import CHARGES, HOMOGENEITY
from blockfit.core.wording import capital, percent
from blockfit.plots import style
from blockfit.plots.images import block_looks
from blockfit.plots.report.block_types import TYPES
from blockfit.plots.report.phrases import sentences, series
from blockfit.plots.report.subject import MOST_CLUSTERS, Subject
from blockfit.plots.report.table import Cell, Column, Table

TYPICAL_SHOWN = 3


class Pattern(NamedTuple):
    caption: str
    table: Table


def pattern(subject: Subject) -> Pattern:
    fit = subject.fit
    (texts, colours), words = block_looks(fit), screen.block_texts(fit, with_figures=False)
    by_share = fit.approach in ("signed", "binary", "categorical")
    figures = fit.description.blocks["densities" if by_share else "means"]
    down, across = (range(min(count, MOST_CLUSTERS)) for count in figures.shape)

    def block(at: tuple[int, int]) -> Cell:
        value, colour = float(figures[at]), colours[at]
        return Cell(
            f"{words[at]} {percent(value) if by_share else texts[at]}",
            order=None
            if np.isnan(value)
            else value * (-1 if fit.types[at[0]][at[1]] == "N" else 1),
            style=f"background:{style.hex_code(colour)};color:{style.ink_on(colour)}",
        )

    table = Table(
        "The pattern",
        [
            Column(capital(subject.cluster_noun(0).one)),
            *(Column(subject.headings[1][at], note=subject.size(1, at)) for at in across),
        ],
        [
            [
                Cell(subject.headings[0][row], subject.size(0, row)),
                *(block((row, column)) for column in across),
            ]
            for row in down
        ],
        "grid",
        (*_groups(subject), *_marks(subject, words, bool(np.isnan(figures).any()))),
    )
    cut = f"Only the first {MOST_CLUSTERS} clusters of each kind are shown."
    caption = sentences(
        screen.pattern_key(fit),
        "Each entry is a block of the array below, and is darker where its figure is higher.",
        _overall(subject),
        cut * (max(figures.shape) > MOST_CLUSTERS),
    )
    return Pattern(caption, table)


def _groups(subject: Subject) -> Iterator[tuple[str, str]]:
    """What is in the clusters that the opening has not described."""
    mode = 1 - subject.voters
    headings = [] if subject.fit.one_mode else subject.headings[mode][:MOST_CLUSTERS]
    for cluster, heading in enumerate(headings):
        labels = subject.labels(mode, cluster)
        typical = series(subject.titled(mode, label) for label in labels[:TYPICAL_SHOWN])
        which = "The most typical are" if len(labels) > TYPICAL_SHOWN else "It holds"
        yield heading, f"{which} {typical}."


def _marks(subject: Subject, words: np.ndarray, any_unseen: bool) -> tuple[tuple[str, str], ...]:
    approach, marks = subject.fit.approach, {}
    pairs = zip(np.ravel(subject.fit.types).tolist(), words.ravel().tolist(), strict=True)
    for name, word in sorted(set(pairs)):
        if (
            name == "dnc"
            or approach == "binary"
            or (approach == "signed" and word in ("pos", "neg"))
        ):
            marks[word] = _defined(name)
        elif approach == "valued":
            full = f"A tie counts in full from {subject.fit.model.sufficient:g}."
            marks[word] = sentences(_defined(name), full * (name != "nul"))
        elif approach in HOMOGENEITY:
            marks[word] = (
                f"The block should hold {subject.type_names[name]}."
                if name in CHARGES
                else f"A {TYPES[name].name} block, which is judged by its rows or columns."
            )
    if any_unseen:
        marks["A dash"] = f"The block has no {subject.nouns.cell.one} that counts."
    return tuple(marks.items())


def _defined(name: str) -> str:
    return f"Its type is {TYPES[name].name}. {TYPES[name].meaning}"


def _overall(subject: Subject) -> str:
    fit = subject.fit
    if fit.approach == "categorical" or np.isnan((overall := overall_figures(fit))["any"]):
        return ""
    if fit.approach not in ("signed", "binary"):
        return f"The mean of the whole array is {overall['mean']:.3g}."
    kind, name = "any", "ties"
    if fit.approach == "signed":
        kind, name = "positive", subject.signs["P"]
    return f"Of all the {subject.nouns.cell.many}, {percent(overall[kind])} are {name}."

"""A fit's finding on one screen, for the terminal and for notebooks."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core import finding, summary
from blockfit.core.answer_names import own_words, type_names, value_names
from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.fit_record import FitRecord
from blockfit.core.nouns import Noun
from blockfit.core.result import GAP, WIDTH, Grid, Page, Part
from blockfit.core.typical import can_rank, typical_first
from blockfit.core.wording import (
    capital,
    columns_of,
    listed_within,
    number,
    percent,
    shortened,
    spelled,
)

MOST_LINES = 30
_FEWEST_BLOCKS, _MOST_PATTERNS = 5, 4
_NAME, _LEAST_ABOUT = 20, 24  # widths
_TYPES = {
    "nul": "empty", "com": "full", "reg": "regular", "rre": "row-regular",
    "cre": "column-regular", "rdo": "row-dominant", "cdo": "column-dominant",
    "rfn": "row-functional", "cfn": "column-functional", "den": "dense", "dnc": "left free",
}  # fmt: skip


def parts(fit: FitRecord, lines: int = MOST_LINES) -> Iterator[Part]:
    orders = [typical_first(fit, mode) for mode in range(len(fit.mode_nouns))]
    verdict = _joined(finding.agreement(fit), finding.criterion(fit))

    def showing(most: int) -> list[Part]:
        # Who is in each cluster matters most, so the pattern gives way first.
        blocks = max(most - len(orders[0]), min(most // 3, _FEWEST_BLOCKS), 1)
        grids = [
            _members(fit, 0, orders[0][: most - blocks], fit.nouns.row.many, finding.opening(fit)),
            pattern(fit, orders[-1][:blocks]),
        ]
        return [*grids, f"{verdict}\n{_closing(fit, grids)}"]

    return _fitted_to_screen(showing, lines)


def joint_parts(fit: Any) -> Iterator[Part]:
    places = {name: fit.place_of(name) for name in fit.labels}
    orders = {name: typical_first(*place) for name, place in places.items()}
    opening = f"One partition describes {len(fit.relations)} relations."
    costs = [
        [shortened(name, _NAME), _share_fitting(each), number(each.criterion), f"{weight:g}"]
        for (name, each), weight in zip(fit.relations.items(), fit.weights.values(), strict=True)
    ]
    verdict = f"The criterion, which is the sum of the weighted costs, is {number(fit.criterion)}."

    def showing(most: int) -> list[Part]:
        grids = [
            _members(own, side, orders[name][:most], name, opening * (at == 0))
            for at, (name, (own, side)) in enumerate(list(places.items())[: most + 2])
        ]
        rows = costs[: most + 2]
        caption = _first(len(rows), len(costs), "relations")
        table = Grid(caption, ["Relation", "Fits the pattern", "Cost", "Weight"], rows, (1, 2, 3))
        return [*grids, table, f"{verdict}\n{_closing(fit, grids)}"]

    *opening_parts, closing = shown = list(_fitted_to_screen(showing, MOST_LINES))
    for name, each in list(fit.relations.items())[:_MOST_PATTERNS]:  # as many as there is room for
        blocks = pattern(each, typical_first(each, len(each.mode_nouns) - 1))
        opening_parts.append(blocks._replace(caption=f"{name}. {blocks.caption}"))
        if _lines([*opening_parts, closing]) > MOST_LINES:
            break
        shown = [*opening_parts, closing]
    return iter(shown)


def _lines(parts: list[Part]) -> int:
    return str(Page(parts)).count("\n") + 1


def _fitted_to_screen(showing: Callable[[int], list[Part]], lines: int) -> Iterator[Part]:
    for most in range(lines - 8, 0, -1):
        if _lines(shown := showing(most)) <= lines:
            break
    return iter(shown)


def _share_fitting(fit: FitRecord) -> str:
    counts = finding.tally(fit)
    return percent(counts.fitting / sum(counts)) if counts and sum(counts) else "-"


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _closing(fit: Any, grids: list[Grid]) -> str:
    others = finding.alternatives(fit)
    if any(row[-1].count("*") for grid in grids for row in grid.rows):
        others = _joined(others, "A * marks one that fits just as well elsewhere.")
    seed = "" if fit.seed is None else f"The random seed was {fit.seed}."
    more = f"{spelled('--details', 'details()')} lists every member."
    return _joined(finding.proof(fit), others) + "\n" + _joined(seed, more)


def _first(shown: int, count: int, noun: str) -> str:
    return f"The first {shown} {noun} follow." * (shown < count)


def marked(fit: FitRecord, mode: int, units: np.ndarray) -> list[str]:
    pairs = zip(fit.labels[mode][units], fit.unsettled[mode][units], strict=True)
    return [f"{label}{'*' * int(unsettled)}" for label, unsettled in pairs]


def _members(fit: FitRecord, mode: int, order: list[np.ndarray], units: str, opening: str) -> Grid:
    names, cluster = fit.cluster_names(mode), fit.nouns.cluster(mode)
    units = re.sub(r"\b(row|column)s$", lambda _: fit.nouns.units[mode].many, units)
    headings = [cluster.one.capitalize(), capital(shortened(units, _NAME))]
    rows = [
        [shortened(name, _NAME), f"{len(members):,}"]
        for name, members in zip(names, order, strict=False)
    ]
    room = WIDTH - _width([headings, *rows])
    for row, members in zip(rows, order, strict=True):
        row.append(listed_within(marked(fit, mode, members), room))
    headings.append("Members" + ", the most typical first" * can_rank(fit))
    return Grid(_joined(opening, _first(len(order), len(names), cluster.many)), headings, rows, [1])


def _width(rows: list[list[str]]) -> int:
    return sum(max(map(columns_of, column)) + GAP for column in zip(*rows, strict=True))


def type_words(fit: FitRecord) -> dict[str, str]:
    """A short word for each block type that has one."""
    if fit.approach == "categorical":
        names = value_names(fit.provenance)  # an answer that is a bare number reads as a figure
        numbers = filter(re.compile(r"-?\d+(\.\d+)?").fullmatch, np.unique(fit.types).tolist())
        return {text: names.get(float(text), f'"{text}"') for text in numbers}
    if fit.approach == "signed" and fit.nouns.cell.one == "vote":
        words = own_words(fit.provenance)
        return {"P": words.get("yes", "yes"), "N": words.get("no", "no"), "nul": "none"}
    if fit.approach in HOMOGENEITY:
        return {"nul": "zero", "com": "mean"}
    return {"P": "pos", "N": "neg", "nul": "empty", "com": "full"}


def block_texts(fit: FitRecord, with_figures: bool = True) -> np.ndarray:
    """Each block's type and figure, such as "yes 95%"."""
    words, figures = type_words(fit), summary.block_figures(fit)[1]
    if fit.approach in ("signed", "binary", "categorical"):
        figures = np.array([list(map(percent, row)) for row in fit.densities.to_numpy().tolist()])
    types = np.array([[words.get(name, name) for name in row] for row in fit.types])
    return np.char.add(np.char.add(types, " "), figures) if with_figures else types


def pattern_key(fit: FitRecord, with_figures: bool = True) -> str:
    """How to read `block_texts`."""
    nouns, words, used = fit.nouns, type_words(fit), set(np.ravel(fit.types).tolist())
    pair = tuple(f"each {finding.cluster_noun(fit, mode).one}" for mode in (0, 1))
    if fit.one_mode:
        pair = f"{pair[0]} (down)", f"{pair[1]} (across)"
    if nouns.cell.one == "vote" and fit.approach in ("signed", "categorical"):
        text = f"How {pair[nouns.voters]} votes on {pair[1 - nouns.voters]}"
        figure = "the share of its votes that go that way"
    else:
        figure = {
            "signed": "the share of cells with that sign",
            "binary": "the share of cells that are ties",
            "categorical": "the share of cells with that answer",
        }.get(fit.approach, "their mean")
        text = "The ties of {} to {}".format(*pair)
    text += f", and {figure}" * with_figures
    meanings = {name: _TYPES[name] for name in sorted(used - {*words}) if name in _TYPES}
    if fit.approach == "signed":
        if value_names(fit.provenance):
            meanings |= {words[name]: text for name, text in type_names(fit.provenance).items()}
        if "nul" in used:
            meanings[words["nul"]] = "mostly zeros" + ", with the share that are not" * with_figures
    keys = [f"{word} = {meaning}" for word, meaning in meanings.items() if word != meaning]
    return text + (f" ({'; '.join(keys)})." if keys else ".")


def titles_of(fit: FitRecord, mode: int) -> dict[str, str]:
    """By label, for the units that have one."""
    known = fit.network and (fit.network.column_attributes if mode else fit.network.row_attributes)
    if not isinstance(known, pd.DataFrame) or "title" not in known:
        return {}
    return {str(label): str(title) for label, title in known["title"].dropna().items()}


def pattern(fit: FitRecord, order: list[np.ndarray], with_figures: bool = True) -> Grid:
    """Two-mode blocks are turned, so that each column cluster has a line to say what it holds."""
    mode, texts = 0 if fit.one_mode else 1, block_texts(fit, with_figures)
    texts = texts if fit.one_mode else texts.T
    down, across, nouns = fit.cluster_names(mode), fit.cluster_names(0), fit.nouns
    lines = [[finding.cluster_noun(fit, mode).one.capitalize()]]
    lines += [[shortened(name, _NAME)] for name in down[: len(order)]]
    if mode:
        for line, size in zip(lines, ["Size", *(f"{len(each):,}" for each in order)], strict=True):
            line.append(size)
    room, shown = WIDTH - _width(lines) - _LEAST_ABOUT * mode, 0
    for name, column in zip(across, texts[: len(order)].T.tolist(), strict=True):
        width = max(9, *map(len, column))
        title = cluster_title(nouns.cluster(0), name) if with_figures else name
        cells = [shortened(title, width if not name.isdecimal() else WIDTH), *column]
        if (room := room - max(map(columns_of, cells)) - GAP) < 0 and shown:
            break
        shown += 1
        for line, cell in zip(lines, cells, strict=True):
            line.append(cell)
    if shown < len(across) and with_figures and fit.approach not in HOMOGENEITY:
        return pattern(fit, order, with_figures=False)
    right = range(1, len(lines[0]))
    if mode:
        about = _about(fit, order, max(WIDTH - _width(lines), _LEAST_ABOUT))
        for line, text in zip(lines, about, strict=True):
            line.append(text)
    caption = pattern_key(fit, with_figures)
    cuts = [(len(order), len(down), mode), (shown, len(across), 0)]
    if cut := [
        f"{some} of the {finding.cluster_noun(fit, side).counted(count)}"
        for some, count, side in cuts
        if some < count
    ]:
        caption += f" The table has {' and '.join(cut)}."
    return Grid(caption, lines[0], lines[1:], right)


def cluster_title(noun: Noun, name: str) -> str:
    """Its name, or else such as "Bloc 2"."""
    return f"{capital(noun.one)} {name}" if name.isdecimal() else name


def _about(fit: FitRecord, order: list[np.ndarray], width: int) -> list[str]:
    """A heading, and then for each column cluster what it holds."""
    noun = fit.nouns.column
    if titles := titles_of(fit, 1):
        labels = [str(fit.labels[1][members[0]]) for members in order]
        texts = [shortened(titles.get(label) or label, width) for label in labels]
        return [
            shortened(f"{'Most typical' if can_rank(fit) else 'First'} {noun.one}", width),
            *texts,
        ]
    texts = [listed_within(marked(fit, 1, members), width) for members in order]
    return [shortened(capital(noun.many), width), *texts]

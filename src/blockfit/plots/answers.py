"""The array of votes as they were cast, or of other answers, as a picture.

An answer has a pale colour where it agrees with its block and a dark one where it does not. So the
pattern shows as pale against mid-blue and the exceptions as dark, in grey print too.
"""

from typing import NamedTuple

import numpy as np

from blockfit.analysis.comparison.comparing import joined
from blockfit.analysis.diagnostics.cell_costs import SLAB_CELLS, CellCosts
from blockfit.core.answer_names import answer_words
from blockfit.core.cells import layer_sums
from blockfit.core.fit import Fit
from blockfit.core.partition import Partition
from blockfit.data.cast import Answer, cell_answers
from blockfit.plots import style
from blockfit.plots.raster import AGAINST, Axis, answers_of, axes_of

_YES = (style.POSITIVE_FILL, style.POSITIVE_BREAK)
_NO = (style.NEGATIVE_FILL, style.NEGATIVE_BREAK)
_ABSTAINED = ("#c4c4c4", "#777777")
_AWAY = (style.EMPTY, style.EMPTY)
_OF_VOTES = {"yes": _YES, "no": _NO, "abstain": _ABSTAINED, "absent": _AWAY}
_NO_VOTE = ("absent", "not a member", "no vote recorded", "missing")
_MOST_CELLS = 50_000_000  # of sparse data that may be made dense


class Picture(NamedTuple):
    """An RGB colour for each bin. `key` lists (colour, meaning).

    signs: 1 or -1 in the bins that should carry that sign where there is room, and 0 in others.
    """

    axes: tuple[Axis, Axis]
    colours: np.ndarray
    key: list[tuple[str, str]]
    notes: list[str]
    signs: np.ndarray | None = None


def vote_picture(charges: CellCosts, most: tuple[int, int]) -> Picture | None:
    """Of a signed fit; None unless its cells are known as votes."""
    fit, network = charges.fit, charges.network
    if fit.approach != "signed" or fit.one_mode:
        return None
    if network.is_sparse and np.prod(network.shape, dtype=float) > _MOST_CELLS:
        return None
    if (cast := cell_answers(network)) is None:
        return None
    shades = list(map(_shades_of, cast.answers))
    if "answers" in network.provenance and len(set(shades)) < len(shades):
        return None  # a scale, such as "agree" and "strongly agree", which is drawn by its values
    axes, kinds = axes_of(fit, most), 2 * cast.cells
    for cells in charges.inconsistent():
        kinds[cells.rows, cells.columns] += 1
    counts = _counts(kinds, axes, 2 * len(shades))
    names = [answer.name.replace("missing", "did not vote") for answer in cast.answers]
    signs = np.sign(np.nan_to_num([answer.value for answer in cast.answers]))
    marks = counts[..., 1::2] @ (signs * [each != _AWAY for each in shades])
    picture = _picture(axes, counts, names, shades)
    return picture._replace(notes=_coding(cast.answers, names, shades), signs=marks)


def _shades_of(answer: Answer) -> tuple[str, str]:
    if answer.name.startswith("abstained"):
        return _ABSTAINED
    if answer.name in _NO_VOTE or not abs(answer.value) > 0:
        return _AWAY
    return _YES if answer.value > 0 else _NO


def _coding(answers: list[Answer], names: list[str], shades: list[tuple[str, str]]) -> list[str]:
    """How the model counted the votes that are neither yes nor no."""
    ways: dict[str, list[str]] = {}
    for answer, name, own in zip(answers, names, shades, strict=True):
        if own in (_ABSTAINED, _AWAY) and abs(answer.value) > 0:
            way = "“yes”" if answer.value > 0 else "“no”"
            way += f" with a weight of {abs(answer.value):g}" * (abs(answer.value) != 1)
            ways.setdefault(way, []).append(f"“{name}”")
    return [f"The model treats {joined(merged)} as {way}." for way, merged in ways.items()]


def _counts(kinds: np.ndarray, axes: tuple[Axis, Axis], count: int) -> np.ndarray:
    """(row bins, column bins, kinds)."""
    rows, columns = (axis.bin_of_each_unit() for axis in axes)
    counts = np.zeros((axes[0].bins, axes[1].bins, count), np.int32)
    step = max(SLAB_CELLS // len(columns), 1)
    for first in range(0, len(rows), step):
        slab = slice(first, first + step)
        places = (rows[slab, None] * axes[1].bins + columns) * count + kinds[slab]
        np.add.at(counts.reshape(-1), places.ravel(), np.int32(1))
    return counts


def categorical_picture(fit: Fit, most: tuple[int, int]) -> Picture:
    relation = answers_of(fit)
    assert relation.answers is not None
    rows, columns = axes = axes_of(fit, most)
    bins = Partition(rows.bin_of_each_unit(), columns.bin_of_each_unit())
    counts = layer_sums(relation.layers, bins, (rows.bins, columns.bins), relation.one_mode)
    ordinary, loops = np.split(counts, 2, axis=2)
    counts = ordinary + loops * (relation.diagonal == "ordinary")
    rates = [
        [
            next(c for c in block if c.name == name).options[0]
            for block, name in zip(*row, strict=True)
        ]
        for row in zip(relation.block_weights.choices, fit.types, strict=True)
    ]
    homes = (np.repeat(np.arange(len(x.edges) - 1), np.diff(x.edges)) for x in axes)
    pays = (np.array(rates)[..., : counts.shape[2]] > 0)[np.ix_(*homes)]
    kinds = np.stack([counts * ~pays, counts * pays], -1).reshape(rows.bins, columns.bins, -1)
    unseen = counts.sum(2, keepdims=True) == 0
    names = list(relation.answers.names)
    shades = [*_categorical_shades(names), _AWAY]
    names = [answer_words(fit.provenance, name) for name in names]
    names.append("missing" + " or loop" * relation.one_mode)
    return _picture(axes, np.concatenate([kinds, unseen, 0 * unseen], 2), names, shades)


def _categorical_shades(names: list[str]) -> list[tuple[str, str]]:
    if set(names) <= _OF_VOTES.keys():
        return [_OF_VOTES[name] for name in names]
    if len(names) <= 3:
        return [_YES, _NO, _ABSTAINED][: len(names)]
    colours = style.answer_colours(names).values()
    return [(style.hex_code(style.tint(colour, 0.4)), colour) for colour in colours]


def _picture(
    axes: tuple[Axis, Axis], counts: np.ndarray, names: list[str], shades: list[tuple[str, str]]
) -> Picture:
    """counts: for each bin and answer, the cells that go with their block, and against it."""
    colours = [colour for pair in shades for colour in pair]
    blend = counts @ np.array(list(map(style.rgb, colours))) / counts.sum(2, keepdims=True)
    meanings: dict[str, list[str]] = {}
    for kind in np.flatnonzero(counts.any((0, 1))):
        meanings.setdefault(colours[kind], []).append(style.shortened(names[kind // 2], 40))
    dark = {against for agreeing, against in shades if against != agreeing}
    key = [
        (colour, " or ".join(dict.fromkeys(said)) + f", {AGAINST}" * (colour in dark))
        for colour, said in meanings.items()
    ]
    return Picture(axes, np.clip(blend, 0, 1), key, [])

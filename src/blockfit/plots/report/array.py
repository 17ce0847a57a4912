"""What templates/array.html and the scripts need to show the array."""

import base64
import zlib
from typing import Any

import numpy as np

from blockfit.core.blocktypes import CHARGES
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.raster import answers_of
from blockfit.plots.report.phrases import agreeing, sentences
from blockfit.plots.report.sheets import sheets
from blockfit.plots.report.subject import Subject
from blockfit.plots.report.votes import deed

WITH_SIGNS = ("signed", "binary")


def array(subject: Subject) -> dict[str, Any]:
    nouns, (pages, crowded) = subject.nouns, sheets(subject)
    things = dict.fromkeys([nouns.row.one, nouns.column.one])
    unnamed = " and ".join(dict.fromkeys(nouns.units[mode].many for mode in crowded))
    return {
        "name": f"{capital(nouns.row.many)} by {nouns.column.many}, in order of cluster",
        "introduction": _introduction(subject),
        "prompt": f"Find: {', '.join(things)} or {nouns.cluster(subject.voters).one}",
        "on_paper": sentences(
            f"The array is printed in {len(pages)} parts, from top to bottom." * (len(pages) > 1),
            f"There is no room to name all the {unnamed}. The tables of members list them in the "
            "same order." * bool(unnamed),
        ),
        "sheets": pages,
        "key": subject.picture.key,
        "data": _for_script(subject),
    }


def _is_judged(subject: Subject) -> bool:
    """Whether a single cell can be said to fit or to break the pattern."""
    return subject.fit.approach in (*WITH_SIGNS, "categorical")


def _introduction(subject: Subject) -> str:
    fit, nouns = subject.fit, subject.nouns
    order = "Lines divide the clusters, and within each the most typical members come first."
    layout = f"The {nouns.row.many} run down the page and the {nouns.column.many} across it."
    if fit.one_mode:
        layout = f"Each cell is the tie from the {nouns.row.one} at the side to the one below."
        layout += " A loop is a tie to itself." * any("loop" in x for _, x in subject.picture.key)
    elif nouns.cluster(0).one != "cluster":
        order = order.replace("clusters", f"{nouns.cluster(0).many} and {nouns.cluster(1).many}")
    dark = f"Dark {nouns.cell.many} go against their block, and so break the pattern."
    if white := _white_breaks(subject):
        dark += f" So {agreeing(white, 'does', 'do')} {white:,} of the white ones."
    star = "A star marks a name that is unsettled, since it fits at least as well elsewhere."
    binned = f"The array is large, so each point blends several {nouns.cell.many}."
    return sentences(
        layout,
        order,
        dark if _is_judged(subject) else "Deeper colours are larger values.",
        *subject.picture.notes,
        star * any(flags.any() for flags in fit.unsettled),
        binned * subject.is_binned,
    )


def _white_breaks(subject: Subject) -> int:
    """An absence is white, even where it counts as a no."""
    if subject.fit.approach != "signed" or subject.is_binned:
        return 0
    is_white = np.isclose(subject.picture.colours, style.rgb(style.EMPTY)).all(2)
    return int((subject.raster.broken[is_white] == 1).sum())


def _for_script(subject: Subject) -> dict[str, Any]:
    fit, picture = subject.fit, subject.picture
    categorical = fit.approach == "categorical"
    answers = None if subject.is_binned else subject.answers
    order = np.ix_(*(axis.order for axis in picture.axes))
    means, broken = (
        _of_answers(subject) if categorical else (subject.raster.means, subject.raster.broken)
    )
    return {
        "modes": [_mode(subject, mode) for mode in (0, 1)],
        "oneMode": fit.one_mode,
        "signed": fit.approach == "signed",
        "categorical": categorical,
        "hasSigns": fit.approach in WITH_SIGNS,
        "judged": _is_judged(subject) and not (categorical and subject.is_binned),
        "cells": subject.nouns.cell.many,
        "image": fit.image,
        "types": subject.type_names,
        "wholeTypes": [] if categorical else sorted(subject.type_names.keys() - CHARGES),
        "means": _packed(np.clip(means, -3e38, 3e38), "<f4"),
        "broken": _packed(broken, "<f4"),
        "answers": answers and [capital(deed(subject, each.name)) for each in answers.answers],
        "answerOfCell": answers and _packed(answers.cells[order], "i1"),
    }


def _of_answers(subject: Subject) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value, and whether it is not its block's answer. A bin has neither."""
    fit, relation, axes = subject.fit, answers_of(subject.fit), subject.picture.axes
    assert relation.answers is not None
    if subject.is_binned:
        return (np.zeros((axes[0].bins, axes[1].bins)),) * 2
    values = subject.network.dense().astype(float)
    if fit.one_mode and relation.diagonal != "ordinary":
        np.fill_diagonal(values, np.nan)
    by_name = dict(zip(relation.answers.names, relation.answers.values, strict=True))
    wanted = np.array([[by_name.get(name, np.nan) for name in row] for row in fit.types])
    blocks, order = np.ix_(*fit.partition), np.ix_(*(axis.order for axis in axes))
    broken = (values != wanted[blocks]) & (np.array(fit.types) != "dnc")[blocks]
    return values[order], broken[order]


def _mode(subject: Subject, mode: int) -> dict[str, Any]:
    fit, axis, titles = subject.fit, subject.picture.axes[mode], subject.titles[mode]
    labels = list(map(str, fit.labels[mode][axis.order]))
    return {
        "labels": labels,
        "titles": [titles.get(label, "") for label in labels] if titles else None,
        "unsettled": _packed(fit.unsettled[mode][axis.order], "i1"),
        "starts": axis.starts.tolist(),
        "edges": axis.edges.tolist(),
        "names": fit.cluster_names(mode),
        "headings": subject.headings[mode],
        "sizes": [subject.size(mode, at) for at in range(len(subject.sizes[mode]))],
    }


def _packed(numbers: np.ndarray, kind: str) -> str:
    return base64.b64encode(zlib.compress(numbers.astype(kind).tobytes())).decode()

"""The colour and the figure of each block in the image, for figures and reports."""

import numpy as np

from blockfit.analysis.fits import with_data
from blockfit.core.fit import Fit
from blockfit.core.summary import block_figures
from blockfit.plots import style
from blockfit.plots.raster import answers_of


def block_looks(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Each block's figure as text, and its RGB colour."""
    (known, texts), types = block_figures(fit), np.array(fit.types)
    share = abs(known) / (abs(known).max() or 1)
    if fit.approach == "categorical":
        answers = answers_of(with_data(fit)).answers
        assert answers is not None
        colours = style.tint(style.MUTED, np.full(share.shape, 0.1))
        for name, colour in style.answer_colours(answers.names).items():
            colours[types == name] = style.tint(colour, 0.9 * known[types == name] ** 2 + 0.1)
    elif fit.approach == "signed":
        # A block takes its sign from about a half up, and P stays darker than N in grey.
        share = np.where(known.max() > 0.5, np.clip(2 * share - 1, 0, 1), share)
        colours = style.tint(style.MUTED, 0.08 + 0.3 * share)
        colours[types == "P"] = style.tint(style.POSITIVE, 0.45 + 0.55 * share)[types == "P"]
        colours[types == "N"] = style.tint(style.NEGATIVE, 0.2 + 0.7 * share)[types == "N"]
    else:
        colours = style.tint(style.POSITIVE, 0.06 + 0.94 * share)
        colours[known < 0] = style.tint(style.NEGATIVE, share)[known < 0]
    return texts, colours

import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.image import AxesImage
from proofreading import proofread
from scipy import sparse

import blockfit
from blockfit import Blockmodel, InputError, analysis, plots
from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.core.typical import typical_order
from blockfit.plots import style
from blockfit.plots.raster import raster

AWKWARD = ["$x^$", "$5 or $\\six$", "<b>&amp;", "_hidden", "two\nlines", "w" * 200]
KINDS = {
    "signed": ([-1, 0, 1, np.nan], Blockmodel((2, 3))),
    "one-mode": ([-2, 0, 1], Blockmodel(2)),
    "binary": ([0, 1], Blockmodel((2, 2))),
    "regular": ([0, 1], Blockmodel(2, blocks="regular")),
    "squares": ([0, 1.5, 7], Blockmodel((2, 2), approach="squares")),
    "one empty block": ([0], Blockmodel((1, 1))),
}


def small_fit(kind):
    values, model = KINDS[kind]
    cells = pd.DataFrame(np.random.default_rng(1).choice(values, (6, 6)), AWKWARD, AWKWARD)
    return blockfit.fit(cells, model, "search", seed=1, restarts=1).named({1: "$a^$"}, {1: "$b^$"})


def dealt(cells, k):
    rows, columns = (np.arange(units) % count for units, count in zip(cells.shape, k, strict=True))
    return blockfit.score(cells, Blockmodel(), rows, columns)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("figure", ["array", "image", "graph", "dendrograms"])
def test_every_fit_is_drawn_with_its_text_as_given(kind, figure):
    texts = proofread(getattr(plots, f"plot_{figure}")(small_fit(kind)))
    wanted = "$a^$" if figure == "image" else "$x^$"
    assert any(wanted in text for text in texts)


@pytest.mark.parametrize("kind", ["signed", "one-mode"])
def test_comparisons_and_clusters_are_drawn(kind):
    fit = small_fit(kind)
    pair = analysis.compare(fit, analysis.indirect(fit.network, fit.model))
    for figure in (
        plots.plot_flows(pair),
        plots.plot_arrays(pair),
        plots.plot_graph(fit, units=False),
    ):
        assert any("$a^$" in text for text in proofread(figure))


def test_the_array_shows_each_cell_in_its_colour():
    cells = np.array([[-1, 1, -1], [1, np.nan, 1], [0, -1, 1]])
    fit = blockfit.score(cells, Blockmodel(image="P; N"), [2, 1, 1], [1, 1, 1])
    expected = [
        [style.NEGATIVE_FILL, style.POSITIVE_BREAK, style.NEGATIVE_FILL],
        [style.POSITIVE_FILL, style.MISSING, style.POSITIVE_FILL],
        [style.EMPTY, style.NEGATIVE_BREAK, style.POSITIVE_FILL],
    ]
    expected = np.array(expected)[np.ix_(typical_order(fit, 0), typical_order(fit, 1))]
    shown = plots.plot_array(fit).axes[0].images[0].get_array()
    assert np.allclose(shown, [[to_rgb(colour) for colour in row] for row in expected])


@pytest.mark.parametrize("limits", [{}, {"xlim": (1.3, 9), "ylim": (-1, 4.2)}])
def test_the_cells_are_drawn_as_matplotlib_would_draw_them(limits):
    figure = plots.plot_array(small_fit("signed"))
    figure.axes[0].set(**limits)
    cells, renderer = figure.axes[0].images[0], FigureCanvasAgg(figure).get_renderer()
    ours, theirs = cells.make_image(renderer), AxesImage.make_image(cells, renderer)
    assert ours[1:3] == theirs[1:3]
    assert (abs(ours[0].astype(int) - theirs[0]).max(2) > 1).mean() < 0.05


def test_the_kinds_of_cell_differ_in_grey():
    colours = style.POSITIVE_BREAK, style.NEGATIVE_BREAK, style.POSITIVE_FILL, style.NEGATIVE_FILL
    greys = np.array([to_rgb(colour) for colour in (*colours, style.EMPTY)]) @ [0.3, 0.59, 0.11]
    assert np.diff(greys).min() > 0.1


def test_bins_hold_the_means_of_their_cells():
    cells = np.random.default_rng(0).choice([-1, 0, 0, 1], (40, 30))
    fit = dealt(sparse.csr_array(cells), (2, 3))
    picture = raster(CellCosts(fit), (8, 6))
    rows, columns = (axis.order for axis in picture.axes)
    assert picture.means == pytest.approx(cells[rows][:, columns].reshape(8, 5, 6, 5).mean((1, 3)))


def test_a_huge_sparse_array_is_never_made_dense():
    cells = sparse.random_array((60_000, 50_000), density=2e-5, rng=0, format="csr")
    cells.data = np.sign(cells.data - 0.3)
    fit = dealt(cells, (3, 3))
    plots.plot_array(dealt(cells[:9, :9], (3, 3)))  # compiles
    tracemalloc.start()
    try:
        shown = plots.plot_array(fit).axes[0].images[0].get_array()
        page = plots.report_html(fit, shuffles=0, runs=0, samples=1)
        assert tracemalloc.get_traced_memory()[1] < 400e6
    finally:
        tracemalloc.stop()
    assert max(shown.shape) <= 700 and shown.min() < 0.7 and len(page) < 3e6


@pytest.mark.parametrize(
    ("suffix", "mark"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_saving_is_repeatable_and_leaves_settings_alone(suffix, mark, tmp_path):
    settings, files = dict(matplotlib.rcParams.copy()), []
    for name in "ab":
        plots.save_figure(
            plots.plot_array(small_fit("signed")), path := tmp_path / f"{name}.{suffix}"
        )
        files.append(path.read_bytes())
    assert files[0].startswith(mark) and files[0] == files[1]
    assert dict(matplotlib.rcParams.copy()) == settings


def test_another_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        plots.save_figure(style.new_figure(), tmp_path / "figure.doc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("package", [analysis, plots])
def test_every_listed_name_loads(package):
    assert all(callable(getattr(package, name)) for name in package.__all__)

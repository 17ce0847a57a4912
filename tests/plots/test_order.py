from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import blockfit
from blockfit import Blockmodel, analysis, plots
from blockfit.core.typical import Means, typical_first, typical_order


@pytest.mark.parametrize("shape", [(12, 17), (12, 12)])
def test_the_order_is_that_of_the_profile(shape):
    cells = pd.DataFrame(np.random.default_rng(0).choice([-1, 0, 1, np.nan], shape))
    clusters = [np.arange(units) % 3 for units in dict.fromkeys(shape)]
    fit = blockfit.score(cells, Blockmodel(3 if len(clusters) == 1 else (3, 3)), *clusters)
    found = analysis.profile(fit, top=20)
    for mode, tables in enumerate((found.rows, found.columns)):
        shown = fit.labels[mode][typical_order(fit, mode)]
        assert shown.tolist() == tables.clusters["typical"].sum()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_codes_of_answers_are_not_taken_for_quantities(form):
    # The first row differs twice by a small code, and the second once by a large one.
    cells = np.array([[1, 1, 0, 0], [0, 0, 0, 90], [0, 0, 0, 0], [0, 0, 0, 0]])
    fit = blockfit.score(form(cells), Blockmodel((1, 1), approach="categorical"), [1] * 4, [1] * 4)
    assert typical_order(fit, 0).tolist() == [2, 3, 1, 0]
    assert typical_first(fit, 0)[0].tolist() == [
        2,
        3,
        1,
        0,
    ]  # as the screen and the tables list them


def test_dense_and_sparse_data_have_the_same_distances():
    cells = np.random.default_rng(1).choice([-1, 0, 2.5, np.nan], (12, 17))
    clusters = np.arange(12) % 3, np.arange(17) % 3
    fits = [
        blockfit.score(form(cells), Blockmodel((3, 3)), *clusters)
        for form in (np.array, sparse.csr_array)
    ]
    for mode in (0, 1):
        dense, listed = (Means(fit, mode, False) for fit in fits)
        assert not sparse.issparse(dense.ties) and sparse.issparse(listed.ties)
        assert dense.distances() == pytest.approx(listed.distances())


def test_a_control_character_in_a_label_leaves_an_svg_whole(tmp_path):
    cells = pd.DataFrame([[1, -1, 1], [-1, 1, 1]], ["bell\x07", "b"], list("xyz"))
    fit = blockfit.score(cells, Blockmodel((1, 1)), [1] * 2, [1] * 3)
    plots.save_figure(plots.plot_array(fit), tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")

"""Every figure fits a page, can be read, keeps its labels apart, and has a key."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from proofreading import drawn_texts, overlapping, proofread, unkeyed

import blockfit
from blockfit import Blockmodel, InputError, Network, analysis, plots
from blockfit.core.nouns import vote_nouns
from blockfit.data.coding import Vote
from blockfit.plots import style
from blockfit.plots.lettering import name_lines, width_of

QUICK = {"method": "search", "restarts": 1, "seed": 1, "jobs": 1}
CAST = {Vote.YES: "Yes", Vote.NO: "No", Vote.ABSTAIN: "Abstained", Vote.ABSENT: "Absent"}


def states(count):
    return [
        f"{('Peru', 'Guinea-Bissau', 'United Republic of Jg')[n % 3]} {n}" for n in range(count)
    ]


def assembly(shape, k, as_cast=True):
    """A scored array of votes, in which some blocs are tiny."""
    rng = np.random.default_rng(0)
    rows, columns = (
        np.r_[np.arange(count), rng.integers(count // 2 + 1, size=units - count)]
        for units, count in zip(shape, k, strict=True)
    )
    yes = (np.add.outer(rows, columns) % 2 == 0) ^ (rng.random(shape) < 0.15)
    cast = np.where(yes, Vote.YES, rng.choice(list(CAST)[1:], shape)).astype(np.int8)
    origin = {"coding": "un (yes 1, no -1, abstain -1, absent missing)"}
    origin["nouns"] = vote_nouns("state", "resolution")
    cells = np.where(cast == Vote.ABSENT, np.nan, 2.0 * yes - 1)
    labels = states(shape[0]), [f"38/{n}Q" for n in range(shape[1])]
    network = Network(cells, *labels, provenance=origin, cast=cast if as_cast else None)
    return blockfit.score(network, Blockmodel(), rows, columns)


def key_of(figure):
    (legend,) = figure.legends
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(patch.get_facecolor()) for text, patch in pairs}


@pytest.fixture(scope="module")
def small():
    return assembly((12, 40), (3, 3))


def test_the_proofreader_finds_faults():
    figure = style.new_figure(layout="none")
    axes = figure.add_subplot()
    axes.text(0.5, 0.5, "Guatemala", rotation=45)
    axes.text(0.53, 0.56, "Honduras")
    axes.text(0.56, 0.5, "Peru")  # within the upright box of the first, and clear of its letters
    axes.scatter([0], [0], c="red", marker="s", label="squares")
    axes.scatter([1], [1], c="red", marker="^")
    figure.legend()
    assert overlapping(drawn_texts(figure)) == [("Guatemala", "Honduras")]
    assert len(unkeyed(figure)) == 1


@pytest.mark.parametrize(
    ("shape", "k", "labelled"),
    [((9, 43), (3, 5), True), ((141, 276), (7, 7), False), ((700, 800), (40, 60), False)],
)
def test_the_array_fits_a_page_and_names_what_it_can(shape, k, labelled):
    fit = assembly(shape, k)
    texts = proofread(plots.plot_array(fit))
    assert any(text.startswith("States") for text in texts)
    assert any(text.startswith("Resolutions") for text in texts)
    assert labelled == {*fit.labels[0], *fit.labels[1]}.issubset(t.rstrip("*") for t in texts)
    if k == (7, 7):
        for cluster, (size, _, typical) in analysis.profile(fit).rows.clusters.iterrows():
            assert texts[texts.index(f"Bloc {cluster} ({size})") + 1].startswith(typical[0])


def test_the_array_fits_a_column_or_fills_a_poster():
    fit = assembly((90, 60), (4, 4)).named({1: "The non-aligned movement"}, {2: "Disarmament"})
    assert "Group 2, Disarmament" in " ".join(
        proofread(plots.plot_array(fit, size=(8.5, 14)), (8.5, 14))
    )
    texts = [text.get_text().rstrip("*") for text in plots.plot_array(fit, size=(30, 30)).texts]
    assert {*fit.labels[0], *fit.labels[1]} <= set(texts)
    for size in (17, (17, 2), (17, np.nan)):
        with pytest.raises(InputError):
            plots.plot_array(fit, size=size)


def test_each_vote_has_the_colour_of_its_answer_in_the_key(small):
    figure = plots.plot_array(small)
    key, shown = key_of(figure), figure.axes[0].images[0].get_array()
    labels = [text.get_text().rstrip("*") for text in figure.texts]
    rows, columns = (own.get_indexer([x for x in labels if x in own]) for own in small.labels)
    for (down, across), vote in np.ndenumerate(small.network.cast[np.ix_(rows, columns)]):
        block = small.image[small.rows.iloc[rows[down]] - 1][
            small.columns.iloc[columns[across]] - 1
        ]
        against = vote != Vote.ABSENT and (vote == Vote.YES) != (block == "P")
        assert to_hex(shown[down, across]) == key[CAST[vote] + ", against its block" * int(against)]
    assert "The model treats “abstained” as “no”." in " ".join(labels)
    greys = sorted(style.rgb(colour) @ [0.3, 0.59, 0.11] for colour in key.values())
    assert len(greys) == 7 and np.diff(greys).min() > 0.1


def test_where_only_the_coding_is_known_the_key_says_so():
    fit = assembly((12, 20), (3, 3), as_cast=False)
    assert {"Yes", "No or abstained", "Did not vote"} <= key_of(plots.plot_array(fit)).keys()
    for draw in (plots.plot_image, plots.plot_graph):
        texts = " ".join(proofread(draw(fit)))
        assert "No or abstained" in texts and "ositive" not in texts


def test_a_pdf_embeds_truetype_however_it_is_saved(tmp_path):
    figure = style.new_figure(layout="none")
    figure.text(0, 0, "A")
    figure.savefig(path := tmp_path / "figure.pdf")
    assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()


@pytest.mark.parametrize("most", [1, 2, 5, 99])
def test_a_list_of_names_counts_those_that_it_leaves_out(most):
    lines = name_lines("Bloc", states(30), 2, most)
    names = " ".join(line.text for line in lines).split(", ")
    assert len(lines) <= most and max(width_of(line.text) for line in lines) <= 2
    shown = [name for name in names if name in states(30)]
    assert shown == states(len(shown))
    assert names[len(shown) :] == [f"and {30 - len(shown)} more"] * (len(shown) < 30)


@pytest.mark.parametrize(("units", "k"), [(40, 3), (900, 30)])
def test_flows_name_their_movers(units, k):
    before = pd.Series(np.arange(units) % k, states(units))
    after = before.where(np.arange(units) % 7 > 0, np.random.default_rng(0).integers(k, size=units))
    pair = analysis.compare(before[:-2], after[2:])
    texts = " ".join(proofread(plots.plot_flows(pair)))
    movers = pair.rows.moved.index
    assert len(movers) and (
        all(name in texts for name in movers) or "no room for the other" in texts
    )
    assert all(name in texts for name in movers[: 99 if units == 40 else 1])


@pytest.mark.parametrize("periods", [2, 16])
def test_the_tracking_figure_names_its_movers(periods):
    arrays = {}
    for period in range(periods):
        side = np.where(np.arange(9) < 4 + period % 2, 1, -1)
        cells = np.outer(side, [1, 1, 1, -1, -1, -1])
        arrays[f"{1900 + 5 * period}-{1904 + 5 * period}"] = pd.DataFrame(cells, states(9))
    tracking = analysis.track(arrays, Blockmodel((2, 2)), switch_cost=1, seed=1, effort=0.001)
    texts = proofread(plots.plot_tracking(tracking))
    assert sum(states(9)[4] == text.rstrip("?") for text in texts) == periods - 1


def test_labels_of_a_crowded_map_keep_clear_of_points_and_frame():
    rng = np.random.default_rng(0)
    places = pd.DataFrame(rng.normal(size=(150, 2)) * [1, 3], states(150), ["first", "second"])
    figure = plots.plot_voting_map(places, np.arange(150) % 25)
    texts, axes = proofread(figure), figure.axes[0]
    assert f"There is room to name {len(axes.texts)} of the 150 points." in texts
    assert len(axes.texts) > 40 and "7 smaller clusters (42)" in texts
    for box in (text.get_window_extent() for text in axes.texts):
        assert axes.bbox.count_contains(box.corners()) == 4
        assert not box.count_contains(axes.transData.transform(places))


@pytest.mark.parametrize(("units", "all_named"), [(140, True), (260, False)])
def test_labels_of_a_ring_keep_apart(units, all_named):
    ties = np.roll(np.diag(np.resize([1, -2], units)), 5, 1)
    names = [f"State {n}" for n in range(units)]
    figure = plots.plot_signed_network(
        pd.DataFrame(ties + ties.T, names, names), np.arange(units) % 4
    )
    texts = proofread(figure)
    assert all_named == set(names).issubset(texts) != any("room to name" in t for t in texts)


def methods(_):
    table = {"row clusters": 3, "criterion": [1835.5, 2210], "row ARI": [1, -0.1], "seconds": 0.5}
    return plots.plot_method_table(pd.DataFrame(table, ["direct fit", "correspondence analysis"]))


def path(_):
    ties = pd.DataFrame([[1, 0.8, 0], [0.8, 1, 0.9], [0, 0.9, 1]], states(3), states(3))
    return plots.plot_path(analysis.diplomatic_path(ties, *states(3)[::2]))


OTHERS = {
    "sweep": lambda fit: plots.plot_sweep(
        analysis.sweep(fit.network, "2:3,2:3", resamples=0, **QUICK)
    ),
    "alpha": lambda fit: plots.plot_alpha_path(
        analysis.alpha_path(fit.network, Blockmodel((2, 2)), **QUICK)
    ),
    "shuffles": lambda fit: plots.plot_permutation_test(
        analysis.permutation_test(fit, shuffles=19, seed=1)
    ),
    "pairs": lambda fit: plots.plot_co_membership(analysis.confidence(fit, resamples=3, seed=1)),
    "ideal points": lambda fit: plots.plot_ideal_points(analysis.nominate(fit.network, 1), fit),
    "ties": lambda fit: plots.plot_ties(fit.network, fit),
    "jaccard": lambda fit: plots.plot_jaccard(analysis.jaccard_table(fit.rows, fit.rows)),
    "centrality": lambda fit: plots.plot_centrality(analysis.eigenvector_centrality(fit.network)),
    "allegiance": lambda fit: plots.plot_allegiance(analysis.allegiance_curve(fit.network, 3)),
    "actors": lambda fit: plots.plot_actor_allegiance(
        analysis.allegiance(fit.network, fit.rows), fit
    ),
    "intermediaries": lambda _: plots.plot_intermediaries(pd.Series([900, 30, 1], states(3))),
    "methods": methods,
    "path": path,
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_other_figures(name, small):
    assert proofread(OTHERS[name](small))

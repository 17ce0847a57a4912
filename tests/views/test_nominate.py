import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from blockfit import Blockmodel, InputError, Network, fit, plots, read
from blockfit.analysis import method_table, nominate
from blockfit.analysis.views.ideal_points.likelihood import Likelihood, Space
from blockfit.cli import main
from blockfit.experiments import planted


def random_space(random, voters, votes):
    points, midpoints, spreads = (random.uniform(-0.7, 0.7, (2, n)) for n in (voters, votes, votes))
    return Space(points * [[1], [0.6]], midpoints, spreads, np.array([0.6, 0.5]), 15.0)


def log_odds(space):
    """The published utility, written out."""

    def utility(outcomes):
        offsets = space.points.T[:, None, :] - outcomes.T
        return space.beta * np.exp(-0.5 * ((space.weights * offsets) ** 2).sum(axis=2))

    return utility(space.midpoints - space.spreads) - utility(space.midpoints + space.spreads)


@pytest.fixture(scope="module")
def senate():
    return read("example:senate")


@pytest.fixture(scope="module")
def scaled(senate):
    return nominate(senate)


@pytest.mark.parametrize("beta", [15.0, 70.0])
def test_the_kernel_gives_the_published_likelihood_and_its_derivatives(beta):
    random = np.random.default_rng(1)
    space = replace(random_space(random, 23, 37), beta=beta)
    votes = random.integers(-1, 2, (23, 37))

    def cells(space):
        return -np.logaddexp(0, -log_odds(space) * votes) * abs(votes)

    sums, chances = Likelihood(votes)(space), 1 / (1 + np.exp(-log_odds(space)))
    assert space.chances() == pytest.approx(chances)
    assert sums.by_voter == pytest.approx(cells(space).sum(axis=1), rel=1e-4)
    assert sums.by_vote == pytest.approx(cells(space).sum(axis=0), rel=1e-4)
    changes, step = [], np.array([[0], [1e-6]])
    for slope, name in zip(sums.slopes, ("midpoints", "spreads"), strict=True):
        moved = replace(space, **{name: getattr(space, name) + step})
        assert slope == pytest.approx((cells(moved) - cells(space)).sum(axis=0) / 1e-6, abs=0.02)
        changes.append((log_odds(moved) - log_odds(space)) / 1e-6)
    for found, (a, b) in zip(sums.information, ((0, 0), (0, 1), (1, 1)), strict=True):
        expected = (chances * (1 - chances) * abs(votes) * changes[a] * changes[b]).sum(axis=0)
        assert found == pytest.approx(expected, rel=1e-3, abs=0.01)


def test_simulated_points_are_recovered():
    random = np.random.default_rng(2)
    truth = random_space(random, 80, 400)
    votes = np.sign(log_odds(truth) + random.logistic(size=(80, 400)))
    votes[random.random(votes.shape) < 0.1] = np.nan
    rows = nominate(votes).rows.to_numpy()
    first, second = (abs(np.corrcoef(rows[:, at], truth.points[at])[0, 1]) for at in (0, 1))
    assert first > 0.97 and second > 0.85


def test_the_senate_agrees_with_r(senate, scaled):
    """The figures are those of R's wnominate 1.4; benchmarks/nominate.py compares every point."""
    assert scaled.fits["classified"].tolist() == pytest.approx([0.8945, 0.9063], abs=0.003)
    assert scaled.fits["APRE"].tolist() == pytest.approx([0.706, 0.739], abs=0.01)
    assert scaled.fits["GMP"].tolist() == pytest.approx([0.779, 0.804], abs=0.01)
    by_party = scaled.rows["dimension 1"].groupby(senate.row_attributes["party"])
    assert by_party.quantile(0.95)["D"] < 0 < by_party.quantile(0.05)["R"]


def test_the_published_limits_hold(scaled):
    assert (scaled.rows**2).sum(axis=1).max() <= 1 + 1e-9
    assert (scaled.midpoints**2).sum(axis=1).max() <= 1 + 1e-9


def test_two_extremists_do_not_squeeze_the_rest_together():
    random = np.random.default_rng(3)
    points = np.append(random.uniform(-1, 1, 118), [6, 6])
    sides = (points[:, None] - random.uniform(-1, 2.5, 200)) * random.choice([-3, 3], 200)
    line = nominate(np.sign(sides + random.logistic(size=sides.shape)), 1).rows["dimension 1"]
    assert np.ptp(line[:-2]) > 1 and (line[-2:].abs() == 1).all()


def test_the_tables_give_the_reported_fit(senate, scaled):
    chances, votes = scaled.predict(), senate.to_frame()
    right = ((chances > 0.5) == (votes > 0)).to_numpy()[chances.notna() & votes.notna()]
    assert right.mean() == pytest.approx(scaled.fits["classified"][2])
    assert json.loads(scaled.to_json())["rows"][0]["label"] == senate.row_labels[0]


def test_polarity_only_mirrors(senate, scaled):
    left, high = scaled.rows["dimension 1"].idxmin(), scaled.rows["dimension 2"].idxmax()
    mirrored = nominate(senate, polarity=[left, high])
    pd.testing.assert_frame_equal(mirrored.rows, scaled.rows * [-1, 1])
    pd.testing.assert_frame_equal(mirrored.predict(), scaled.predict())


def test_lopsided_votes_and_rare_voters_are_left_out_and_named(senate):
    votes = senate.to_frame().iloc[:80, :120].fillna(1.0)
    votes.iloc[:, :3] = 1.0
    votes.iloc[10:12, 1], votes.iloc[10, 2] = -1.0, -1.0
    votes.iloc[0, 15:] = np.nan
    found = nominate(votes, polarity=votes.index[5])
    assert found.midpoints["dimension 1"].isna().tolist()[:3] == [True, False, True]
    assert found.rows.index[found.rows.isna().any(axis=1)].tolist() == [votes.index[0]]
    assert (found.rows.iloc[5] > found.rows.mean()).all()
    assert votes.index[0] in str(found) and found.clusters(2).iloc[0] == 3
    with pytest.raises(InputError, match="cannot set the polarity"):
        nominate(votes, polarity=votes.index[0])


def test_every_way_of_holding_the_votes_gives_the_same_points(senate):
    votes = senate.dense()[:40, :100]
    expected = nominate(votes).rows
    for other in (np.nan_to_num(votes), sparse.csr_array(np.nan_to_num(votes)), (votes + 1) / 2):
        pd.testing.assert_frame_equal(nominate(other).rows, expected)


@pytest.mark.parametrize("sizes", [(10, 10), (1, 19), (1, 2)])
def test_two_perfect_blocs_need_no_second_dimension(sizes):
    found = nominate(np.outer(np.repeat([1, -1], sizes), np.tile([1, -1], 15)))
    assert found.fits["classified"].tolist() == [1, 1]
    assert found.rows["dimension 1"].to_numpy() == pytest.approx(
        np.repeat([1, -1], sizes), abs=0.02
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones((30, 30)), {}, "0 divided votes"),
        (np.eye(30) * 5 + 1, {}, "code them first"),
        (np.eye(30), {"dimensions": 0}, "dimensions must be"),
        (np.eye(30), {"lopsided": 2.5}, "lopsided must be"),
        (np.eye(30), {"polarity": "nobody"}, "no row labelled"),
        (np.eye(30), {"polarity": [1, 2, 3]}, "one for each dimension"),
        (Network(sparse.eye_array(6000)), {}, "limited to 5,000"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        nominate(data, **options)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_the_figure_puts_each_placed_voter_in_its_bloc(senate, dimensions):
    votes = senate.to_frame().iloc[:20, :100]
    votes.iloc[0] = np.nan
    found, party = nominate(votes, dimensions), senate.row_attributes["party"][votes.index]
    (axes,) = plots.plot_ideal_points(found, party).axes
    points = axes.get_legend_handles_labels()[0]
    drawn = {marks.get_label()[0]: marks.get_offsets()[:, 0].tolist() for marks in points}
    assert drawn == found.rows["dimension 1"].dropna().groupby(party).agg(list).to_dict()


def test_the_table_of_methods_finds_planted_blocs_by_ideal_points():
    table = method_table(planted((30, 60), (3, 3), noise=0.05).network, Blockmodel((3, 3)))
    assert table["row ARI"]["W-NOMINATE"] == 1


def test_the_command_writes_points_that_the_map_reads(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    court = "example:supreme-court"
    fit(court, Blockmodel((2, 2)), "search", seed=1).save("fit.json")
    options = "--clusters fit.json --json --out points.csv --plot map.svg --min-votes 5"
    assert main(["view", "nominate", court, *options.split()]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["min_votes"] == 5 and (tmp_path / "map.svg").exists()
    assert main(["view", "map", court, "--coordinates", "points.csv", "--json"]) == 0
    for label, point in json.loads(capsys.readouterr().out)["rows"].items():
        assert point == pytest.approx(printed["rows"][label])

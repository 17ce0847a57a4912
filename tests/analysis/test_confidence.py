import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import blockfit
from blockfit import Blockmodel, Constraints, InputError, Network, plots
from blockfit.analysis import Confidence, confidence
from blockfit.cli import main
from blockfit.core.matching import placed_elsewhere
from blockfit.data import partition_table
from blockfit.experiments import planted

QUICK = {"method": "search", "restarts": 4, "seed": 1, "jobs": 1}


def fitted(data, k, **model):
    return blockfit.fit(data, Blockmodel(k, **model), **QUICK)


@pytest.fixture(scope="module")
def noisy():
    return fitted(planted((30, 40), (3, 3), noise=0.3, seed=1).network, (3, 3))


def test_the_figures_of_given_refits():
    fit = blockfit.score(np.ones((5, 2)), Blockmodel(image="P; P"), [1, 1, 1, 2, 2], [1, 1])
    rows = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]])
    result = Confidence(fit, [rows, np.zeros((2, 2), int)], ["", ""], 0)
    assert result.rows.tolist() == [1, 1, 0.5, 1, 1]
    assert result.shares().iloc[2].to_dict() == {1: 0.5, 2: 0.5, "none": 0}
    assert result.clusters()["jaccard"].tolist() == pytest.approx([5 / 6, 5 / 6])
    assert result.co_membership().iloc[2].tolist() == [0.5, 0.5, 1, 0.5, 0.5]
    assert result.units()["next"].fillna(0).tolist() == [0, 0, 2, 0, 0]


def test_stability_is_calibrated_on_planted_arrays():
    """A small form of benchmarks/stability.py."""
    stability, right = [], []
    for seed in range(6):
        truth, random = planted((90, 60), (3, 3), noise=0, seed=seed), np.random.default_rng(seed)
        flipped = random.random((90, 60)) < random.choice([0.1, 0.3, 0.4], (90, 1))
        fit = fitted(truth.network.values * np.where(flipped, -1, 1), (3, 3))
        stability += confidence(fit, resamples=30, seed=seed, jobs=1).rows.tolist()
        right += (~placed_elsewhere(fit.partition.rows, truth.rows - 1)).tolist()
    units = pd.DataFrame({"stability": stability, "right": right})
    bands = units.groupby(np.digitize(stability, [0.7, 0.95])).mean()
    assert len(bands) == 3 and (np.diff(bands["right"]) > 0).all()
    assert (bands["right"] >= bands["stability"] - 0.1).all()


@pytest.mark.parametrize("image", ["free", "P N; P N; N P"])
def test_a_split_that_the_data_do_not_ask_for_is_not_stable(image):
    cells = np.kron([[1, -1], [-1, 1]], np.ones((10, 10)))
    result = confidence(fitted(cells, (3, 2), image=image), resamples=20, seed=1)
    assert not result.clusters()["stable"].all()
    assert confidence(fitted(cells, (2, 2)), resamples=20, seed=1).rows.eq(1).all()


@pytest.mark.parametrize("image", ["free", "staircase"])
def test_a_unit_that_never_votes_is_not_stable(image):
    cells = planted((30, 40), (3, 3), noise=0.05).network.values.copy()
    cells[0] = np.nan
    rows = confidence(fitted(cells, (3, 3), image=image), resamples=40, seed=1).rows
    assert rows[0] < 0.7 and rows[1:].min() > 0.9


def test_repeated_votes_look_stable_unless_they_are_drawn_together():
    cells = np.repeat(planted((40, 12), (3, 3), noise=0.25, seed=2).network.values, 10, axis=1)
    titles = pd.DataFrame({"title": [f"Item {at // 10}" for at in range(120)]})
    titles.loc[::2, "title"] = titles["title"].str.upper()
    fit = fitted(Network(cells, column_attributes=titles), (3, 3))
    alone, by_name, by_list, by_label = (
        confidence(fit, resamples=20, seed=1, groups=groups)
        for groups in (None, "title", np.arange(120) // 10, titles["title"][::-1])
    )
    assert by_name.rows.mean() < alone.rows.mean() - 0.08
    assert by_name.schemes[0].endswith("those with the same title (12 sets)")
    assert by_list.schemes[0].endswith("those in the same given set (12 sets)")
    assert by_name.rows.equals(by_list.rows) and by_name.rows.equals(by_label.rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "year"}, "no attribute 'year'"),
        ({"groups": [1, 2] * 20}, "2 groups"),
        ({"groups": [1, 2]}, "2 groups for 40 columns"),
        ({"row_groups": {"nobody": 1}}, "none of the rows"),
        ({"resamples": 0}, "resamples must be"),
    ],
)
def test_a_mistake_is_named(noisy, options, message):
    with pytest.raises(InputError, match=message):
        confidence(noisy, **options)


def test_the_seed_decides_whatever_jobs_is(noisy):
    one, three, other = (
        confidence(noisy, resamples=12, seed=seed, jobs=jobs).to_json()
        for seed, jobs in ((1, 1), (1, 3), (2, 1))
    )
    assert one == three and json.loads(one)["rows"] != json.loads(other)["rows"]


@pytest.mark.parametrize("is_sparse", [False, True])
def test_one_mode_data_are_resampled_by_pairs(is_sparse):
    def stability(noise):
        data = planted(40, 2, "balance", noise=noise, density=0.6, sparse=is_sparse).network
        return confidence(fitted(data, 2, image="balance"), resamples=10, seed=1)

    clear, noise = stability(0.05), stability(0.5)
    assert clear.rows.min() == 1 and clear.columns.equals(clear.rows)
    assert not noise.clusters()["stable"].any()


def test_constraints_hold_in_every_resample():
    data = sparse.csr_array(np.random.default_rng(0).random((12, 14)) < 0.4)
    rules = {
        "row_constraints": Constraints(together=[(0, 5)]),
        "column_constraints": Constraints(apart=[(1, 2)]),
    }
    result = confidence(fitted(data, (2, 2), **rules), resamples=10, seed=1)
    assert result.co_membership(0).loc[0, 5] == 1 and result.co_membership(1).loc[1, 2] == 0
    assert result.rows.min() < 1


def test_an_interrupt_keeps_the_finished_resamples(noisy):
    def show(text):
        if text.startswith("resample 3"):
            raise KeyboardInterrupt

    result = confidence(noisy, seed=1, jobs=2, show=show)
    assert result.interrupted and result.rows.equals(confidence(noisy, resamples=3, seed=1).rows)


def test_the_stability_of_another_fit_is_not_exported(noisy):
    with pytest.raises(InputError, match="another fit"):
        partition_table(fitted(noisy.network, (2, 2)), confidence=confidence(noisy, resamples=1))


def test_the_command_the_export_and_the_report_agree(noisy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blockfit.write(noisy.network, "votes.csv")
    fitted("votes.csv", (3, 3)).save("fit.json")
    groups = "".join(f"{at % 8};{at}\n" for at in range(40))
    Path("groups.csv").write_text(f"topic;vote\n{groups}")
    for command in (
        "confidence fit.json --seed 1 --units units.csv --plot pairs.svg --out sure.json",
        "export fit.json --partition clusters.csv --network votes.graphml",
        "report fit.json --shuffles 0",
    ):
        assert main([*command.split(), "--resamples", "10", "--groups", "groups.csv"]) == 0
    units, exported = pd.read_csv("units.csv"), pd.read_csv("clusters.csv")
    saved = json.loads(Path("sure.json").read_text())
    assert units["stability"].min() < 1 and units["stability"].equals(exported["stability"])
    assert units["stability"].tolist() == [*saved["rows"].values(), *saved["columns"].values()]
    assert np.allclose(units.filter(like="share_").sum(axis=1), 1)
    assert "stability" in Path("votes.graphml").read_text(encoding="utf-8")
    page, printed = Path("fit.html").read_text(encoding="utf-8"), capsys.readouterr().out
    assert " ".join(printed.partition("Each resample")[0].split()) in page
    assert f"<td>{units['stability'].min():.0%}</td>" in page and "near ties" not in page


def test_a_report_says_when_it_has_no_stability(noisy):
    page = plots.report_html(noisy, resamples=0, shuffles=0, runs=0, samples=2)
    assert "Stability was not measured" in page and ">Stability<" not in page


def test_large_data_get_fewer_resamples_unless_a_number_is_given(monkeypatch):
    fit = fitted(planted((10, 12), (2, 2), noise=0.1, seed=1).network, (2, 2))
    monkeypatch.setattr("blockfit.analysis.inference.resampling.MOST_RESAMPLED_CELLS", 120 * 22)
    assert confidence(fit, seed=1, jobs=1).resamples == 22
    assert confidence(fit, resamples=23, seed=1, jobs=1).resamples == 23

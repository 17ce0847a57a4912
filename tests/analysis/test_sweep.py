import json

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, InputError
from blockfit.analysis import Sweep, confidence, sweep
from blockfit.experiments.generator import planted
from blockfit.plots import plot_sweep

QUICK = {"method": "search", "restarts": 3, "seed": 1, "jobs": 1}


def criteria(result):
    return result.table().pivot(index="row_clusters", columns="column_clusters", values="criterion")


@pytest.mark.parametrize("seed", range(3))
def test_a_free_model_never_rises_with_k_even_with_a_feeble_method(seed):
    cells = np.random.default_rng(seed).choice([-1, 0, 1], (30, 25))
    feeble = {"method": "relocation", "restarts": 1, "seed": seed, "resamples": 0}
    result = sweep(cells, ([2, 3, 6], range(1, 6)), **feeble)
    table = criteria(result).to_numpy()
    assert (np.diff(table, axis=0) <= 0).all() and (np.diff(table, axis=1) <= 0).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("k", "image"),
    [((3, 3), "staircase"), ((4, 4), "staircase"), ((3, 4), "P N P N; N P P N; P P N N")],
)
def test_suggests_the_planted_k(k, image, seed):
    data = planted((60, 80), k, image, noise=0.15, seed=seed).network
    result = sweep(data, "2:5,2:5", **QUICK)
    assert result.suggested.k == k
    assert f"k = {k[0]},{k[1]}. It has the most row clusters that are all stable" in result.reason
    assert "the most column clusters that are stable too" in result.reason


def test_the_suggestion_stays_put_as_the_range_grows_and_whatever_jobs_is():
    data = planted((60, 90), (5, 5), noise=0.2, seed=1).network
    short, wide, wider = (
        sweep(data, f"2:{top},2:{top}", square=True, **QUICK | {"jobs": jobs})
        for top, jobs in ((4, 1), (6, 1), (8, 3))
    )
    assert wide.suggested.k == wider.suggested.k == (5, 5) and "top of the" not in wide.reason
    assert short.suggested.k < (5, 5)
    evidence = ["row_stability", "held_out_error"]
    # Past the planted k, a finer neighbour can lead the wider sweep to a better partition.
    same = wide.table()["criterion"] == wider.table()["criterion"][:5]
    assert same[:4].all()
    assert wide.table()[evidence][same].equals(wider.table()[evidence][:5][same])
    assert wide.table()["held_out_error"].diff()[1:4].max() < 0


def test_says_when_the_suggestion_is_the_top_of_the_range():
    data = planted((30, 40), (3, 3), noise=0.1).network
    assert "top of the range" in sweep(data, "2:3,2:3", square=True, **QUICK).reason


def test_votes_that_recur_are_resampled_together():
    noise = np.repeat(np.random.default_rng(0).choice([-1, 1], (40, 15)), 40, axis=1)
    alone, grouped = (
        sweep(noise, "2,2:4", groups=groups, **QUICK) for groups in (None, np.arange(600) // 40)
    )
    assert alone.suggested.k[0] == 2 and grouped.suggested.k == (1, 1)
    assert "in 15 groups" in grouped.reason


def test_the_stability_is_that_of_confidence():
    result = sweep("example:supreme-court", "3,4", resamples=20, **QUICK)
    jaccard = confidence(result[3, 4], resamples=20, seed=1).clusters()["jaccard"]
    assert result.table()["row_stability"][0] == pytest.approx(jaccard.min()) != 1


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("image", ["free", "balance"])
def test_suggests_the_planted_k_of_one_mode_data(image, symmetric):
    data = planted(60, 4, "balance", noise=0.1, density=0.5, symmetric=symmetric, seed=2).network
    result = sweep(data, range(2, 7), Blockmodel(image=image), **QUICK)
    assert result.suggested.k == result.elbow.k == 4


@pytest.mark.parametrize("approach", ["binary", "squares"])
def test_suggests_the_planted_k_of_unsigned_data(approach):
    random = np.random.default_rng(0)
    pattern = np.kron(np.eye(3), np.ones((15, 20)))
    cells = {
        "binary": abs(pattern - (random.random(pattern.shape) < 0.1)),
        "squares": (1000 + 3 * pattern + random.normal(size=pattern.shape)).round(2),
    }[approach]
    assert sweep(cells, "2:4,2:4", Blockmodel(approach=approach), **QUICK).suggested.k == (3, 3)


@pytest.mark.parametrize("image", ["free", "staircase"])
@pytest.mark.parametrize("positive", [0.5, 0.8])
def test_suggests_the_single_block_for_noise(image, positive):
    noise = np.where(np.random.default_rng(0).random((40, 50)) < positive, 1, -1)
    ranges = "2:4,2:4" if positive == 0.5 else "1:4,1:4"
    result = sweep(noise, ranges, Blockmodel(image=image), square=True, **QUICK)
    assert result.suggested.k == (1, 1) and "No model in this range" in result.reason
    assert result.suggested.criterion == min((noise > 0).sum(), (noise < 0).sum()) / 2
    again = Sweep.from_dict(json.loads(result.to_json()))
    assert again.suggested.k == (1, 1) and str(again) == str(result)
    assert plot_sweep(again).axes


def test_a_cluster_for_each_row_is_not_taken_for_stable():
    noise = np.random.default_rng(0).choice([-1, 1], (9, 40))
    result = sweep(noise, "7:9,4", resamples=20, **QUICK)
    assert result.suggested.k == (1, 1) and "a cluster for each row" in result.reason
    assert plot_sweep(result).axes
    assert "did not measure stability" in str(sweep(noise, "9,4", **QUICK))


def test_without_resamples_the_description_decides():
    noise = np.random.default_rng(0).choice([-1, 1], (40, 50))
    result = sweep(noise, "2:4,2:4", square=True, resamples=0, **QUICK)
    assert "no structure" in result.reason and "did not measure stability" in str(result)


@pytest.mark.parametrize(("stage", "rule"), [("stab", "description length"), ("held", "stability")])
def test_an_interrupt_after_the_fits_keeps_them_all(stage, rule):
    def show(text):
        if text.startswith(stage):
            raise KeyboardInterrupt

    result = sweep("example:supreme-court", "2:3,2", show=show, resamples=20, **QUICK)
    assert result.interrupted and len(result) == 2 and result.to_dict()["rule"] == rule


def test_bounds_stand_beside_values_and_survive_saving():
    result = sweep("example:supreme-court", "2:3,2:3", seed=1)
    assert (result.table()["lower_bound"] == result.table()["criterion"]).all()
    saved = json.loads(result.to_json())
    assert [fit["k"] for fit in saved["fits"]] == [[2, 2], [2, 3], [3, 2], [3, 3]]
    assert str(Sweep.from_dict(saved)) == str(result)
    assert blockfit.Fit.from_dict(saved["fits"][1]).rows.equals(result[2, 3].rows)


def test_the_default_search_repeats_whatever_jobs_is():
    cells = np.random.default_rng(0).choice([-1, 1], (40, 50))
    one, three = (sweep(cells, "3:4,3:4", method="search", seed=1, jobs=n) for n in (1, 3))
    assert all(a.rows.equals(b.rows) for a, b in zip(one, three, strict=True))


def test_fixed_rows_stay_fixed():
    cells, rows = np.random.default_rng(0).choice([-1, 1], (8, 20)), [1, 2] * 4
    result = sweep(cells, "2,2:4", fix_rows=rows, **QUICK)
    assert [fit.rows.tolist() for fit in result] == [rows] * 3


def test_an_interrupt_keeps_the_finished_fits():
    def show(text):
        if text.startswith("fit 3"):
            raise KeyboardInterrupt

    result = sweep("example:supreme-court", "2:3,2:3", show=show, **QUICK)
    assert result.interrupted and len(result) == 2


def test_an_interrupted_fit_ends_the_sweep(monkeypatch):
    real = blockfit.fitting.fit

    def interrupted_at_three(network, model, **options):
        fit = real(network, model, **options)
        return fit.replace(stopped="interrupted") if model.k == (3, 2) else fit

    monkeypatch.setattr(blockfit.fitting, "fit", interrupted_at_three)
    assert [fit.k for fit in sweep("example:supreme-court", "2:4,2", **QUICK)] == [(2, 2)]


@pytest.mark.parametrize(
    ("k", "message"),
    [
        ("2:4", "-k 2:4,2:4"),
        ("4:2,2", "upwards"),
        ("2-4,2", "not a range"),
        ("2:10,2", "larger than the data"),
        ("2:99999999999,2", "at most"),
        ("1:900,1:900", "asks for 810,000"),
    ],
)
def test_a_wrong_range_is_named(k, message):
    with pytest.raises(InputError, match=message):
        sweep("example:supreme-court", k)


def test_time1_meets_the_reference_values(shared):
    result = sweep(shared / "data/unga/time1.csv", "2:7,2:7", method="search", seed=1, resamples=0)
    known = pd.read_csv(shared / "reference_values.csv").query(
        "file == 'unga/time1.csv' and image == 'free'"
    )
    known = known.set_index("k")["criterion"]
    assert len(result) == 36
    assert all(result[k, k].criterion <= known[f"{k},{k}"] for k in range(2, 8))


def test_the_default_bounds_every_fit_and_spares_those_beyond_an_unproved_one():
    noise = planted((60, 70), (3, 3), "free", noise=0.45, seed=5).network
    fits = sweep(noise, "1:3,3:4", seed=1, resamples=0).fits
    by_k = {fit.k: fit for fit in fits}
    assert all(0 < fit.lower_bound <= fit.criterion and fit.method == "auto" for fit in fits)
    assert (by_k[1, 4].status, by_k[3, 3].status) == ("optimal", "feasible")
    assert by_k[1, 4].settings["effort"] is None and by_k[3, 4].settings["effort"] == 0.1
    assert by_k[3, 4].criterion <= by_k[3, 3].criterion <= by_k[2, 3].criterion


def test_a_large_sweep_measures_stability_and_says_that_it_leaves_out_the_folds(
    monkeypatch, caplog
):
    monkeypatch.setattr("blockfit.analysis.selection.sweeps.LARGE_CELLS", 100)
    network = planted((12, 14), (2, 2), noise=0.05, seed=1).network
    with caplog.at_level("INFO", "blockfit"):
        result = sweep(network, "2,2:3", resamples=20, **QUICK)
    assert result.choice is not None and not result.held_out_errors
    assert "Leaving out the held-out errors" in caplog.text

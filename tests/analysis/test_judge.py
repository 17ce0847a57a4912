import json
import threading

import numpy as np
import pandas as pd
import pytest
from cases import FAMILIES, problems
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import blockfit
from blockfit import Blockmodel, InputError, Network
from blockfit.analysis import inconsistencies, judge, permutation_test
from blockfit.analysis.diagnostics import cell_costs
from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.analysis.fits import side_by_side
from blockfit.analysis.inference import shuffling
from blockfit.analysis.inference.shuffling import by_swaps, by_trades
from blockfit.core.problem import Problem
from blockfit.experiments.generator import planted

VOTES = pd.DataFrame(
    [[1, 1, -1, -1], [1, 1, -1, 1], [-1, -1, 1, 1], [-1, np.nan, 1, 1], [1, -1, -1, 1]],
    list("abcde"),
    list("wxyz"),
)


def quick_fit(data, model):
    return blockfit.fit(data, model, "search", seed=1, restarts=2, jobs=1)


@settings(max_examples=100)
@given(problems(families=tuple(FAMILIES)))
def test_cells_add_up_to_the_criterion(problem):
    rows, columns = (
        np.arange(n) % k for n, k in zip(problem.network.shape, problem.k, strict=True)
    )
    fit = blockfit.score(
        problem.network, problem.model, rows, None if problem.relation.one_mode else columns
    )
    charges = CellCosts(fit)
    expected = fit.block_costs.to_numpy() * charges.by_cell
    assert charges.by_block.cost == pytest.approx(expected)
    assert charges.by_unit(1).cost.sum() == pytest.approx(
        expected.sum() * (1 + problem.relation.one_mode)
    )
    if charges.by_cell.all():
        assert inconsistencies(fit)["cost"].sum() == pytest.approx(fit.criterion)


def test_a_case_worked_by_hand():
    fit = blockfit.score(VOTES, Blockmodel(image="P N; N P"), [1, 1, 2, 2, 1], [1, 1, 2, 2])
    result = judge(fit.named(["for", "against"]), shuffles=0, seed=1)
    assert (result.inconsistent, result.at_stake) == (3, 19)
    breaks = result.breaks()[["row", "column", "value", "row_cluster", "block"]]
    assert breaks.to_numpy().tolist() == [
        ["e", "x", -1, "for", "P"],
        ["b", "z", 1, "for", "N"],
        ["e", "z", 1, "for", "N"],
    ]
    assert result.rows["inconsistencies"].tolist() == [0, 1, 0, 0, 2]
    assert result.rows["margin"].tolist() == [2, 1, 2, 1.5, 0]
    assert result.rows.loc["e", ["next_best", "tied"]].tolist() == ["against", True]
    assert result.rows["moves_in_ties"].loc[lambda share: share > 0].index.tolist() == ["e"]
    assert result.columns.loc["x", "rate"] == 1 / 4
    assert result.blocks["density"].tolist() == [5 / 6, 4 / 6, 1, 1]
    assert result.blocks["overall_density"].tolist() == [11 / 19, 8 / 19, 8 / 19, 11 / 19]
    assert "no verdict" in result.verdict and json.loads(result.to_json())["inconsistent"] == 3


def test_rates_of_signed_data_leave_out_the_zeros():
    fit = blockfit.score([[1, 1, 0, 0, 0, -1]], Blockmodel(), [1], [1] * 6)
    result = judge(fit, shuffles=0, runs=0)
    assert result.at_stake == 3 and result.rows["rate"].tolist() == [1 / 3]


def test_pre_against_both_kinds_of_random_partition():
    # With an image of P N, a random partition's expected criterion follows from the sizes.
    cells = np.tile([1] * 9 + [-1], (4, 1))
    fit = blockfit.score(cells, Blockmodel(image="P N"), [1] * 4, [1] * 9 + [2])
    chance = judge(fit, shuffles=0, samples=1000, runs=0, seed=1).chance
    assert chance["criterion"].tolist() == pytest.approx([10, 3.6], rel=0.05)
    assert (chance["pre"] == 1).all() and (chance["ari_columns"].abs() < 0.05).all()


def test_a_poor_partition_is_told_so():
    fit = blockfit.score(VOTES, Blockmodel(), [1, 2, 1, 2, 1], [1, 2, 1, 2])
    assert "A better partition exists" in judge(fit, shuffles=0, seed=1).stability


def relation_of(network, one_mode):
    return Problem(network, Blockmodel(1 if one_mode else (1, 1), approach="signed")).relation


@pytest.mark.parametrize("method", [by_swaps, by_trades])
@given(
    st.integers(0, 10**6), st.sampled_from(["two-mode", "directed", "undirected"]), st.booleans()
)
def test_shuffles_keep_the_values_of_every_row_and_column(method, seed, kind, is_sparse):
    random = np.random.default_rng(seed)
    cells = random.choice([-1, 0, 1, 2, np.nan], (14, 14), p=random.dirichlet([9, 9, 9, 2, 1]))
    if kind == "undirected":
        cells = np.triu(cells) + np.triu(cells, 1).T
    network = Network(sparse.csr_array(cells) if is_sparse else cells)
    shuffle = method(relation_of(network, kind != "two-mode"), 0.0, random)
    for shuffled, moved in (shuffle(random), shuffle(random)):
        after = shuffled.dense()
        assert moved > 0.1
        assert (np.isnan(after) == np.isnan(cells)).all()
        for axis in (0, 1):
            np.testing.assert_array_equal(np.sort(after, axis), np.sort(cells, axis))
        if kind != "two-mode":
            np.testing.assert_array_equal(after.diagonal(), cells.diagonal())
        if kind == "undirected":
            np.testing.assert_array_equal(after, after.T)


@pytest.mark.parametrize("method", [by_swaps, by_trades])
@pytest.mark.parametrize(
    ("cells", "undirected", "arrays"),
    [
        (np.eye(3), False, 6),
        ([[1, 1, 0], [0, 1, 1], [1, 0, 0]], False, 5),
        ([[0, 1, 2, 0], [1, 0, 0, 2], [2, 0, 0, 1], [0, 2, 1, 0]], True, 6),
    ],
)
def test_shuffles_are_uniform(method, cells, undirected, arrays):
    random = np.random.default_rng(0)
    shuffle = method(relation_of(Network(np.array(cells, float)), undirected), 0.0, random)
    drawn = [shuffle(random)[0].dense().tobytes() for _ in range(100 * arrays)]
    counts = pd.Series(drawn).value_counts()
    assert len(counts) == arrays and counts.min() > 70


def test_a_close_call_gets_the_longer_search_and_jobs_change_nothing():
    noise = np.random.default_rng(0).choice([-1, 1], (30, 40))
    blocks = planted((30, 40), (3, 3), noise=0.1, seed=1).network
    for cells, runs in ((noise, 3), (blocks, 1)):
        fit = quick_fit(cells, Blockmodel((3, 3)))
        one, three = (judge(fit, shuffles=19, samples=5, seed=1, jobs=jobs) for jobs in (1, 3))
        assert one.test.runs == runs and one.to_json() == three.to_json()


def test_an_interrupt_ends_the_fits_of_other_threads():
    stopped, begun = [], threading.Event()

    def task(number, **options):
        if number == 1:
            begun.wait(30)
            raise KeyboardInterrupt
        if number == 2:
            begun.set()
            cells = np.random.default_rng(0).choice([-1, 1], (30, 40))
            fit = blockfit.fit(cells, Blockmodel((3, 3)), "search", time_limit=30, **options)
            stopped.append(fit.stopped)

    with pytest.raises(KeyboardInterrupt):
        list(side_by_side(task, 3, jobs=2))
    assert stopped == ["interrupted"]


def test_noise_fails_the_permutation_test_although_its_pre_is_noteworthy():
    verdicts = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        odds = np.exp(1 + random.normal(size=(30, 1)) + random.normal(size=40))
        noise = np.where(random.random(odds.shape) < odds / (1 + odds), 1, -1)
        fit = quick_fit(noise, Blockmodel((3, 3), "staircase"))
        result = judge(fit, shuffles=19, samples=10, runs=0, seed=seed, jobs=1)
        assert result.chance["pre"].min() > 0.2
        verdicts.append(result.test.structured)
    assert sum(verdicts) <= 3  # one in twenty is expected


@pytest.mark.parametrize(("shape", "k"), [((30, 40), (3, 3)), (30, 3)])
@pytest.mark.parametrize("signed", [True, False])
def test_planted_blocks_pass_it(shape, k, signed):
    cells = planted(shape, k, "balance", noise=0.15, seed=1).network.dense()
    test = permutation_test(
        quick_fit(cells if signed else cells > 0, Blockmodel(k)), shuffles=19, seed=1
    )
    assert test.p_value == 0.05 and "does not show separate blocs" in test.verdict


def test_data_that_cannot_be_shuffled_get_no_verdict():
    fit = quick_fit(np.random.default_rng(0).normal(size=(8, 8)), Blockmodel((2, 2)))
    test = permutation_test(fit, shuffles=19, seed=1)
    assert not test.structured and not test.conclusive and "no verdict" in test.verdict


def test_too_few_shuffles_are_refused():
    with pytest.raises(InputError, match="from 19 up"):
        judge(quick_fit(VOTES, Blockmodel((2, 2))), shuffles=5)


def test_regular_blocks_blame_no_single_cell():
    fit = quick_fit("example:southern-women", Blockmodel(image="reg nul; nul reg"))
    result = judge(fit, shuffles=0, samples=5, runs=3, seed=1)
    assert result.inconsistent is None and "rate" not in result.rows and "margin" in str(result)
    with pytest.raises(InputError, match="judged as a whole"):
        result.breaks()


def test_a_test_that_is_too_large_is_left_out_and_the_rest_is_run(monkeypatch):
    fit = quick_fit(planted((20, 30), (2, 2), noise=0.2, seed=1).network, Blockmodel((2, 2)))
    ties = min((fit.network.values == sign).sum() for sign in (1, -1))
    options = {"samples": 5, "runs": 6, "seed": 1, "jobs": 1}
    monkeypatch.setattr(shuffling, "MAX_TIES", 50)
    monkeypatch.setattr(shuffling, "MAX_SHUFFLED_TIES", 25 * ties)
    result = judge(fit, **options)
    assert result.test is None and "left out" in result.verdict and "19 to 25" in result.verdict
    assert result.rows.equals(judge(fit, shuffles=0, **options).rows)
    assert judge(fit, shuffles=25, **options).test.structured
    with pytest.raises(InputError, match="too large for 26 shuffles"):
        permutation_test(fit, shuffles=26)
    monkeypatch.setattr(shuffling, "MAX_SHUFFLED_TIES", 18 * ties)
    assert "random sample" in judge(fit, shuffles=19, **options).verdict


@pytest.mark.parametrize("values", [(-1, 0, 1, np.nan), range(-6, 6)])
def test_sums_are_the_same_by_counting_values_and_in_slabs(monkeypatch, values):
    cells = np.sort(np.random.default_rng(0).choice(values, (12, 9)), 0)  # some values come late
    rows, columns = np.arange(12) % 3, np.arange(9) % 2
    fit = blockfit.score(cells, Blockmodel(alpha=0.3), rows, columns)
    monkeypatch.setattr(cell_costs, "SLAB_CELLS", 20)
    counted = CellCosts(fit).by_unit(1)
    monkeypatch.setattr(cell_costs, "FEW_VALUES", 0)
    assert np.array(counted) == pytest.approx(np.array(CellCosts(fit).by_unit(1)))
    assert counted.cost.sum() == pytest.approx(fit.criterion)

"""The two-mode solver, as its callers see it."""

import itertools
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from cases import CONSTRAINTS, brute_force, problems
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import blockfit
from blockfit.clock import clock
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.constraints import Constraints
from blockfit.core.criterion import evaluate
from blockfit.core.network import Network
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.symmetry import solution_key
from blockfit.errors import ImpossibleModel
from blockfit.models.two_mode import refusal, search, solve
from blockfit.models.two_mode.model import model_of
from blockfit.models.two_mode.ties import Ties

ANY = st.one_of(problems(one_mode=False), problems(one_mode=False, constraints=CONSTRAINTS))


def noisy(shape, k, image, seed=0, values=(-1, 1), **more):
    ties = np.random.default_rng(seed).choice(values, shape)
    return Problem(Network(ties), Blockmodel(k, image=image, **more))


def dealt_out(problem):
    return Partition(
        *(np.arange(n) % k for n, k in zip(problem.network.shape, problem.k, strict=True))
    )


def optimum_by_rows(problem, least_columns=1):
    """Tries every row partition and image, and matches columns to the clusters that need them."""
    costs, (k, column_k) = problem.relation.costs, problem.k
    layers, best = costs.ordinary(), np.inf
    options = costs.options[..., :2]
    picks = [list(itertools.product(*map(range, counts))) for counts in costs.option_counts.T]
    for rows in itertools.product(range(k), repeat=layers.shape[1]):
        if len(set(rows)) < k:
            continue
        sums = np.eye(k, dtype=int)[list(rows)].T @ layers
        lines = [
            np.einsum("pat,taj->pj", options[range(k), cluster, picks[cluster]], sums)
            for cluster in range(column_k)
        ]
        for table in map(np.array, itertools.product(*lines)):
            if (cheapest := table.min(0)).sum() < best:
                extra = np.repeat(table - cheapest, least_columns, 0)
                best = min(best, cheapest.sum() + extra[linear_sum_assignment(extra)].sum())
    return int(best) * costs.unit


@settings(max_examples=120)
@given(ANY)
def test_optimum_and_all_optima_match_brute_force(problem):
    assert refusal(problem) is None
    optimum, keys = brute_force(problem)
    if optimum is None:
        with pytest.raises(ImpossibleModel):
            solve(problem, Budget(), None)
        return
    outcome = solve(problem, Budget(), None)
    assert problem.broken_by(outcome.partition) is None
    assert outcome.bound <= optimum
    if not problem.relation.costs.exact:
        return
    assert outcome.stopped == "proved"
    assert outcome.bound == evaluate(problem, outcome.partition).criterion == optimum
    listed = solve(problem, Budget(max_optima=40), outcome.partition)
    found = {solution_key(problem, each) for each in listed.optima}
    assert found <= keys
    assert len(found) == len(listed.optima) == min(len(keys), 40)
    assert listed.complete == (len(keys) <= 40)


@settings(max_examples=15)
@given(problems(one_mode=False, rounded=True))
def test_rounded_costs_give_a_bound_and_no_complete_list(problem):
    outcome = solve(problem, Budget(max_optima=5), None)
    assert outcome.bound <= brute_force(problem)[0]
    assert problem.relation.costs.exact or not (outcome.complete or outcome.stopped == "proved")


@pytest.mark.parametrize(
    ("shape", "k", "image", "values", "least"),
    [
        ((6, 70), (3, 5), "staircase", (-1, 1, 1, 1), 1),
        ((6, 40), (3, 4), "staircase", (-1, 1, 1), 9),
        ((5, 12), (4, 11), "staircase", (-2, 0, 1), 1),
        ((7, 40), (3, 3), "balance", (-900, 0, 35, 1000), 1),
        ((5, 900), (3, 3), "staircase", range(-3000, 3000, 7), 1),
        ((8, 50), (2, 3), "free", (-1, 0, 1), 1),
        ((5, 35), (3, 2), "free", (-3, -1, 2), 12),
        ((5, 40), (3, 2), "free", (-(10**9), 7, 10**9), 1),
        ((6, 40), (3, 3), "? P N; N ? nul; P N ?", (-1, 0, 1), 1),
    ],
)
def test_wide_arrays_match_enumeration_of_the_rows(shape, k, image, values, least):
    rules = Constraints(min_size=least)
    problem = noisy(shape, k, image, values=values, column_constraints=rules)
    assert solve(problem, Budget(), None).bound == optimum_by_rows(problem, least)


@pytest.mark.parametrize(
    ("heaviest", "dtype"),
    [(5000, np.int16), (2**14 - 2, np.int16), (2**14, np.int32), (2**30 - 2, np.int32)],
)
def test_sums_in_narrow_tables_do_not_wrap(heaviest, dtype):
    """A sum that wraps is too low, which a whole solve survives, so this reads the doll's value."""
    weights = heaviest - np.arange(300)
    ties = -np.stack([weights - 1, np.ones_like(weights)])
    rules = Constraints(outside=dict.fromkeys(range(1, 301), 2))
    model = Blockmodel((1, 2), image="P N", column_constraints=rules)
    problem = Problem(Network(np.column_stack([[-1, -1], ties])), model)
    dolls = search.RussianDoll(model_of(problem, False), Ties(problem, False).whole, np.arange(2))
    dolls.run(10**6)
    assert dolls.rows.base.dtype == dtype and dolls.solved() == (0, weights.sum())


@pytest.mark.parametrize("seed", range(4))
def test_a_free_image_has_one_optimum_whichever_mode_is_branched_on(seed):
    ties = np.random.default_rng(seed).choice([-2, -1, 0, 1, 2], (9, 9))
    bounds = {
        solve(Problem(Network(each, two_mode=True), Blockmodel((5, 5))), Budget(), None).bound
        for each in (ties, ties.T)
    }
    assert len(bounds) == 1


def test_twins_are_kept_apart_where_a_cluster_needs_one():
    ties = np.array([[1, -1, 1], [1, -1, 1], [-1, -1, 1], [-1, -1, -1]])
    # Copies of the columns make the search branch on the rows, where the twins are.
    for copies in (1, 4):
        network = Network(np.tile(ties, copies))
        apart, merged = (
            solve(Problem(network, model), Budget(), None)
            for model in (
                Blockmodel((3, 3), image="staircase"),
                Blockmodel(
                    (3, 3), image="staircase", row_constraints=Constraints(together=[(0, 1)])
                ),
            )
        )
        assert apart.bound == optimum_by_rows(
            Problem(network, Blockmodel((3, 3), image="staircase"))
        )
        assert copies > 1 or (apart.bound, merged.bound) == (1, 1.5)


@pytest.mark.parametrize(
    ("image", "max_optima"), [*itertools.product(["staircase", "free"], [0, 50])]
)
def test_threads_find_what_one_finds(monkeypatch, image, max_optima):
    monkeypatch.setattr(search, "SEARCH", search.SEARCH._replace(worth_sharing=0))
    monkeypatch.setattr(search, "SLICE", 30_000)
    for seed in range(3):
        problem = noisy((13, 16), (3, 3), image, seed)
        alone, shared = (
            solve(problem, Budget(jobs=n, max_optima=max_optima), None) for n in (1, 3)
        )
        assert alone.bound == shared.bound == evaluate(problem, shared.partition).criterion
        assert (len(alone.optima), alone.complete) == (len(shared.optima), shared.complete)


def test_effort_gives_one_outcome_for_any_jobs_and_more_effort_a_better_bound():
    problem = noisy((50, 60), (3, 3), "staircase")
    little, one, three = (
        solve(problem, Budget(effort=effort, jobs=jobs), dealt_out(problem))
        for effort, jobs in ((0.01, 1), (0.3, 1), (0.3, 3))
    )
    assert one.stopped == "work limit"
    assert 0 < little.bound < one.bound == three.bound
    assert all(map(np.array_equal, one.partition, three.partition))
    assert sum(engine["effort"] for engine in one.statistics["engines"].values()) < 0.4


def test_each_reason_to_stop_is_honoured_and_reported():
    problem = noisy((60, 70), (4, 4), "staircase")
    start = dealt_out(problem)
    value = evaluate(problem, start).criterion
    budget = Budget(deadline=clock() + 0.3)
    timed = solve(problem, budget, start)
    assert timed.stopped == "time limit"
    assert budget.monitor.bound == timed.bound < budget.monitor.criterion <= value
    reached = solve(problem, Budget(target=float(value) - 1), start)
    assert reached.stopped == "target"
    assert evaluate(problem, reached.partition).criterion <= value - 1
    budget = Budget()
    budget.monitor.interrupted = True
    assert solve(problem, budget, start).stopped == "interrupted"


def test_a_vast_sparse_array_gets_a_bound_without_being_filled_in():
    random = np.random.default_rng(0)
    ties = sparse.random_array((60_000, 20_000), density=2e-4, rng=random, format="csr")
    ties.data[:] = 1
    problem = Problem(Network(ties), Blockmodel((3, 3)))
    start = dealt_out(problem)
    value = evaluate(problem, start).criterion
    tracemalloc.start()
    outcome = solve(problem, Budget(effort=0.05), start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < outcome.bound <= value
    assert peak < 100e6


def test_an_image_with_too_many_patterns_still_gets_a_bound():
    problem = noisy((30, 200), (16, 16), "free")
    outcome = solve(problem, Budget(effort=0.2), dealt_out(problem))
    assert 0 < outcome.bound < evaluate(problem, outcome.partition).criterion


@pytest.mark.parametrize(
    ("file", "k", "image", "optimum"),
    [
        ("classic/scotus_2000_9x26", (2, 3), "free", "14.5"),
        ("classic/scotus_2000_9x26", (3, 3), "free", "10.5"),
        ("classic/scotus_2000_9x26", (4, 7), "free", "5"),
        ("classic/southern_women_18x14", (2, 3), "free", "52"),
        ("planted/staircase_20x40_k4", (4, 4), "staircase", "77.5"),
        ("planted/staircase_141x276_k7", (7, 7), "staircase", "1954.5"),
        ("unga/time1", (2, 2), "free", "2742.5"),
        ("unga/time2", (2, 2), "staircase", "982.5"),
    ],
)
def test_known_optima_are_proved_from_a_cold_start(shared, file, k, image, optimum):
    problem = Problem(blockfit.read(shared / f"data/{file}.csv"), Blockmodel(k, image=image))
    outcome = solve(problem, Budget(), None)
    assert (outcome.stopped, outcome.bound) == ("proved", Fraction(optimum))

"""The bound that leaves one mode free: at no moment is it above the optimum."""

import dataclasses
import itertools
import math

import numpy as np
import pytest
from cases import CONSTRAINTS, brute_force, problems
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import blockfit
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.network import Network
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.threads import ALONE
from blockfit.models.incumbent import Incumbent
from blockfit.models.two_mode import solve
from blockfit.models.two_mode.model import model_of
from blockfit.models.two_mode.p_median import all_sizes_witness, range_witness, sharing
from blockfit.models.two_mode.p_median.all_sizes import AllSizes
from blockfit.models.two_mode.p_median.engine import DEFAULTS, PMedianBound, best_side
from blockfit.models.two_mode.p_median.patterns import PatternCosts, relaxed_rates
from blockfit.models.two_mode.p_median.pricing import first_ranges, most_gain
from blockfit.models.two_mode.p_median.size_range import SizeRange, pair_costs
from blockfit.models.two_mode.ties import Ties

QUICK = dataclasses.replace(
    DEFAULTS,
    enough_updates=1,
    most_updates=4,
    rounds_per_witness=3,
    range_rank=16,
    range_steps=5,
    settling_steps=10,
)
ARRAYS = st.integers(0, 2**32), st.sampled_from([1, 40, 10**11]), st.sampled_from([0, 0.01, 5])


def never():
    return False


def bounds_on_the_way(problem, flipped, groups=1, turns=14, parameters=QUICK):
    model = model_of(problem, False)
    model, rates = model.transposed() if flipped else model, relaxed_rates(model.rates)
    ties = Ties(problem, flipped)
    if rates is None or not 1 < model.k[1] < ties.shape[1] // groups:
        return []
    engine = PMedianBound(ties, rates, model.k[1], Incumbent(problem, Budget()), groups, parameters)
    bounds = []
    while len(bounds) < turns and not engine.spent:
        engine.advance(1, ALONE)
        assert engine.evidence.given(model.k[1]) == engine.bound
        bounds.append(engine.bound * problem.relation.costs.unit)
    return bounds


@given(problems(one_mode=False) | problems(one_mode=False, constraints=CONSTRAINTS), st.booleans())
def test_the_bound_is_true_at_every_step(problem, flipped):
    bounds = bounds_on_the_way(problem, flipped)
    assume(bounds and (optimum := brute_force(problem)[0]) is not None)
    assert max(bounds) <= optimum


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alpha": 0.2},
        {"alpha": 1 / 3},
        {"blocks": ("P", "N", "nul"), "penalties": {"nul": 0.3}},
        {"penalties": {"P": 0.25}},
        {"image": "P nul; N P", "block_penalties": ((0.1, 0.5), (1, 2))},
        {"image": "staircase"},
    ],
)
def test_cheap_types_lower_the_bound_with_the_optimum(options):
    shares = []
    for seed in range(4):
        ties = np.random.default_rng(seed).choice([-2.5, -1, 0, 1, 3, np.nan], (5, 7))
        problem = Problem(Network(ties), Blockmodel((2, 2), **options))
        optimum = blockfit.fit(ties, problem.model, "exact").criterion
        shares.append(
            float(max(bounds_on_the_way(problem, seed % 2, 1 + seed // 2 * (seed % 2 == 0))))
            / optimum
        )
    assert 0.05 < max(shares) <= 1


def test_a_type_that_costs_nothing_leaves_no_bound():
    ties = np.random.default_rng(0).choice([-1, 1], (5, 7))
    problem = Problem(Network(ties), Blockmodel((2, 2), image="P N; N dnc"))
    assert relaxed_rates(model_of(problem, False).rates) is None


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=4))
def test_every_type_charges_at_least_one_relaxed_rate(pairs):
    assume(rates := relaxed_rates(np.array(pairs)))
    assert all(high >= rates[0] or low >= rates[1] for high, low in pairs)


def small_costs(random, largest, clusters):
    shape = random.integers((1, 4), (6, 8))
    return PatternCosts(random.integers(-largest, largest + 1, shape), 0, clusters)


def cluster_cost(costs, members):
    savings = costs.savings[:, members]
    return int((np.abs(savings).sum(1) - np.abs(savings.sum(1))).sum()) // 2


@given(*ARRAYS)
def test_any_multipliers_give_a_true_bound_for_any_number_of_clusters(seed, largest, damage):
    random = np.random.default_rng(seed)
    costs = small_costs(random, largest, 2)
    relaxation = AllSizes(costs, DEFAULTS)
    for _ in range(8):
        relaxation.update(never)
    for multipliers in (relaxation.excess, relaxation.apart, relaxation.pull):
        multipliers += damage * random.standard_normal(multipliers.shape)
    found = all_sizes_witness.certify(relaxation)
    assume(found)
    for clusters in (1, 2, 3):
        optimum = min(
            sum(cluster_cost(costs, np.array((0, *labels)) == each) for each in range(clusters))
            for labels in itertools.product(range(clusters), repeat=costs.columns - 1)
        )
        assert found.given(clusters) <= optimum


@settings(max_examples=60)
@given(*ARRAYS)
def test_any_multipliers_bound_a_clusters_gain(seed, largest, damage):
    random = np.random.default_rng(seed)
    costs = small_costs(random, largest, 2)
    least, most = sorted(random.choice(range(1, costs.columns + 1), 2, replace=False).tolist())
    prices = random.integers(-largest, 2 * largest, costs.columns)
    relaxation = SizeRange(costs, pair_costs(costs), (least, most), QUICK)
    for _ in range(8):
        relaxation.update(prices / costs.typical, 0, never)
    for multipliers in (relaxation.multipliers, relaxation.pull):
        multipliers += damage * random.standard_normal(multipliers.shape)
    shift = 4 if largest < 100 else -3
    whole = np.floor(prices * 2.0**shift).astype(np.int64)
    witness = range_witness.certify(relaxation, whole, shift)
    assume(witness)
    gains = [
        int(whole[list(members)].sum()) - cluster_cost(costs, list(members)) * 2.0**shift
        for size in range(least, most + 1)
        for members in itertools.combinations(range(costs.columns), size)
    ]
    assert witness.gain >= max(gains)


@given(st.integers(3, 400), st.integers(2, 12), st.integers(0, 2**32))
def test_the_knapsack_covers_every_way_to_share_the_columns(columns, clusters, seed):
    assume(clusters < columns)
    ranges = first_ranges(PatternCosts(np.ones((1, columns), int), 0, clusters), DEFAULTS)
    sizes = [size for least, most in ranges for size in range(least, most + 1)]
    assert sizes == list(range(1, columns + 1))
    assert all(least < most for least, most in ranges)
    random = np.random.default_rng(seed)
    gains = random.integers(-50, 50, len(ranges)).tolist()
    by_size = [0, *np.repeat(gains, [most - least + 1 for least, most in ranges])]
    cuts = np.sort(random.integers(0, columns + 1, (200, clusters - 1)), axis=1)
    shared = np.diff(cuts, prepend=0, append=columns)
    assert np.take(by_size, shared).sum(1).max() <= most_gain(
        list(zip(ranges, gains, strict=True)), clusters
    )


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(-9, 9)), min_size=1, max_size=3))
def test_the_knapsack_is_exact_beyond_64_bits(widths_and_gains):
    ranges, by_size = [], [0]
    for width, gain in widths_and_gains:
        ranges.append(((len(by_size), len(by_size) + width - 1), gain * (2**70 + 1)))
        by_size += [ranges[-1][1]] * width
    for clusters in (1, 2, 3):
        assert most_gain(ranges, clusters) == max(
            sum(by_size[size] for size in sizes)
            for sizes in itertools.combinations_with_replacement(range(len(by_size)), clusters)
            if sum(sizes) == len(by_size) - 1
        )


def engine_for(shape, clusters):
    ties = np.random.default_rng(0).choice([-1, 1], shape)
    problem = Problem(Network(ties), Blockmodel((2, clusters)))
    side = model_of(problem, False), Ties(problem, False)
    chosen = best_side([side], None, math.inf)
    return chosen and chosen.engine(Incumbent(problem, Budget()))


def test_unlimited_time_does_not_bring_unlimited_memory():
    groups = engine_for((4, 300_000), 3).parts
    assert sum(12 * each.columns**2 for each in groups) < DEFAULTS.max_bytes
    assert engine_for((300_000, 16), 14) is None


def test_a_long_thin_array_gets_no_ranges_of_sizes():
    engine = engine_for((DEFAULTS.max_variables, 6), 2)
    while not (engine.spent or engine.branched):
        engine.advance(1, ALONE)
    assert engine.bound and not engine.branched


@pytest.mark.parametrize(("owner", "name"), [(AllSizes, "update"), (all_sizes_witness, "certify")])
def test_ctrl_c_does_not_wait_for_the_other_groups(owner, name, monkeypatch):
    problem = Problem(Network(np.sign(np.sin(np.arange(60.0)).reshape(3, 20))), Blockmodel((2, 2)))
    incumbent, calls, original = Incumbent(problem, Budget()), [], getattr(owner, name)

    def interrupted(*arguments):
        calls.append(name)
        incumbent.budget.monitor.interrupted = True
        return original(*arguments)

    monkeypatch.setattr(owner, name, interrupted)
    PMedianBound(Ties(problem, False), (1, 1), 2, incumbent, 4, QUICK).advance(math.inf, ALONE)
    assert calls == [name]


def test_ranges_of_sizes_tighten_the_bound_of_all_sizes():
    ties = blockfit.read("example:senate").to_frame().to_numpy()[::5, ::14]
    problem = Problem(Network(ties), Blockmodel((len(ties), 5)))
    best = blockfit.fit(ties, problem.model, "search", seed=1).criterion
    tuning = dataclasses.replace(DEFAULTS, enough_updates=40, most_updates=40, range_rank=32)
    bounds = bounds_on_the_way(problem, False, turns=80, parameters=tuning)
    assert 0.5 * best < bounds[39] < bounds[-1] <= best


def test_the_default_bound_of_a_free_image_is_close_whatever_the_jobs(shared):
    path, model = shared / "data/unga/time2.csv", Blockmodel((6, 6))
    one, two = (blockfit.fit(path, model, seed=1, jobs=jobs) for jobs in (1, 2))
    assert 0.85 * one.criterion < one.lower_bound == two.lower_bound < one.criterion


def test_a_row_of_a_sweep_shares_one_true_bound():
    ties = blockfit.read("example:senate").to_frame().to_numpy()[:, ::8]
    table = blockfit.analysis.sweep(ties, (range(4, 7), range(4, 7)), seed=1).table()
    assert (table.lower_bound <= table.criterion).all()
    assert (table.lower_bound > 0.75 * table.criterion).all()
    assert table.lower_bound.nunique() <= 5


@pytest.mark.parametrize("flipped", [False, True])
def test_a_shared_bound_goes_only_to_fits_with_as_many_clusters(flipped):
    random = np.random.default_rng(0)
    ties = random.choice([-1, 1], (8, 4))[:, np.arange(24) % 4]
    ties *= random.choice([-1, 1], ties.shape, p=[0.05, 0.95])
    network = Network(ties.T if flipped else ties)
    grid = [Problem(network, Blockmodel(k)) for k in itertools.product((4, 2), repeat=2)]
    best = [solve(problem, Budget(), None) for problem in grid]
    known = [(problem, each.partition) for problem, each in zip(grid, best, strict=True)]
    bounds = dict(sharing.bounds_by_row(known, 0.02))
    assert all(0 < bounds[at] <= each.bound for at, each in enumerate(best))


def test_a_shared_bound_frees_the_mode_that_it_can_afford():
    random = np.random.default_rng(0)
    planted = Partition(np.arange(90) % 5, np.arange(1100) % 5)
    ties = (2 * np.eye(5) - 1)[np.ix_(*planted)] * random.choice([-1, 1], (90, 1100), p=[0.3, 0.7])
    problem = Problem(Network(ties), Blockmodel((5, 5)))
    value = problem.relation.costs.total(planted) * problem.relation.costs.unit
    ((_, bound),) = sharing.bounds_by_row([(problem, planted)], 0.075)
    assert 0.7 * value < bound <= value

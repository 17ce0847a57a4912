"""The spectral bound is never above the optimum, and is close to it on large planted arrays."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from cases import CONSTRAINTS, brute_force, problems
from hypothesis import assume, given
from hypothesis import strategies as st

import blockfit
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.network import Network
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.threads import ALONE
from blockfit.models.incumbent import Incumbent
from blockfit.models.two_mode import solve, solver, spectral_bound
from blockfit.models.two_mode.model import model_of
from blockfit.models.two_mode.p_median.patterns import relaxed_rates
from blockfit.models.two_mode.parameters import SpectralParameters
from blockfit.models.two_mode.spectral_bound import SpectralBound, most_agreement
from blockfit.models.two_mode.ties import Ties


def bound_of(problem, flipped=False):
    rates, incumbent = relaxed_rates(model_of(problem, False).rates), Incumbent(problem, Budget())
    engine = SpectralBound(Ties(problem, flipped), rates, min(problem.k), incumbent)
    engine.advance(math.inf, ALONE)
    assert engine.spent
    return engine.bound * problem.relation.costs.unit


def planted(shape, k, random, noise):
    partition = Partition(*(np.arange(count) % k for count in shape))
    signs = np.where(np.add.outer(*partition) < k, 1.0, -1.0)
    return signs * random.choice([-1, 1], shape, p=[noise, 1 - noise]), partition


@given(problems(one_mode=False, constraints=CONSTRAINTS, rounded=True), st.booleans())
def test_it_stays_below_brute_force(problem, flipped):
    optimum, _ = brute_force(problem)
    assume(optimum is not None and relaxed_rates(model_of(problem, False).rates))
    assert bound_of(problem, flipped) <= optimum


@pytest.mark.parametrize("sizes", [(1,), (1, 1, 1, 0, np.nan), (900.25, 1000), (1, 10**9)])
@pytest.mark.parametrize("tile", [(800, 2048), (7, 25)])
def test_it_stays_below_proved_optima_and_above_0(monkeypatch, sizes, tile):
    monkeypatch.setattr(spectral_bound, "SPECTRAL", SpectralParameters(*tile))
    shares = []
    for seed in range(8):
        random, k = np.random.default_rng(seed), 1 + seed % 2
        ties = planted((12, 60), k, random, 0.1)[0] * random.choice(sizes, (12, 60))
        model = Blockmodel((k, k + seed // 4), alpha=0.4 if seed % 3 == 2 else 0.5)
        problem = Problem(Network(ties), model)
        shares.append(bound_of(problem, seed == 5) / solve(problem, Budget(), None).bound)
    assert 0 < max(shares) <= 1 or (max(sizes) == 10**9 and max(shares) == 0)


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 30]))
def test_any_factors_limit_the_agreement_of_every_blockmodel(seed, damage):
    random = np.random.default_rng(seed)
    savings = planted((5, 9), 2, random, 0.1)[0] * 100
    weights = random.integers(9, 11, 9).astype(float)
    gram = (savings * weights) @ (savings * weights).T
    factors = spectral_bound._factors(gram, random.uniform(1, 1.1, 5), 2)
    factors = [each + damage * random.integers(-9, 10, each.shape) for each in factors]
    # With two row clusters, each column takes its best sign in both.
    best = max(
        sum(abs(savings[np.array(rows) == each].sum(0)).sum() for each in (0, 1))
        for rows in itertools.product((0, 1), repeat=5)
    )
    assert most_agreement(gram, weights, *factors, 2) >= best
    # With no factors, all rests on Gershgorin's theorem.
    assert most_agreement(gram, weights, np.zeros((5, 0)), np.zeros((5, 0)), 2) >= best


def test_numbers_too_large_to_be_exact_give_no_limit():
    large, none = np.full((3, 1), 2.0**27), np.zeros((3, 0))
    assert most_agreement(np.eye(3), np.ones(3), none, large, 1) is None


def test_a_large_array_gets_a_close_bound_for_little_effort():
    random = np.random.default_rng(0)
    ties, partition = planted((150, 4000), 5, random, 0.1)
    ties[:50, :2000] = ties[100:, 2000:] = np.nan
    problem = Problem(Network(ties), Blockmodel((5, 5), image="staircase"))
    value = problem.total(partition) * problem.relation.costs.unit
    # An outcome's bound is capped by its partition's value, so a good start would hide a false one.
    poor = Partition(*map(random.permutation, partition))
    assert 0.85 * value < solve(problem, Budget(effort=0.08), poor).bound <= value


def test_a_certified_fit_does_without_it(monkeypatch, tmp_path):
    monkeypatch.setattr(solver, "SPECTRAL", SpectralParameters(fewest_cells=0))
    ties = planted((60, 80), 3, np.random.default_rng(0), 0.3)[0]
    run = partial(blockfit.fit, ties, Blockmodel((3, 3)), seed=1, effort=0.02, restarts=1, jobs=1)
    assert SpectralBound.name in run().statistics["engines"]
    assert SpectralBound.name not in run(certificate=tmp_path / "proof").statistics["engines"]

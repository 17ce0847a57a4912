"""Whichever order wins the race, the proof is of the true optimum."""

from functools import partial

import numpy as np
import pytest

import blockfit
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.constraints import Constraints
from blockfit.core.network import Network
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.symmetry import solution_key
from blockfit.models.two_mode import racing, solve, solver
from blockfit.models.two_mode.ordering import herded, row_distances
from blockfit.models.two_mode.parameters import RaceParameters
from blockfit.models.two_mode.search import RussianDollSearch
from blockfit.verify import check


@pytest.fixture
def race_at_once(monkeypatch):
    """Call it to have small problems race. It returns the list of (first search, winner)."""
    races = []

    def recorded(first, pool):
        races.append((first, racing.winner_of_race(first, pool)))
        return races[-1][1]

    def begin():
        monkeypatch.setattr(solver, "_HEAD_START", 1)
        monkeypatch.setattr(solver, "winner_of_race", recorded)
        early = RaceParameters(first_round=20_000, least_work=0, least_progress=0)
        monkeypatch.setattr(racing, "RACE", early)
        return races

    return begin


@pytest.mark.parametrize("seed", range(6))
def test_the_winner_finds_the_same_optima(race_at_once, seed):
    ties = np.random.default_rng(seed).choice([-1, 0, 1], (10, 14))
    problem, budget = Problem(Network(ties), Blockmodel((3, 3))), Budget(max_optima=500)
    plain = solve(problem, budget, None)
    races = race_at_once()
    raced = solve(problem, budget.replace(jobs=1 + seed % 2), None)
    ((first, winner),) = races
    assert winner is not first and winner.work > winner.lost_work > first.work
    assert winner.state()["work"] == winner.work - winner.lost_work
    assert (raced.bound, raced.complete) == (plain.bound, plain.complete)
    keys = [{solution_key(problem, each) for each in found.optima} for found in (plain, raced)]
    assert keys[0] == keys[1] or not plain.complete


def test_the_winners_certificate_holds(race_at_once, tmp_path):
    ties, path = np.random.default_rng(0).choice([-1, 1], (10, 14)), tmp_path / "proof"
    races = race_at_once()
    fit = blockfit.fit(ties, Blockmodel((3, 3)), "exact", seed=1, certificate=path)
    verdict = check(path, ties)
    assert races and verdict.valid and verdict.lower_bound == fit.criterion


def test_a_race_cut_short_resumes_in_the_winners_order(race_at_once, monkeypatch, tmp_path):
    ties = np.random.default_rng(0).choice([-1, 0, 1], (12, 16))
    model = Blockmodel((3, 3), row_constraints=Constraints(apart=[(0, 1)]))
    prove = partial(blockfit.fit, ties, model, "exact", seed=1, all_optima=True, restarts=1)
    whole, races, advance = prove(), race_at_once(), RussianDollSearch.advance

    def interrupted_halfway(search, *arguments):
        advance(search, *arguments)
        search.incumbent.budget.monitor.interrupted |= search.unsolved <= 6

    with monkeypatch.context() as patch:
        patch.setattr(RussianDollSearch, "advance", interrupted_halfway)
        cut = prove(checkpoint=tmp_path, jobs=1)
    resumed = prove(checkpoint=tmp_path)
    ((first, winner),) = races
    assert winner is not first and cut.stopped == "interrupted"
    assert 0 < cut.lower_bound < resumed.lower_bound == whole.criterion
    assert resumed.optima_complete and len(resumed.tied_partitions) == len(whole.tied_partitions)


def test_herding_takes_the_kinds_of_rows_in_turn():
    kind = np.repeat(range(3), 10)
    order = herded(row_distances(np.eye(3, dtype=int)[None, kind]), 0.9)
    assert sorted(order) == list(range(30))
    assert (np.sort(kind[order].reshape(-1, 3)) == range(3)).all()

import json
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from cases import brute_force, problems
from hypothesis import given, settings
from hypothesis import strategies as st

import blockfit
from blockfit import Blockmodel, InputError, Network
from blockfit.analysis import AlphaPath, adjusted_rand, alpha_path
from blockfit.analysis.selection.envelope import Envelope, Line, concave_floor
from blockfit.core.problem import Problem


def optimum(problem, alpha):
    return float(brute_force(Problem(problem.network, problem.model.replace(alpha=alpha)))[0])


@settings(max_examples=25)
@given(problems(families=("signed",)))
def test_every_stretch_is_the_brute_force_optimum(problem):
    path = alpha_path(problem.network, problem.model, "exact", seed=1, jobs=1)
    for stretch in path.stretches:
        alpha = stretch.fit.model.alpha
        best = optimum(problem, alpha)
        assert stretch.start < alpha < stretch.end
        assert stretch.fit.lower_bound <= best <= stretch.fit.criterion
        assert stretch.criterion(alpha) == pytest.approx(stretch.fit.criterion)
        if stretch.proved:
            assert stretch.fit.status == "optimal"
    for alpha in (0.05, 0.37, 0.95):
        assert path.at(alpha).criterion(alpha) == pytest.approx(optimum(problem, alpha))


@settings(max_examples=10)
@given(problems(families=("signed",)))
def test_the_search_finds_the_optimal_path_of_a_small_array(problem):
    path = alpha_path(problem.network, problem.model, "search", seed=1, jobs=1)
    for alpha in (0.05, 0.37, 0.95):
        assert path.at(alpha).criterion(alpha) == pytest.approx(optimum(problem, alpha))


def test_jobs_do_not_change_the_path():
    cells = np.random.default_rng(0).choice([-1, 1], (40, 50))
    one, three = (alpha_path(cells, Blockmodel((4, 4)), "search", seed=1, jobs=n) for n in (1, 3))
    assert one.table().equals(three.table())


def test_options_reach_every_fit():
    cells, rows = np.random.default_rng(0).choice([-1, 1], (6, 12)), [1, 1, 1, 2, 2, 2]
    path = alpha_path(cells, Blockmodel((2, 3)), "search", seed=1, fix_rows=rows)
    assert all(adjusted_rand(each.fit.rows.tolist(), rows) == 1 for each in path.stretches)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1))
def test_the_envelope_is_the_least_of_its_lines(totals):
    lines = [Line(*map(Fraction, pair)) for pair in totals]
    envelope = Envelope(Fraction(1, 10), Fraction(3, 4))
    for line in lines:
        envelope.add(line)
    for line, (start, end) in zip(envelope.lines, pairwise(envelope.knots), strict=True):
        assert start < end and envelope.around((start + end) / 2) == [line]
        assert all(line.at(at) == min(each.at(at) for each in lines) for at in (start, end))


def test_the_floor_is_the_highest_chord():
    floor = concave_floor({Fraction(at): Fraction(bound) for at, bound in enumerate([2, 0, 4, 1])})
    assert [floor(Fraction(at, 2)) for at in (-1, 0, 2, 4, 5, 7)] == [0, 2, 3, 4, 2.5, 0]


def test_a_breakpoint_that_is_no_decimal_is_exact():
    # One block with two positive ties and a negative one: P costs alpha, and N 2 (1 - alpha).
    path = alpha_path(np.array([[1, 1, -1]]), Blockmodel((1, 1)))
    assert path.breakpoints == [2 / 3] and path.proved
    assert [stretch.fit.image for stretch in path.stretches] == [[["P"]], [["N"]]]


def test_the_path_is_concave_and_continuous_and_is_saved():
    path = alpha_path("example:supreme-court", Blockmodel((3, 3)), "search", seed=1, jobs=1)
    slopes = [stretch.negative - stretch.positive for stretch in path.stretches]
    assert len(slopes) > 5 and (np.diff(slopes) < 0).all() and not path.proved
    for left, right in zip(path.stretches, path.stretches[1:], strict=False):
        assert left.criterion(left.end) == pytest.approx(right.criterion(right.start))
    assert path.stable[0] <= path.at(0.5).start and path.at(0.5).end <= path.stable[1]
    assert str(AlphaPath.from_dict(json.loads(path.to_json()))) == str(path)


def test_long_decimals_end_and_claim_no_proof():
    cells = np.random.default_rng(0).normal(size=(4, 4))
    problem = Problem(Network(cells), Blockmodel((2, 2)))
    path = alpha_path(cells, problem.model, seed=1)
    assert path.at(0.4).criterion(0.4) == pytest.approx(optimum(problem, 0.4))
    assert all(each.fit.lower_bound == 0 for each in path.stretches)


def test_balance_with_free_k():
    cells = np.random.default_rng(1).choice([-1, 0, 1], (7, 7))
    path = alpha_path(cells, Blockmodel(image="balance"), seed=1)
    assert path.stretches[0].fit.k < path.stretches[-1].fit.k


def test_refusals():
    with pytest.raises(InputError, match="no meaning in binary models"):
        alpha_path("example:southern-women", Blockmodel((2, 2)))
    with pytest.raises(InputError, match="within 0 and 1"):
        alpha_path("example:supreme-court", Blockmodel((2, 2)), between=(0, 1))


@pytest.mark.parametrize("method", ["auto", "search"])
def test_an_interrupt_in_the_first_fit_keeps_its_partition(monkeypatch, method):
    real, found = blockfit.fitting.fit, []

    def interrupted(*arguments, **options):
        found.append(real(*arguments, **options))
        return found[-1].replace(stopped="interrupted")

    monkeypatch.setattr(blockfit.fitting, "fit", interrupted)
    path = alpha_path("example:supreme-court", Blockmodel((2, 3)), method, seed=1)
    assert path.interrupted and not path.proved and len(found) == 1
    assert path.at(0.5).criterion(0.5) == found[0].criterion and "Interrupted" in str(path)


def efforts_of_the_fits(monkeypatch, shape, share):
    """With every short proof reaching this share of the criterion."""
    real, efforts = blockfit.fitting.fit, []

    def fit(*arguments, effort=None, **options):
        efforts.append(effort)
        found = real(*arguments, **options)
        if effort is None:
            return found
        return found.replace(status="feasible", lower_bound=found.criterion * share)

    monkeypatch.setattr(blockfit.fitting, "fit", fit)
    cells = np.random.default_rng(0).choice([-1, 1], shape)
    return alpha_path(cells, Blockmodel((1, 2)), seed=1, jobs=1), efforts


@pytest.mark.parametrize(("shape", "share"), [((6, 8), 0.5), ((25, 25), 0.9)])
def test_a_path_is_proved_where_only_the_whole_effort_proves_it(monkeypatch, shape, share):
    assert efforts_of_the_fits(monkeypatch, shape, share)[0].proved


def test_no_whole_proof_is_tried_after_a_hopeless_start(monkeypatch):
    path, efforts = efforts_of_the_fits(monkeypatch, (25, 25), 0.5)
    assert None not in efforts and not path.proved
    assert 0 < path.at(0.5).fit.lower_bound < path.at(0.5).fit.criterion


def test_large_data_get_a_bounded_search_and_a_note(monkeypatch, caplog):
    cells, shown = np.random.default_rng(0).choice([-1, 1], (20, 30)), []
    monkeypatch.setattr("blockfit.analysis.selection.tracing.LARGE_CELLS", 100)
    monkeypatch.setattr("blockfit.analysis.selection.tracing.MOST_POLISHED_CELLS", 3 * cells.size)
    with caplog.at_level("INFO", "blockfit"):
        alpha_path(cells, Blockmodel((3, 3)), "search", seed=1, jobs=1, show=shown.append)
    assert len(shown) == 1 + 11 + 3 and "shorter search" in caplog.text

"""The sentences about a fit are true, and fit on one screen."""

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel
from blockfit.analysis import inconsistencies
from blockfit.core import finding
from blockfit.core.wording import listed_within, percent, shares

RANDOM = np.random.default_rng(3)
SIGNS = RANDOM.choice([-1, 0, 1, np.nan], (60, 50), p=[0.4, 0.1, 0.4, 0.1])


def scored(cells, k, **model):
    counts = k if isinstance(k, tuple) else (k,)
    clusters = [np.arange(size) % each + 1 for size, each in zip(cells.shape, counts, strict=False)]
    return blockfit.score(cells, Blockmodel(k=k, **model), *clusters)


def test_shares_add_up_and_only_nothing_is_zero():
    for counts in RANDOM.integers(0, 10 ** RANDOM.integers(1, 7, (300, 3))).tolist():
        if total := sum(counts):
            shown = [float(text[:-1]) for text in shares(counts)]
            assert sum(shown) == pytest.approx(100)
            assert [each > 0 for each in shown] == [count > 0 for count in counts]
            assert shown == pytest.approx([100 * count / total for count in counts], abs=0.1)
    assert shares([0, 0]) == ["-", "-"]
    assert list(map(percent, (0, 0.001, 0.999, 1, np.nan))) == ["0%", "0.1%", "99%", "100%", "-"]


@pytest.mark.parametrize(
    ("cells", "k", "model"),
    [
        (SIGNS, (3, 4), {}),
        (SIGNS * RANDOM.integers(1, 4, SIGNS.shape), (2, 2), {"image": "P nul; dnc N"}),
        (SIGNS[:50], 3, {}),
        (abs(SIGNS), (2, 2), {"image": "com nul; nul com"}),
    ],
)
def test_the_cells_that_break_the_pattern_are_those_that_are_charged(cells, k, model):
    fit = scored(cells, k, **model)
    counts = finding.tally(fit)
    assert counts.breaking == len(inconsistencies(fit))
    loops = np.isfinite(cells.diagonal()).sum() * fit.one_mode
    assert sum(counts) == np.isfinite(cells).sum() - loops


def test_the_criterion_is_called_a_count_only_where_it_is_one():
    assert "a half for each cell" in finding.criterion(scored(SIGNS, (2, 2)))
    assert "total cost" in finding.criterion(scored(SIGNS, (2, 2), alpha=0.9))
    assert finding.tally(scored(SIGNS, (2, 2), approach="squares")) is None


def test_only_a_proof_is_called_one_and_advice_fits_the_method():
    fit = scored(SIGNS, (2, 2)).replace(criterion=1000.0)
    searched = fit.replace(method="search")
    bounded = fit.replace(method="auto", stopped="work limit", lower_bound=939.9)
    squares = scored(SIGNS, (2, 2), approach="squares").replace(method="search")
    assert "no better one was sought" in finding.proof(fit)
    assert "use the default method" in finding.proof(searched)
    assert "not proved" in finding.proof(searched, advice=False)
    assert "below 939.9" in finding.proof(bounded) and "at most 6.1%" in finding.proof(bounded)
    assert "time_limit=60" in finding.proof(bounded)
    assert "no bound for this model" in finding.proof(squares)
    assert not any("It is proved" in finding.proof(each) for each in (fit, searched, bounded))
    assert "It is proved" in finding.proof(fit.replace(status="optimal"))


@pytest.mark.parametrize("k", [(1, 1), (7, 7), (2, 45), (55, 2), (40, 40), 30])
def test_any_k_fits_on_one_screen_and_details_hold_every_member(k):
    labels = [f"The Republic of {'Very ' * (at % 30)}Long Names {at}" for at in range(60)]
    cells = pd.DataFrame(SIGNS, labels, labels[:50] if k == 30 else None)
    fit = scored(cells[:50] if k == 30 else cells, k)
    for each in (fit, fit.named(labels[: len(fit.types)])):
        lines = str(each).splitlines()
        assert len(lines) <= 30 and max(map(len, lines)) <= 100
    assert all(label in " ".join(str(fit.details()).split()) for label in fit.labels[0])


def test_the_most_typical_member_comes_first():
    cells = pd.DataFrame([[1, -1, -1], [1, 1, 1], [1, 1, -1]], ["odd", "keen", "usual"])
    assert "usual, " in str(scored(cells, (1, 1)))
    assert listed_within(["Peru", "Chile", "Bolivia", "Cuba"], 22) == "Peru, Chile and 2 more"


def test_a_joint_fit_with_squares_blames_the_model_and_no_limit():
    data = {"votes": SIGNS[:8, :6], "aid": RANDOM.normal(size=(8, 6))}
    data = {name: pd.DataFrame(cells, [*"abcdefgh"], [*"uvwxyz"]) for name, cells in data.items()}
    fit = blockfit.fit(
        data, {"votes": Blockmodel(k=(2, 2)), "aid": Blockmodel(approach="squares")}, seed=1
    )
    for text in (str(fit), str(fit.details())):
        assert "no bound for the model of aid" in " ".join(text.split())
        assert "work limit" not in text


def test_unequal_costs_that_average_a_half_are_not_called_a_half():
    cells = np.array([[1, -1] * 2, [-1, 1] * 2] * 3)
    cells[0, 0], cells[1, 0] = -1, 1  # one break of each sign
    assert "a half" in finding.criterion(scored(cells, (2, 2)))
    uneven = scored(cells, (2, 2), alpha=0.3)
    cells = cells * 1.0
    cells[0, 0], cells[1, 0] = -0.5, 1.5
    for fit in (uneven, scored(cells, (2, 2))):
        assert fit.criterion == 1 and "a half" not in finding.criterion(fit)


def test_loops_that_cost_are_not_said_to_fit():
    cells = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0], [0, 1, 0, 1]])
    fit = scored(cells, 2)
    assert fit.criterion == 1
    assert finding.agreement(fit) == "All 12 cells off the diagonal fit the pattern."


def test_advice_names_what_ended_the_run():
    fit = scored(SIGNS, (2, 2)).replace(method="auto")
    assert "stopped at its target" in finding.proof(fit.replace(stopped="target"))
    assert "time_limit=60" in finding.proof(fit.replace(stopped="work limit"))
    assert "effort=5" in finding.proof(fit.replace(stopped="work limit", settings={"effort": 0.5}))


def test_voters_vote_and_keep_their_capitals_when_they_are_columns():
    votes = pd.DataFrame([["yes", "no", "no"], ["no", "yes", "no"]], list("AB"), list("xyz"))
    text = str(scored(blockfit.data.as_network(votes, transpose=True, nouns="EU bill,MP"), (2, 2)))
    assert "How each bloc votes on each group" in text
    assert "Group  EU bills" in text and "  MPs\n" in text


def test_labels_neither_steer_nor_overrun_the_terminal():
    labels = ["a\x1b[2Jb", *(f"{at}中华人民共和国" for at in range(59))]
    fit = scored(pd.DataFrame(SIGNS, labels, labels[:50]), (2, 2))
    assert "\x1b" not in f"{fit}{fit.details()}"
    assert max(len(line.encode("gbk")) for line in str(fit).splitlines()) <= 100  # 2 bytes if wide


def test_a_proof_says_when_it_holds_only_under_constraints():
    cells = pd.DataFrame(SIGNS[:5, :4], list("abcde"), list("wxyz"))
    for data in (cells, {"a": cells, "b": cells}):
        free = blockfit.fit(data, Blockmodel((2, 2)), seed=1)
        held = blockfit.fit(data, Blockmodel((2, 2)), seed=1, fix_rows=[1, 1, 2, 2, 2])
        assert "constraints" not in finding.proof(free)
        assert "no partition that meets the constraints" in finding.proof(held)


def test_votes_among_one_set_of_units_say_who_casts_them():
    votes = pd.DataFrame([["yes", "no"], ["yes", "yes"]], list("AB"), list("AB"))
    assert "How each bloc (down) votes on each bloc (across)" in str(scored(votes, 2))

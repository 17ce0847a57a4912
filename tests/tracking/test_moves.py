"""True moves are found, noise moves nobody, and units are followed."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from planted_periods import changes, f1, odd_and_even, planted_periods

import blockfit
from blockfit import Blockmodel, InputError, Network, plots
from blockfit.analysis import Tracking, track
from blockfit.analysis.tracking.periods import cut
from blockfit.core.typical import typical_first
from blockfit.plots.lettering import Line
from blockfit.plots.tracking.mover_list import mover_columns

MODEL, SMALL = Blockmodel((5, 8)), Blockmodel((2, 2))
QUICK = {"seed": 1, "effort": 0.005}
EAST, WEST = [1, 1, 1, -1, -1, -1], [-1, -1, -1, 1, 1, 1]


def votes(**rows):
    return pd.DataFrame.from_dict(rows, "index", columns=list("abcdef"))


def test_planted_moves_are_found():
    arrays, blocs = planted_periods(1, 0.04)
    assert f1(track(arrays, MODEL, **QUICK).blocs, blocs) >= 0.9


def test_noise_moves_next_to_nobody_unless_moving_is_free():
    arrays, _ = planted_periods(1, 0)
    assert changes(track(arrays, MODEL, **QUICK).blocs).mean() <= 0.005
    assert changes(track(arrays, MODEL, 0, **QUICK).blocs).mean() > 0.02


def test_false_moves_have_less_confidence_than_true_ones():
    arrays, blocs = planted_periods(2, 0.04, noise=0.3)
    moves = track(arrays, MODEL, 0.5, **QUICK).moves
    is_true = changes(blocs)[moves["from_period"].astype(int) - 1, moves["unit"]]
    assert (~is_true).sum() > 10
    assert moves["confidence"][is_true].mean() - moves["confidence"][~is_true].mean() > 0.15
    assert is_true[moves["confidence"] >= 0.9].mean() >= 0.95


def test_copies_that_are_drawn_together_add_no_confidence_and_no_moves():
    arrays, _ = planted_periods(1, 0, (3, 4), (60, 20), 3)
    once = [pd.DataFrame(each.values) for each in arrays]
    copied = [pd.DataFrame(np.repeat(each, 9, axis=1)) for each in once]
    groups, model = {at: at // 9 for at in range(180)}, Blockmodel((3, 4))
    alone, grouped = (track(copied, model, 4, groups=each, **QUICK) for each in (None, groups))
    assert len(alone.moves) > 5 and alone.rows.equals(grouped.rows)
    # Nobody truly moves. The copies make false moves look certain, unless they are drawn together.
    assert (alone.moves["confidence"] == 1).sum() >= 3 and grouped.moves["confidence"].max() < 0.95
    single = track(once, model, 4 / 9, **QUICK)
    both = grouped.moves.merge(single.moves, on=["unit", "to_period", "from_bloc", "to_bloc"])
    assert len(both) > 5
    assert both["confidence_x"].tolist() == pytest.approx(both["confidence_y"].tolist(), abs=0.05)
    alone, grouped = (track(copied, model, groups=each, **QUICK) for each in (None, groups))
    single = track(once, model, **QUICK)
    assert alone.switch_cost < 0.6 * grouped.switch_cost
    assert grouped.switch_cost == pytest.approx(9 * single.switch_cost, rel=0.2)
    assert len(grouped.moves) <= 1 < len(alone.moves)
    assert Tracking.from_dict(grouped.to_dict()).grouped_by == "group"


def test_members_are_ranked_as_in_a_fit_also_without_the_data():
    cells = planted_periods(1, 0, (3, 4), (40, 30), 2)[0][0]
    tracking = track([cells, cells], Blockmodel((3, 4)), **QUICK)
    fit = blockfit.score(cells, tracking.model, tracking.rows["1"], tracking.columns["1"])
    loaded = Tracking.from_dict(json.loads(tracking.to_json()))
    key = [text.get_text() for text in plots.plot_tracking(loaded).legends[0].texts]
    for members in map(list, typical_first(fit, 0)):
        bloc = tracking.rows.loc[members[0], "1"]
        assert loaded.typical_members(bloc).tolist() == members != sorted(members)
        assert f": {', '.join(map(str, members[:5]))}\n" in str(loaded)
        assert key[bloc - 1] == f"Bloc {bloc}: {', '.join(map(str, members[:4]))}"


@pytest.mark.parametrize(("periods", "runs_on"), [(2, True), (5, False)])
def test_each_column_of_movers_begins_with_its_period(periods, runs_on):
    arrays, _ = planted_periods(1, 0.2, (3, 4), (40, 30), periods)
    columns = mover_columns(track(arrays, Blockmodel((3, 4)), 1, **QUICK), 6.5, 4)
    for column in filter(None, columns):
        assert column[0].head.startswith("Moves into")
        for above, line in pairwise(column):
            assert (above == Line()) == line.head.startswith("Moves into")
    assert columns[1][0].head.endswith("continued") == runs_on


def test_the_switch_cost_follows_the_scale_of_the_data():
    arrays, _ = planted_periods(1, 0.04, (3, 4), (40, 30), 3)
    scaled = [Network(each.values * 10) for each in arrays]
    one, ten = (track(each, Blockmodel((3, 4)), **QUICK) for each in (arrays, scaled))
    assert ten.switch_cost == pytest.approx(10 * one.switch_cost, rel=0.1)


def test_the_result_does_not_depend_on_the_jobs():
    arrays, _ = planted_periods(1, 0.1, (3, 4), (40, 30), 3)
    one, two = (track(arrays, Blockmodel((3, 4)), jobs=jobs, **QUICK) for jobs in (1, 2))
    assert one.replace(seconds=0).to_json() == two.replace(seconds=0).to_json()


def test_units_enter_leave_return_and_change_their_names():
    steady = {"A": EAST, "B": EAST, "C": WEST, "D": WEST}
    periods = {
        "early": votes(**steady, Zaire=EAST, away=EAST, gone=WEST, old=WEST),
        "middle": votes(**steady, ZAIRE=EAST, away=[np.nan] * 6, late=EAST),
        "late": votes(**steady, **{"Congo - Kinshasa": WEST}, away=WEST, late=EAST, new=WEST),
    }
    tracking = track(periods, SMALL, 1, renamed={"old": "new"}, **QUICK)
    assert tracking.criterion == 2
    assert tracking.moves.iloc[:, :3].to_numpy().tolist() == [
        ["Congo - Kinshasa", "middle", "late"],
        ["away", "early", "late"],
    ]
    assert tracking.rows.loc["new"].isna().tolist() == [False, True, False]
    assert tracking.periods[["entered", "left"]].to_numpy().tolist() == [[0, 0], [1, 3], [2, 0]]
    behind = tracking.votes_behind("zaire")
    assert behind["vote"].tolist() == EAST + WEST
    assert (
        behind["with_bloc"].tolist() == np.repeat(tracking.rows.loc[["A", "C"], "late"], 6).tolist()
    )
    assert len(track(periods, SMALL, 1, un_states=False, **QUICK).moves) == 1


def test_a_unit_renamed_within_a_period_is_one_unit_unless_both_names_vote():
    steady, gap = {"A": EAST, "B": EAST, "C": WEST}, [np.nan] * 3
    first = votes(**steady, Burma=EAST)
    tracking = track([first, votes(**steady, Myanmar=gap + WEST[3:], Burma=WEST[:3] + gap)], SMALL)
    assert tracking.renamed == {"Burma": "Myanmar"}
    assert tracking.moves[["unit", "with_new_after"]].to_numpy().tolist() == [["Myanmar", 6]]
    assert not track([first, votes(**steady, Myanmar=WEST, Burma=EAST)], SMALL).renamed


def test_merges_splits_and_a_number_that_passes_to_a_new_group():
    third = [1, -1, 1, -1, 1, -1]
    first = votes(
        A=EAST, B=EAST, C=WEST, D=WEST, E=WEST, F=third, G=third, H=third, I=third, J=third
    )
    second = first.copy()
    second.loc[["A", "B"]], second.loc[["I", "J"]] = WEST, EAST
    tracking = track([first, second], Blockmodel((3, 6)), 0.1, **QUICK)
    a, c, f = tracking.rows.loc[["A", "C", "F"], "1"]
    assert tracking.events.to_numpy().tolist() == [
        ["2", "merge", sorted([a, c]), [c]],
        ["2", "split", [f], sorted([a, f])],
        ["2", "renewal", [a], [a]],
    ]
    assert f"bloc {a} (2 -): A, B\n  bloc {a}b (- 2): I, J" in str(tracking)


def test_records_are_cut_by_years_or_sessions():
    dates = ["1990-05-01", "12/31/1991", "1992-01", "3 Mar 1997", "1998-01-01", "19980102"]
    about = pd.DataFrame({"date": dates, "session": [1, 1, 2, 3, 3, 3]}, list("abcdef"))
    records = Network([EAST, WEST], None, about.index, column_attributes=about)

    def columns(every):
        return {name: "".join(each.column_labels) for name, each in cut(records, every).items()}

    assert columns("2y") == {"1990-1991": "ab", "1992-1993": "c", "1996-1997": "d", "1998": "ef"}
    assert columns("2 Sessions") == {"1-2": "abc", "3": "def"}
    with pytest.raises(InputError, match="year is unknown for 6"):
        cut(records.replace(column_attributes=about.assign(date=None)), "1y")


TWO = [votes(A=EAST, B=WEST)] * 2


@pytest.mark.parametrize(
    ("arrays", "model", "options", "message"),
    [
        (TWO[:1], SMALL, {}, "2 to 500 periods"),
        (TWO[0], SMALL, {}, "an array for each period"),
        (TWO, SMALL, {"every": "5y"}, "one set of vote records"),
        (Network([EAST]), SMALL, {"every": "5"}, "such as 5y"),
        (Network([EAST]), SMALL, {"every": "5y"}, "do not give the year"),
        (TWO, Blockmodel(2), {}, "two numbers of clusters"),
        (TWO, (2, 2), {}, "must be a Blockmodel"),
        (TWO, Blockmodel((2, 900)), {}, "limited to 60"),
        (TWO, SMALL.replace(row_constraints={"min_size": 2}), {}, "no constraints"),
        (TWO, SMALL.replace(approach="squares"), {}, "cell by cell"),
        (TWO, SMALL, {"switch_cost": -1}, "switch cost must be"),
        (TWO, SMALL, {"switch_cost": "low"}, "a number or"),
        ([TWO[0], votes(C=EAST)], SMALL, {}, "no unit in common"),
        ([TWO[0], TWO[0] * np.nan], SMALL, {}, "Every cell of period 2"),
        ([np.ones((2, 3)), np.ones((3, 3))], SMALL, {}, "no labels"),
    ],
)
def test_mistakes_are_named(arrays, model, options, message):
    with pytest.raises(InputError, match=message):
        track(arrays, model, **options)


@pytest.fixture(scope="module")
def un_votes(shared):
    return blockfit.read_votes(shared / "data/unga", since=1975, until=2019)


def test_poland_and_hungary_leave_the_soviet_bloc_for_the_west(un_votes):
    tracking = track(un_votes, MODEL, every="5y", seed=1, effort=0.02)
    before, after = tracking.rows["1985-1989"], tracking.rows["1990-1994"]
    drawn = " ".join(text.get_text() for text in plots.plot_tracking(tracking).texts)
    for state in ("Poland", "Hungary"):
        assert before[state] == before["Russia"] != before["France"]
        assert after[state] == after["France"] != after["Russia"]
        assert state in drawn and f"{state}?" not in drawn
    assert tracking.renamed["Federal Republic of Germany"] == "Germany"


def test_odd_and_even_roll_calls_move_next_to_nobody(un_votes, shared):
    camara = blockfit.read(shared / "data/legislatures/camara2015.csv.gz")
    for network in (*cut(un_votes, "5y").values(), camara):
        tracking = track(odd_and_even(network), MODEL, **QUICK)
        assert len(tracking.moves) <= 0.02 * len(tracking.rows.dropna())

"""The categorical approach, as a user meets it."""

import json

import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Fit, InputError, analysis, plots
from blockfit.cli import main

VOTES = """state,r1,r2,r3,r4
Chile,yes,yes,abstain,abstain
Cuba,yes,yes,abstain,no
Fiji,no,no,yes,absent
Iran,no,abstain,yes,yes
"""
COLOURS = VOTES.replace("yes", "deep red").replace("no", "P").replace("abstain", "green")
COLOURS = COLOURS.replace("absent", "")
MODEL = Blockmodel((2, 2), approach="categorical")


@pytest.fixture
def votes(tmp_path):
    (path := tmp_path / "votes.csv").write_text(VOTES)
    return path


def answers(fit):
    return sorted(name for row in fit.image for name in row)


def test_a_block_takes_one_answer_and_pays_for_the_others(votes):
    fit = blockfit.fit(votes, MODEL, seed=1)
    assert (fit.criterion, fit.status) == (2, "optimal")
    assert answers(fit) == ["abstain", "no", "yes", "yes"] and "abstain 75%" in str(fit)


@pytest.mark.parametrize(
    ("costs", "criterion"),
    [
        ({"no": {"abstain": 0.25}}, 0.5),
        ({"no": {"abstain": 0.25}, "Abstain": {"no": 0.5}}, 0.75),
        (pd.DataFrame([[0, 0.25], [0.5, 0]], ["no", "abstain"], ["no", "abstain"]), 0.75),
    ],
)
def test_a_cost_holds_both_ways_unless_both_are_given(votes, costs, criterion):
    model = Blockmodel(image="yes abstain; no yes", answer_costs=costs)
    assert blockfit.score(votes, model, [1, 1, 2, 2], [1, 1, 2, 2]).criterion == criterion


@pytest.mark.parametrize("shape", ["wide", "titled", "cased", "long", "frame"])
def test_any_labels_are_answers(tmp_path, shape):
    (path := tmp_path / "a.csv").write_text(COLOURS)
    frame = pd.read_csv(path, index_col=0)
    if shape == "long":
        cells = frame.stack().dropna().rename_axis(["state", "item"])
        cells.rename("answer").to_csv(path)
    elif shape == "titled":
        path.write_text("A survey\n\n" + COLOURS.replace(",", ";"))
    elif shape == "cased":
        path.write_text(COLOURS.replace("green", "GREEN ", 1))
    fit = blockfit.fit(frame if shape == "frame" else path, MODEL, seed=1)
    assert fit.criterion == 2 and answers(fit) == ["P", "deep red", "deep red", "green"]
    assert fit.network.missing.sum() == 1


def test_a_coding_that_merges_votes_is_named(votes, caplog):
    fit = blockfit.fit(blockfit.read(votes, coding="un"), MODEL, seed=1)
    assert "no/abstain" in answers(fit) and "has made no/abstain one answer" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"blocks": "yes,maybe"}, "'maybe' is not an answer"),
        ({"image": "staircase"}, "no meaning for answers"),
        ({"alpha": 0.3}, "no meaning in categorical"),
        ({"answer_costs": {"no": {"no": 1}}}, "its own answer"),
    ],
)
def test_mistakes_are_named(votes, change, message):
    with pytest.raises(InputError, match=message):
        blockfit.fit(votes, MODEL.replace(**change))


def test_analyses_that_read_weights_refuse_answers(votes):
    fit = blockfit.fit(votes, MODEL, seed=1)
    calls = [analysis.judge, analysis.inconsistencies, analysis.permutation_test, Fit.predict]
    calls += [plots.plot_graph, lambda each: analysis.indirect(each.network, MODEL)]
    for call in calls:
        with pytest.raises(InputError, match="categorical"):
            call(fit)


def test_figures_and_the_report_name_the_answers(votes):
    fit = blockfit.fit(votes, MODEL, seed=1)
    key = [text.get_text() for text in plots.plot_array(fit).legends[0].get_texts()]
    assert {"Abstained", "No, against its block", "Missing"} <= set(key)
    assert "Abstained\n0.75" in [text.get_text() for text in plots.plot_image(fit).axes[0].texts]
    assert "abstain 75%" in plots.report_html(fit)


def test_only_a_categorical_fit_needs_the_new_format(votes, capsys):
    out = votes.with_name("fit.json")
    arguments = ["fit", str(votes), "--out", str(out), "--details"]
    assert main([*arguments, "--image", "yes ?; no yes", "--answer-cost", "no,abstain=0.25"]) == 0
    fit = Fit.load(out)
    assert (fit.criterion, f"{fit.details()}\n") == (0.5, capsys.readouterr().out)
    assert blockfit.score(blockfit.data.data_of(fit), fit.model, fit).criterion == 0.5
    assert json.loads(out.read_text())["format_version"] == 2
    assert main([*arguments, "-k", "2,2"]) == 0
    saved = json.loads(out.read_text())
    assert saved["format_version"] == 1 and "answer_costs" not in saved["model"]


def test_the_clusters_export_as_a_table(votes, tmp_path):
    fit = blockfit.fit(votes, MODEL, seed=1)
    fit.save(saved := tmp_path / "fit.json")
    assert main(["export", str(saved), "--partition", str(table := tmp_path / "out.csv")]) == 0
    assert pd.read_csv(table)["cluster"].tolist() == [*fit.rows, *fit.columns]

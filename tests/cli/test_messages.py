"""Words that a first-time user could take the wrong way."""

import pandas as pd
import pytest

import blockfit
from blockfit.analysis import sweep
from blockfit.cli import main
from blockfit.plots import plot_array

COURT = "example:supreme-court"


def test_a_saved_fit_is_no_failed_proof(tmp_path, capsys):
    (saved := tmp_path / "fit.json").write_text('{"format_version": 1}')
    with pytest.raises(SystemExit, match="1"):
        main(["verify", str(saved), COURT])
    said = capsys.readouterr().out
    assert "not a certificate" in said and "--certificate" in said and "NOT valid" not in said


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("sweep a.csv -k 2:3 --issue hr", "--issue is an option of `blockfit votes`"),
        ("fit a.csv --drop-absent=0.5", "--drop-absent is an option of `blockfit votes`"),
        ("sweep a.csv -k 2:3 --colour", "see blockfit sweep --help"),
        ("verify a.cert a.csv --out b", "see blockfit verify --help"),
        ("view table a.csv -k 2,2 --colour", "see blockfit view table --help"),
    ],
)
def test_an_unknown_option_points_to_the_right_help(command, advice, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert advice in capsys.readouterr().err


def test_a_sweep_answers_first_and_shows_only_bounds_that_it_has():
    searched = str(sweep(COURT, "2,2:3", method="search", resamples=0, seed=1))
    assert searched.index("Bits") < searched.index("Suggested") < searched.index("Criterion")
    assert "lower bound" not in searched.lower()
    assert "Lower bound" in str(sweep(COURT, "2,2", resamples=0, seed=1))


def test_a_categorical_report_names_its_answers(tmp_path):
    saved, page = str(tmp_path / "fit.json"), tmp_path / "fit.html"
    model = blockfit.Blockmodel(k=(2, 3), approach="categorical")
    blockfit.fit(COURT, model, method="search", restarts=5, seed=1).save(saved)
    assert main(["report", saved, "--out", str(page)]) == 0
    text = page.read_text(encoding="utf-8")
    assert "are “conservative”" in text and "conservative, against its block" in text
    assert "“-1”" not in text


def test_a_column_of_text_is_not_called_empty(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("name,party,a,b\nA,Left,1,-1\nB,Right,-1,1\n")
    assert main(["convert", str(path), str(tmp_path / "b.csv")]) == 0
    assert "Kept column 'party' as an attribute" in "".join(capsys.readouterr())


def test_cut_titles_are_marked_and_roll_call_numbers_explained(tmp_path):
    whole = "The right to food : resolution / adopted by the General Assembly"
    ids = range(7, 307)  # too many to label, so that the figure names a typical one
    calls = pd.DataFrame({"rcid": ids, "unres": "R/58/186", "short": whole[:60], "descr": whole})
    calls.loc[1, "descr"], calls.loc[2, "short"] = "", "The right"
    calls.to_csv(tmp_path / "roll_calls.csv", index=False)
    votes = [(x, at, "no" if x == "Peru" else "yes") for x in ("Chad", "Peru") for at in ids]
    table = pd.DataFrame(votes, columns=["country", "rcid", "vote"])
    table.to_csv(tmp_path / "unvotes.csv", index=False)
    network = blockfit.read_votes(tmp_path)
    titles = network.column_attributes["title"].tolist()
    assert titles[:3] == [f"{whole[:60]}…"] * 2 + ["The right"]
    fit = blockfit.fit(network, blockfit.Blockmodel(k=(2, 1)), method="search", seed=1)
    texts = plot_array(fit).findobj(lambda artist: hasattr(artist, "get_text"))
    assert any("58/186 (roll call 7)" in each.get_text() for each in texts)

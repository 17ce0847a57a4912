"""The command, and what it saves, draws and reports."""

import json
import shlex
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

from blockfit import InputError
from blockfit.analysis import Tracking
from blockfit.analysis.tracking import entry, search
from blockfit.cli import main
from blockfit.core import result

MOVER = "=<b>$x^$</b>"
EAST, WEST = "1,1,1,-1,-1,-1", "-1,-1,-1,1,1,1"
TRACK = "track early.csv late.csv -k 2,2 --switch-cost 1 --seed 1 --effort 0.02"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "private").mkdir()
    monkeypatch.chdir(folder)
    for name, votes in (("early", EAST), ("late", WEST)):
        rows = f"A,{EAST}\nB,{EAST}\nC,{WEST}\nD,{WEST}\n{MOVER},{votes}\n"
        Path(f"{name}.csv").write_text("who,a,b,c,d,e,f\n" + rows)

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        out, error = capsys.readouterr()
        return error if status else out

    return run


def test_every_output_keeps_labels_as_text(run):
    outputs = "--plot f.svg --report r.html --table rows.xlsx --moves moves.xlsx"
    assert f"late, East to West (1): {MOVER}" in run(
        f"{TRACK} --name a=East --name C=West {outputs}"
    )
    page = Path("r.html").read_text()
    assert "<b>$x" not in page and "=&lt;b&gt;$x" in page and "West in late on: <small>a; b" in page
    assert "$x^$" in Path("f.svg").read_text()
    assert pd.read_excel("rows.xlsx", index_col=0).loc[MOVER].nunique() == 2
    assert pd.read_excel("moves.xlsx").iloc[0].tolist()[5:10] == [6, 0, 0, 6, 1]


def test_a_saved_tracking_moves_with_its_folder(run, tmp_path, monkeypatch):
    printed = run(f"{TRACK} --out t.json")
    assert "private" not in Path("t.json").read_text()
    monkeypatch.chdir(tmp_path)
    shutil.move("private", "moved")
    assert run("track moved/t.json --report r.html") == printed
    assert len(Tracking.load("moved/t.json").votes_behind(MOVER)) == 12
    shutil.move("moved/late.csv", "other.csv")
    assert "no longer at" in run("track moved/t.json", 2)
    assert run("track moved/t.json moved/early.csv other.csv") == printed
    assert "not the data" in run("track moved/t.json other.csv moved/early.csv", 2)
    assert "not fitted again" in run("track moved/t.json -k 3,3", 2)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("criterion",), 0.5, "states the criterion"),
        (("switch_cost",), 2, "states the criterion"),
        (("rows", 0), [1, 2], "states the criterion"),
        (("rows", 0), [1, 3], "do not match its k"),
        (("rows", 0), [None, 1], "does not list the units"),
        (("lower_bound",), 9, "contradict"),
        (("moves", 0, "with_new_after"), 5, "votes behind them"),
        (("periods", 0, "image"), [["P", "P"], ["P", "P"]], "images"),
        (("format_version",), 99, "upgrade blockfit"),
    ],
)
def test_an_altered_file_is_refused(run, place, value, message):
    saved = part = json.loads(run(f"{TRACK} --json"))
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    with pytest.raises(InputError, match=message):
        Tracking.from_dict(saved).with_data()


def test_vote_records_and_the_array_made_from_them_give_the_same(run):
    lines = ["voter,rollcall,vote,date"]
    for year, name in ((1988, "early"), (1991, "late")):
        cells = pd.read_csv(f"{name}.csv", index_col=0).stack().map({1: "yes", -1: "no"})
        lines += [f"{who},{on}{year},{vote},{year}-06-01" for (who, on), vote in cells.items()]
    Path("records.csv").write_text("\n".join(lines))
    run("votes records.csv --out array.csv")
    for source in ("records", "array"):
        printed = run(f"track {source}.csv --every 2y -k 2,2 --seed 1 --out t.json")
        assert "1990-1991, bloc" in printed and run("track t.json") == printed
    assert "an array already" in run("track array.csv --every 2y -k 2,2 --since 1988", 2)


def test_plot_and_report_take_a_saved_tracking(run):
    run(f"{TRACK} --out t.json")
    run("plot t.json --title Turncoats --size 12.7 10.16 --name A=East --out f.svg")
    figure = Path("f.svg").read_text()
    assert "Turncoats" in figure and "East" in figure and 'width="360pt" height="288pt"' in figure
    run("report t.json --title Turncoats --name A=East --save-names")
    assert "Turncoats" in Path("t.html").read_text() and "East" in Tracking.load("t.json").names
    assert "--kind does not apply" in run("plot t.json --kind image --out f.svg", 2)
    assert "--groups to blockfit track" in run("report t.json --groups title", 2)


def test_groups_come_from_a_file_and_the_methods_explain_their_terms(run):
    Path("g.csv").write_text("vote,group\na,x\nb,x\nc,y\nd,z\ne,v\nf,w\n")
    run("track early.csv late.csv -k 2,2 --seed 1 --effort 0.01 --groups g.csv --report r.html")
    page = Path("r.html").read_text()
    for words in ("form a block", "treated as a tie", "1 unit in 400", "were drawn together"):
        assert words in page
    assert "Period early: The columns have no attribute" in run(f"{TRACK} --groups title", 2)
    assert "would replace" in run(f"{TRACK} --groups g.csv --moves g.csv", 2)


def test_nothing_is_lost_to_a_mistake(run):
    assert "would replace" in run(f"{TRACK} --table late.csv", 2)
    assert "No unit is labelled" in run(f"{TRACK} --name Z=East --out t.json", 2)
    assert "would replace" in run("track t.json --moves late.csv", 2)
    assert "--every" in run("track early.csv -k 2,2", 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
@pytest.mark.parametrize(
    ("owner", "name", "interrupted"),
    [
        (search.JointSearch, "_spread", True),
        (entry, "solve", True),
        (entry, "scores_of", True),
        (result, "write_text", False),
    ],
)
def test_a_signal_keeps_the_result(run, monkeypatch, number, owner, name, interrupted):
    real = getattr(owner, name)

    def signalled(*arguments):
        monkeypatch.setattr(owner, name, real)
        signal.raise_signal(number)
        return real(*arguments)

    monkeypatch.setattr(owner, name, signalled)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        printed = run(f"{TRACK} --out t.json --table rows.csv")
    finally:
        signal.signal(signal.SIGINT, before)
    saved = Tracking.load("t.json").with_data()
    assert saved.interrupted == ("interrupted" in printed) == interrupted
    assert saved.criterion == 1 and Path("rows.csv").exists()

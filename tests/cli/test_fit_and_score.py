import json
import shlex
import subprocess
import sys

import pytest

from blockfit.cli import main

VOTES = 'state,r1,r2,r3,r4\nA,1,1,-1,-1\nB,1,1,-1,\n"C, D",-1,-1,1,1\nE,-1,1,1,1\n'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)

    def run(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_the_readable_output(run):
    status, out, _ = run("fit votes.csv -k 2,2 --seed 1")
    assert status == 0
    for expected in ("14 (93.3%) fit", "is 0.5.", "It is proved", "pos 100%", "2  A, B"):
        assert expected in " ".join(out.split("\n"))
    out = run("fit votes.csv -k 2,2 --seed 1 --details")[1]
    for expected in ("Criterion    0.5", "Lower bound  0.5", "optimal", "P 1.00", "(2): A, B"):
        assert expected in out


def test_advice_names_the_commands_options(run):
    out = " ".join(run("fit example:senate -k 5,5 --effort 0.01 --restarts 1")[1].split())
    assert "--effort 1" in out and "--details" in out and "=" not in out


def test_json_is_what_is_saved_and_can_be_scored_and_resumed(run, tmp_path):
    saved = json.loads(run("fit votes.csv -k 2,2 --json --out fit.json")[1])
    assert saved == json.loads((tmp_path / "fit.json").read_text())
    assert saved["rows"]["A"] == saved["rows"]["B"] != saved["rows"]["C, D"]
    assert saved["provenance"]["path"].endswith("votes.csv")
    assert json.loads(run("score votes.csv fit.json --json")[1])["criterion"] == 0.5
    resumed = run("fit votes.csv -k 2,2 --start fit.json --method relocation --json")[1]
    assert json.loads(resumed)["criterion"] == 0.5


def test_score_takes_a_file_for_each_mode(run, tmp_path):
    (tmp_path / "rows.csv").write_text('label,cluster\nE,2\nA,1\nB,1\n"C, D",1\n')
    (tmp_path / "columns.csv").write_text("label,cluster\nr1,1\nr2,1\nr3,2\nr4,2\n")
    out = run("score votes.csv rows.csv columns.csv --image 'P N; N P' --json")[1]
    assert json.loads(out)["criterion"] == 2.5


def test_a_saved_fit_is_scored_under_its_own_model(run):
    saved = json.loads(
        run("fit votes.csv -k 2,2 --image staircase --alpha 0.7 --json --out f.json")[1]
    )
    scored = json.loads(run("score votes.csv f.json --json")[1])
    assert (scored["criterion"], scored["model"]) == (saved["criterion"], saved["model"])


def test_constraints(run):
    options = """--together 'A,"C, D"' --inside A=2 --column-max-size 1,3 --method search"""
    saved = json.loads(run(f"fit votes.csv -k 2,2 {options} --json")[1])
    assert saved["rows"]["A"] == saved["rows"]["C, D"] == 2
    assert sorted(saved["columns"].values()) == [1, 2, 2, 2]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (VOTES, "-k 5,2", "larger than the data"),
        (VOTES.replace("E,-1,1,1,1\n", ""), "-k 2", "-k 2,2"),
        (VOTES, "-k two", "-k"),
        (VOTES, "-k 2,2 --alpha 1.5", "alpha"),
        (VOTES, "-k 2,2 --image 'P N N; N P P'", "2 x 3 blocks"),
        (VOTES, "-k 2,2 --penalty 100", "--penalty"),
        (VOTES, "-k 2,2 --jobs 0", "jobs"),
        (VOTES, "-k 2,2 --out votes.csv", "would replace"),
        (VOTES, "-k 2,2 --out absent/fit.json", "no folder"),
        (VOTES.replace("B,1,1", "B,1,oops"), "-k 2,2", "oops"),
        (VOTES.replace("B,", "A,"), "-k 2,2", "'A'"),
        ("", "-k 2,2", "empty"),
    ],
)
def test_a_mistake_gets_one_plain_message(run, tmp_path, text, options, message):
    (tmp_path / "votes.csv").write_text(text)
    status, out, err = run(f"fit votes.csv {options}")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert (tmp_path / "votes.csv").read_text() == text


def test_files_are_written_when_the_reader_of_the_output_has_left(run, tmp_path, monkeypatch):
    def broken(_):
        raise BrokenPipeError

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", broken)
        assert run("fit votes.csv -k 2,2 --out fit.json --report fit.html")[0] == 1
    assert {"fit.json", "fit.html"} <= {path.name for path in tmp_path.iterdir()}


def test_the_court_is_proved_by_default(run):
    assert json.loads(run("fit example:supreme-court -k 3,4 --json")[1])["status"] == "optimal"


def test_help_loads_nothing_heavy():
    code = (
        "import sys, blockfit.cli; blockfit.cli.build_parser().format_help();"
        "print(sorted({'numpy', 'pandas', 'numba', 'matplotlib', 'pyomo'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_warning_is_given_once_for_many_fits(run):
    assert (
        str(run("sweep votes.csv -k 2:3,2 --method search --diagonal ignore")).count("no effect")
        == 1
    )

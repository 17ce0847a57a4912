import json
from contextlib import contextmanager
from html import unescape

from blockfit.cli import main, output

VOTES = {"Ann": "yyynnn", "Bob": "yyynny", "Cy": "nnnyyy", "Di": "nnyyyy", "<i>Ed": "y----y"}
WORDS = {"y": "yes", "n": "no", "-": "absent"}


def test_how_votes_became_an_array_reaches_the_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = [
        f"{voter},r{at},{WORDS[vote]},{36 + at // 5},Motion number {at}"
        for voter, votes in VOTES.items()
        for at, vote in enumerate(votes)
    ]
    (tmp_path / "v.csv").write_text("\n".join(["voter,item,vote,session,title", *lines]))
    assert main(["votes", "v.csv", "--session", "36", "--drop-absent", "--out", "a.csv"]) == 0
    shown = []

    @contextmanager
    def status_line():
        yield shown.append

    monkeypatch.setattr(output, "status_line", status_line)
    capsys.readouterr()
    fit = "fit a.csv -k 2,2 --method search --seed 1 --json --report a.html"
    assert main(fit.split()) == 0
    assert "report: shuffle 1 of 99" in shown
    about = json.loads(capsys.readouterr().out)["provenance"]
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<i>Ed" not in page
    text = unescape(page)
    assert all(fact in text for fact in (about["source"], about["coding"], "'<i>Ed'"))
    assert (
        "The data come from the records of votes in v.csv. We selected the roll calls that belong "
        "to session 36. We left out 1 voter with no vote on 25% or more of the roll calls (<i>Ed). "
        "We coded a yes as 1, a no as \N{MINUS SIGN}1 and an abstention as 0."
    ) in text
    assert "<small>Motion number 4</small>" in page

"""The tutorial prints what it shows, and the tool that says so can tell when a page does not."""

import logging
import zipfile
from pathlib import Path

import pytest
from docs.shown_output import GUIDE, ExampleFailed, matches, refreshed, with_real_output

from docs import shown_output

PRINTED = ["Source: votes", "Misfit 12.5, in 0.3 s", "", "Blocs", "  1: Chile, Peru", "  2: Cuba"]


def test_the_tutorial(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (GUIDE / "tutorial.md").read_text(encoding="utf-8")
    assert with_real_output(page, shared / "data/unga") == page

    movers = zipfile.ZipFile("movers.docx").read("word/document.xml").decode()
    assert "Poland" in movers and "confidence" in movers.lower()
    for figure in ("movers.pdf", "blocs.pdf"):
        assert Path(figure).read_bytes().startswith(b"%PDF")
    report = Path("blocs.html")
    assert report.stat().st_size < 2_000_000 and "West" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("shown", "true"),
    [
        (PRINTED, True),
        (["...", "Misfit 12.5, in 41 s", "...", "  2: Cuba"], True),
        (["...", "Misfit 12, in 0.3 s", "..."], False),
        (["...", "  1: Chile", "..."], False),
        (["Blocs", "..."], False),
        (["...", "Blocs"], False),
        (["...", "Blocs", "  2: Cuba"], False),
        (["...", "  2: Cuba", "...", "Blocs", "..."], False),
    ],
)
def test_only_whole_lines_in_order_match(shown, true):
    assert matches(shown, PRINTED) == true


def test_only_a_bound_may_differ_and_only_a_little():
    shown = ["Criterion 3354.5, none below 3130.5, at most 6.7% lower"]
    assert matches(shown, ["Criterion 3354.5, none below 3129, at most 6.8% lower"])
    assert not matches(shown, ["Criterion 3354.5, none below 3100, at most 6.7% lower"])
    assert not matches(shown, ["Criterion 3354.5, none below 3130.5, at most 7.6% lower"])
    assert not matches(shown, ["Criterion 3354, none below 3130.5, at most 6.7% lower"])


def test_refreshing_keeps_the_choice_of_lines():
    shown = ["...", "Misfit 99, in 0.3 s", "...", "  1: Chile, Mexico", "..."]
    assert refreshed(shown, PRINTED) == ["...", PRINTED[1], "...", PRINTED[4], "..."]


def test_refreshing_keeps_a_wrapped_sentence_whole():
    printed = ["Votes", "The 9 states fall into three stable blocs of equal", "size.", "Done."]
    shown = ["...", "The 6 states fall into three stable blocs of equal", "..."]
    assert refreshed(shown, printed) == ["...", *printed[1:3], "..."]


def test_refreshing_does_not_guess():
    with pytest.raises(ExampleFailed, match="Nothing like"):
        refreshed(["...", "Poland moved west", "..."], PRINTED)


def test_the_output_of_python_is_refreshed():
    page = "Text\n```python\nprint(1 + 1)\n```\n```text\n{}\n```\nMore\n"
    assert with_real_output(page.format(3), None) == page.format(2)


def test_a_failing_command_is_reported():
    with pytest.raises(ExampleFailed, match=r"absent\.csv"):
        with_real_output("```sh\nblockfit fit absent.csv -k 2,2\n```\n", None)


def test_a_warning_must_be_shown(monkeypatch):
    def warn(_):
        print("Done.\nTake care.")
        logging.getLogger("blockfit").warning("Take care.")

    monkeypatch.setattr(shown_output.cli, "main", warn)
    page = "```sh\nblockfit fit\n```\n```text\nDone.\n{}\n```\n"
    assert with_real_output(page.format("Take care."), None) == page.format("Take care.")
    with pytest.raises(ExampleFailed, match="Take care"):
        with_real_output(page.format("..."), None)

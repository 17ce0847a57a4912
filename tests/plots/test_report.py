"""What the report says."""

import re
from html import unescape
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Network, analysis, plots
from blockfit.core import finding
from blockfit.data import as_network
from blockfit.plots.report.opening import proof_tile
from blockfit.plots.report.sheets import sheets
from blockfit.plots.report.subject import Subject

UNCHECKED = {"shuffles": 0, "samples": 2, "runs": 0, "resamples": 0}
SHUFFLED = {"shuffles": 19}
WORDS = {"y": "yes", "n": "no", "a": "abstain", "-": "absent"}
CAST = {
    "Ann": "yyyynnnn",
    "Bob": "yyyynnnn",
    "Cy": "yyyynnyy",
    "Di": "nanayyyy",
    "Ed": "aannyyyy",
    "Flo": "a-ynyyyy",
}


def said(page):
    """The text above the table of blocks."""
    top = page[page.index("<h1>") : page.index("</section>")]
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", top)).split())


def frame_of_votes():
    cells = {voter: [WORDS[vote] for vote in cast] for voter, cast in CAST.items()}
    return pd.DataFrame(cells, [f"r{at}" for at in range(8)]).T


@pytest.fixture(scope="module")
def votes():
    frame = frame_of_votes()
    network = as_network(frame, coding="un", nouns="state,resolution")
    titles = pd.DataFrame({"title": [f"Motion {at}" for at in range(8)]}, frame.columns)
    return network.replace(column_attributes=titles)


def test_it_opens_with_the_finding_in_the_nouns_of_the_data(votes):
    fit = blockfit.fit(votes, Blockmodel((2, 2)), "search", seed=1, restarts=1)
    fit = fit.named({fit.rows["Ann"]: "North", fit.rows["Di"]: "South"})
    text = said(plots.report_html(fit, **UNCHECKED | {"resamples": 5}))
    assert text.startswith("6 states in 2 blocs") and not re.search(r"\b(row|column|cell)", text)
    for sentence in (finding.opening(fit), finding.agreement(fit), finding.proof(fit)):
        assert sentence in text
    assert "93.6% of the votes fit" in text and "44 (93.6%) fit the pattern and 3 (6.4%)" in text
    assert "North has 3 states: Ann, Bob and Cy." in text
    assert re.search(r"sharpest on r0 \(Motion 0\).*South: 2 abstained and 1 voted no\.", text)
    assert "Nothing here shows that the blocs are separate groups" in text
    assert "Best found" in text and "Proved" not in text


def test_votes_that_were_transposed_are_still_cast_by_the_states(votes):
    fit = blockfit.score(votes.transpose(), Blockmodel(), [1] * 4 + [2] * 4, [1, 1, 1, 2, 2, 2])
    text = said(plots.report_html(fit, **UNCHECKED))
    assert "how each bloc is expected to vote on each group" in text
    assert text.startswith("6 states in 2 blocs") and "Bloc 1 has 3 states: Ann, Bob and Cy" in text
    assert "most often by Cy (25% of its votes)" in text
    assert "votes from Bloc 1, 100% are yes, against 9% of those from Bloc 2" in text
    assert re.search(r"In Group 1, the split is sharpest on r0 .* Bloc 2: 2 abstained and", text)


def test_the_opening_says_what_counts_as_a_no_and_whether_the_groups_are_stable():
    data = as_network(frame_of_votes(), coding="paper", nouns="state,resolution")
    fit = blockfit.score(data, Blockmodel(image="P N; P P"), [1, 1, 1, 2, 2, 2], [1] * 4 + [2] * 4)
    page = plots.report_html(fit, **UNCHECKED | {"resamples": 3})
    assert re.search(r"treats “abstained” and “absent” as “no”\. Of the 48 votes", said(page))
    assert "So does 1 of the white ones." in page and "count neither way" not in page
    for text in (said(page), page[page.index('id="methods"') :]):
        assert re.search(r"from the 6 states with replacement\. [^.]*groups?\b[^.]* stable", text)


def test_the_gap_is_told_as_a_share_of_the_criterion_that_was_found():
    fit = SimpleNamespace(status="feasible", criterion=100, lower_bound=40)
    # "Within 60% of the best possible" would be false, since 100 is 150% above 40.
    assert proof_tile(fit) == ("Best found", "the best possible is at most 60% better")


def test_printed_names_are_legible_and_a_part_of_many_columns_is_named():
    fit = blockfit.score(np.ones((141, 276)), Blockmodel(), [1] * 141, [1] * 276)
    pages, crowded = sheets(Subject(fit))
    texts = [text for page in pages for text in page.texts if not text.bold]
    assert min(text.size for text in texts) * 72 / 25.4 >= 6 and crowded == [1]
    assert sum(not text.upright for text in texts) == 141
    assert sum(text.upright for text in pages[0].texts) > 40


def test_a_given_partition_that_can_be_beaten_is_not_called_best(votes):
    given = blockfit.score(votes, Blockmodel(), [1, 2] * 3, [1, 2] * 4)
    text = said(plots.report_html(given, **UNCHECKED | {"runs": 2}))
    assert "A better partition exists" in text and "best partition found" not in text.lower()
    assert "A better partition exists" in said(plots.report_html(given, **UNCHECKED | SHUFFLED))
    assert "Stability was not measured" in text and "is stable" not in text


def test_noise_is_called_noise_before_any_cluster_is_described():
    cells = np.random.default_rng(3).choice([-1, 1], (12, 12))
    fit = blockfit.fit(cells, Blockmodel((2, 2)), "search", seed=1, restarts=1)
    text = said(plots.report_html(fit, **UNCHECKED | SHUFFLED))
    assert text.index("no evidence that the data are more than noise") < text.index("Who the")


def test_clusters_with_one_pattern_are_not_said_to_be_divided():
    cells = np.eye(8)[:, :6]
    fit = blockfit.score(cells, Blockmodel(), np.arange(8) % 2, np.arange(6) % 2)
    assert "Nothing in the pattern sets one apart" in said(plots.report_html(fit, **UNCHECKED))


def test_a_share_of_nothing_is_a_dash_which_is_explained():
    data = Network([[1, -1], [1, -1], [np.nan, np.nan]], ["a", "b", "never"], ["x", "y"])
    page = plots.report_html(blockfit.score(data, Blockmodel(), [1, 1, 2], [1, 2]), **UNCHECKED)
    never = re.search(r"<span>never</span>.*?</tr>", page)[0]
    assert re.findall(r"<td[^>]*>(.*?)</td>", never)[:2] == ["0", "-"]
    assert len(re.findall(r">(?:pos|neg) -</td>", page)) == 2 and "<dt>A dash.</dt>" in page


def test_the_page_names_no_folder(tmp_path):
    (path := tmp_path / "votes.csv").write_text("state,a,b\nx,1,-1\ny,-1,1\n")
    page = plots.report_html(blockfit.fit(path, Blockmodel((2, 2)), "search"), **UNCHECKED)
    assert "votes.csv" in page and tmp_path.name not in page


def test_results_show_in_a_notebook_as_text():
    data = Network([[-1, 1], [-1, -1], [1, 1]], ["a", "<img src=x>", "c"], ["$x^2$", "y"])
    fit = blockfit.score(data, Blockmodel(), [2, 1, 1], [1, 2]).named({1: "<u>One</u>"})
    results = fit, analysis.judge(fit, shuffles=0, runs=1), analysis.compare(fit, fit)
    for page in (result._repr_html_() for result in results):
        assert "&lt;u&gt;One" in page and "<u>" not in page and "<img" not in page
    assert plots.plot_array(fit)._repr_png_().startswith(b"\x89PNG")

"""What the report says."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Network, analysis, plots
from blockfit.core import finding
from blockfit.data import as_network

UNCHECKED = {"shuffles": 0, "samples": 2, "runs": 0, "resamples": 0}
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


@pytest.fixture(scope="module")
def votes():
    cells = {voter: [WORDS[vote] for vote in cast] for voter, cast in CAST.items()}
    frame = pd.DataFrame(cells, [f"r{at}" for at in range(8)]).T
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
    assert "Group 2: voted yes on 4." in text


def test_a_given_partition_that_can_be_beaten_is_not_called_best(votes):
    given = blockfit.score(votes, Blockmodel(), [1, 2] * 3, [1, 2] * 4)
    text = said(plots.report_html(given, **UNCHECKED | {"runs": 2}))
    assert "A better partition exists" in text and "best partition found" not in text.lower()
    assert "Stability was not measured" in text and "is stable" not in text


def test_noise_is_called_noise_before_any_cluster_is_described():
    cells = np.random.default_rng(3).choice([-1, 1], (12, 12))
    fit = blockfit.fit(cells, Blockmodel((2, 2)), "search", seed=1, restarts=1)
    text = said(plots.report_html(fit, **UNCHECKED | {"shuffles": 19}))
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

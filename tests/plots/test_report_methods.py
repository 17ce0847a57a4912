"""The paragraph for a methods section."""

import dataclasses
import re
from html import unescape
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import blockfit
from blockfit import Blockmodel, Constraints, Fit, JointModel, plots
from blockfit.core.nouns import nouns_of, vote_nouns
from blockfit.data.coding import CODINGS
from blockfit.data.examples import EXAMPLES
from blockfit.data.votes.layouts import LAYOUTS, NEWER_LAYOUTS
from blockfit.data.votes.selection import _TESTS
from blockfit.plots.report.methods.model import model_sentences
from blockfit.plots.report.methods.source import data_sentences

RELEASED = Path(__file__).parents[1] / "saved/released"
SIGNS = np.array([[1, 1, -1, -1], [1, 1, -1, 1], [-1, -1, 1, 1], [-1, 1, 1, 1]])


def prose(text):
    """The text, which must have nothing of a log or of Python in it."""
    assert not re.search(r"[:_{}\[\]|`]|--|None\b(?! can)|\bnan\b|  |\.\.|\. [a-z](?!\.)", text), (
        text
    )
    assert text[0].isupper() and text.endswith(".")
    return text


def methods(fit):
    page = plots.report_html(fit, shuffles=0, samples=2, runs=0, resamples=0)
    return prose(unescape(re.search(r'<p id="methods"[^>]*>(.*?)</p>', page)[1]))


def told(**about):
    nouns = nouns_of({"nouns": vote_nouns("state", "resolution")})
    return prose(" ".join(filter(None, data_sentences(about, nouns))))


def test_every_known_source_and_coding_has_words_of_its_own():
    for source in (*LAYOUTS, *NEWER_LAYOUTS, *EXAMPLES.values()):
        assert "“" not in told(source=source.source, coding=getattr(source, "coding", ""))
    assert len({told(coding=str(coding)) for coding in CODINGS.values()}) == len(CODINGS)
    assert told(coding=f"{CODINGS['un']}; paired and announced votes count as absent") == (
        "We coded a yes as 1 and a no or an abstention as \N{MINUS SIGN}1. We treated an absence "
        "and non-membership as missing. Paired and announced votes were counted as absences."
    )
    assert "“my own, by hand”" in told(source="An archive", coding="my own, by hand")


def test_every_filter_is_told():
    assert len({told(filters={name: "only"}) for name in _TESTS}) == len(_TESTS)
    filters = {"session": "36-40, 42", "since": "1981", "until": "1987-06", "issue": "me, trade"}
    dropped = {"president; see --president": ["Bush"], "unanimous": ["r1", "r2"]}
    assert told(filters=filters | {"amendments": "exclude"}, dropped=dropped) == (
        "We selected the resolutions that belong to sessions 36 to 40 and 42, date from 1981 to "
        "1987-06 and concern “Palestinian conflict” or “trade”. We left out votes on amendments. "
        "We left out the positions of the President (Bush). We left out 2 resolutions on which "
        "the vote was unanimous."
    )
    assert "“year” is not “1946” or “1947”" in told(options={"where": "year!=1946|1947"})


CHANGES = {
    "image": ("signed", "P N|nul; ? P"),
    "blocks": ("binary", "regular"),
    "alpha": ("signed", 0.3),
    "penalties": ("binary", {"nul": 100}),
    "block_penalties": ("signed", "1 2; 2 1"),
    "sufficient": ("valued", 3),
    "density": ("binary", 0.6),
    "centre": ("absolute", 2),
    "line_summary": ("squares", "mean"),
    "scale_lines": ("binary", False),
    "answer_costs": ("categorical", {"yes": {"abstain": 0.5}}),
}


def test_every_setting_of_a_model_changes_the_paragraph():
    elsewhere = {"k", "approach", "diagonal", "row_constraints", "column_constraints"}
    assert CHANGES.keys() | elsewhere == {field.name for field in dataclasses.fields(Blockmodel)}
    for name, (approach, value) in CHANGES.items():
        model = Blockmodel(approach=approach, blocks="reg" if approach == "squares" else None)
        before, after = (
            prose(" ".join(model_sentences(each, approach)))
            for each in (model, model.replace(**{name: value}))
        )
        assert before != after


def test_constraints_search_and_proof_are_told():
    rules = Constraints(min_size=2, inside={"0": 1}, apart=[("0", "3")])
    text = methods(blockfit.fit(SIGNS, Blockmodel(2, row_constraints=rules), seed=7, time_limit=9))
    for part in (
        "Each cluster had to have at least 2 units. We kept 0 in cluster 1. We required 0 and 3",
        "Ties from a unit to itself were ignored.",
        "iterated local search, with the random seed 7.",
        "limited to 9 seconds",
        "It is proved that no partition that meets the constraints does better",
        f"We used blockfit {metadata.version('blockfit')}",
    ):
        assert part in text


def test_what_was_not_sought_or_proved_is_not_claimed():
    searched = methods(blockfit.fit(SIGNS, Blockmodel((2, 2)), "search", seed=1, restarts=1))
    assert "best partition found. It is not proved" in searched and "exact" not in searched
    given = methods(blockfit.score(SIGNS, Blockmodel(), [1, 1, 2, 2], [1, 1, 2, 2]))
    assert "was given" in given and "minimised" not in given


def test_several_relations_are_told_with_their_weights():
    data, model = {"trade": SIGNS, "aid": -SIGNS}, JointModel(Blockmodel(2), {"aid": 2})
    text = methods(blockfit.score(data, model, [1, 1, 2, 2]))
    assert "weights 1 for “trade” and 2 for “aid”" in text


@pytest.mark.parametrize("name", ["fit", "court", "one-mode", "refined"])
def test_fits_of_the_first_release_get_the_same_paragraph(name):
    text = methods(fit := Fit.load(RELEASED / f"{name}.json"))
    assert text.startswith("The data come from") and f"criterion of {fit.criterion:g}." in text
    assert ("9 justices by 43 cases" in text) == (name == "court")
    assert ("only a part" in text) == (name == "refined")


def test_votes_that_the_first_release_selected_get_their_nouns_back():
    about = {"source": LAYOUTS[0].source, "filters": {"session": "36"}, "dropped": {}}
    data = blockfit.Network(SIGNS, two_mode=True, provenance=about)
    text = methods(blockfit.score(data, Blockmodel(), [1, 1, 2, 2], [1, 1, 2, 2]))
    assert "the resolutions that belong to session 36" in text and "2 blocs of states" in text
    assert "The votes of one bloc on one group form a block, and each is a tie" in text

"""Data keep their own nouns, and each vote as it was cast."""

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit.core.answer_names import type_names
from blockfit.core.nouns import Noun, nouns_of
from blockfit.data import as_network
from blockfit.data.cast import cell_answers

VOTES = pd.DataFrame(
    [["yes", "no", "abstain"], ["absent", "abstain", "yes"]], ["Ada", "Bo"], ["a", "b", "c"]
)
AS_CAST = [["yes", "no", "abstained"], ["absent", "abstained", "yes"]]


def in_words(network):
    answers, cells = cell_answers(network)
    return np.array([answer.name for answer in answers])[cells].tolist()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "net"])
def test_votes_that_the_coding_merges_stay_apart_in_a_saved_array(tmp_path, suffix):
    votes = as_network(VOTES, coding="paper")
    assert votes.values.tolist() == [[1, -1, -1], [-1, -1, 1]]
    blockfit.write(votes, tmp_path / f"votes.{suffix}")
    again = blockfit.read(tmp_path / f"votes.{suffix}")
    assert in_words(votes) == in_words(again) == AS_CAST
    assert type_names(again.provenance) == {"P": "yes", "N": "no or abstained or absent"}


def test_votes_follow_their_cells():
    votes = as_network(VOTES, coding="paper")
    assert in_words(votes.subset(["Bo"], ["c", "a"])) == [["yes", "absent"]]
    assert in_words(votes.transpose()) == np.transpose(AS_CAST).tolist()
    merged = "no or abstained or absent"
    assert in_words(votes.replace(values=-votes.values))[0] == [merged, "yes", "yes"]


def test_numbers_and_signs_are_not_called_votes():
    for cells in ([[1, -1], [1, 1]], [["+", "-"], ["+", "+"]]):
        network = as_network(pd.DataFrame(cells, ["a", "b"], ["x", "y"]))
        assert cell_answers(network) is None
        assert nouns_of(network.provenance).row.many == "rows"
        assert type_names(network.provenance) == {"P": "positive", "N": "negative"}


def test_nouns_follow_their_mode():
    court = blockfit.read("example:supreme-court", transpose=True)
    nouns = nouns_of(court.provenance)
    assert (nouns.row.one, nouns.column.counted(9)) == ("case", "9 justices")
    assert nouns.cluster(1).one == "bloc"
    assert type_names(court.provenance) == {"P": "liberal", "N": "conservative"}


def test_given_nouns_are_saved_with_a_fit(tmp_path):
    votes = as_network(VOTES, nouns="deputy, bill")
    blockfit.score(votes, blockfit.Blockmodel(), [1, 2], [1, 1, 2]).save(tmp_path / "fit.json")
    nouns = blockfit.Fit.load(tmp_path / "fit.json").nouns
    assert nouns.units == (Noun("deputy", "deputies"), Noun("bill", "bills"))
    with pytest.raises(blockfit.InputError, match="one for the columns"):
        as_network(VOTES, nouns="deputy")


def test_the_general_assembly(shared):
    votes = blockfit.read_votes(shared / "data/unga", preset="time1")
    assert [noun.many for noun in nouns_of(votes.provenance).units] == ["states", "resolutions"]
    answers = dict(cell_answers(votes).answers)
    assert answers == {"yes": 1, "abstained": -1, "no": -1, "no vote recorded": -1}


def test_a_pair_that_is_not_listed_is_not_called_an_abstention():
    votes = [("Ada", "a", "yes"), ("Ada", "b", "abstain"), ("Bo", "a", "no")]
    listed = pd.DataFrame(votes, columns=["from", "to", "value"])
    assert in_words(as_network(listed))[1] == ["no", "abstained or not listed"]
    assert in_words(as_network(listed, unlisted="missing"))[0] == ["yes", "abstained"]


def test_a_recoded_example_loses_the_names_of_its_answers():
    assert type_names(blockfit.read("example:supreme-court").provenance)["P"] == "liberal"
    for codes, name in (("1=no,-1=yes", "yes"), ("1=-1,-1=1", "positive")):
        about = blockfit.read("example:supreme-court", codes=codes).provenance
        assert type_names(about)["P"] == name and "coding" not in about
        assert nouns_of(about).row.one == "justice"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("v.csv", "0\nBo,,0", "\nBo,0,0"),  # an abstention and an absence change places
        ("v.csv.blockfit.json", '"123431"', '"213431"'),
        ("v.csv.blockfit.json", '"123431"', '"1x3!91"'),
        ("v.csv.blockfit.json", '"123431"', "123431"),
        ("v.csv.blockfit.json", '["voter", "roll call"]', '["voter"]'),
    ],
)
def test_a_sidecar_that_no_longer_fits_names_no_votes(tmp_path, name, old, new):
    blockfit.write(as_network(VOTES), tmp_path / "v.csv")
    text = (tmp_path / name).read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new))
    again = blockfit.read(tmp_path / "v.csv")
    assert cell_answers(again) is None and "Ignored" in again.provenance["notes"][0]

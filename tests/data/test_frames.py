"""Data frames as R and pandas leave them: logical cells, numeric codes and left-over indexes."""

import pandas as pd
import pytest

import blockfit
from blockfit.data.attributes import by_label


@pytest.mark.parametrize("codes", ["1=yes,0=no", "TRUE=yes,FALSE=no"])
@pytest.mark.parametrize("kind", [bool, int])
def test_true_is_one_and_false_is_zero(codes, kind):
    cells = pd.DataFrame([[1, 0, 1], [0, 0, 1]], ["a", "b"], ["x", "y", "z"]).astype(kind)
    assert blockfit.read_votes(cells, codes=codes).values.tolist() == [[1, -1, 1], [-1, -1, 1]]


def test_country_codes_in_the_index_label_the_votes():
    votes = pd.DataFrame({"x": ["yes", "no", "yes"], "y": ["no", "no", "yes"]}, [2, 20, 365])
    assert blockfit.read_votes(votes).row_labels.tolist() == ["2", "20", "365"]


def test_attributes_are_joined_by_their_codes_and_not_by_row_number():
    filtered = pd.DataFrame({"code": [3.0, 1.0, 2.0], "region": ["c", "a", "b"]}, [1, 2, 5])
    joined = by_label(filtered, pd.Index(["1", "2", "3"]), "row")
    assert joined.to_dict("list") == {"region": ["a", "b", "c"]}

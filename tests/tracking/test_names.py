"""A name belongs to a group, and does not pass on with its number."""

import json

import numpy as np
import pandas as pd
import pytest

from blockfit import Blockmodel, InputError
from blockfit.analysis import Tracking, track


@pytest.fixture(scope="module")
def tracking():
    """The East joins the South, and part of the West breaks away."""
    lines = {"s": [1] * 6 + [-1] * 6, "w": [-1] * 6 + [1] * 6, "x": [1] * 12}
    labels = ["Cuba", "Laos", "Mali", "Peru", "Chad", "Italy", "Spain", "Japan", "Malta", "Fiji"]
    periods = {"early": "xxssswwwww", "late": "ssssswwwxx"}
    arrays = {
        name: pd.DataFrame(np.array([lines[each] for each in sides]), labels)
        for name, sides in periods.items()
    }
    return track(arrays, Blockmodel((3, 2)), 0.5, seed=1, effort=0.01)


def test_a_new_group_does_not_inherit_a_name(tracking):
    east = tracking.rows.loc["Cuba", "early"]
    assert tracking.rows.loc["Malta", "late"] == east
    named = tracking.named({"Cuba": "East", "Mali": "South", "Italy": "West"})
    moves = named.tables()["moves"].cells.set_index("Unit")
    assert moves.loc["Cuba"].tolist()[:3] == ["late", "East", "South"]
    assert moves.loc["Malta"].tolist()[:3] == ["late", "West", f"{east}b"]
    shown = [float(text[:-1]) / 100 for text in moves["Confidence"]]
    assert shown == pytest.approx(
        tracking.moves.set_index("unit")["confidence"][moves.index].tolist(), abs=0.01
    )
    assert named.tables()["units"].data.loc["Cuba"].tolist() == ["East", "South"]
    assert "200 resamples" in named.tables()["moves"].note
    units = named.tables()["units"].cells
    assert "East" not in units["late"].tolist() and "to East" not in str(named)


def test_the_new_group_can_be_named_and_keeps_its_name_in_a_file(tracking):
    key = f"{tracking.rows.loc['Cuba', 'early']}b"
    for given in (key, "Malta@late"):
        named = tracking.named({"Cuba": "East", given: "Islands"})
        again = Tracking.from_dict(json.loads(named.to_json()))
        assert again.tables()["moves"].data["to_name"].tolist().count("Islands") == 2
        assert "East, then Islands" in again.bloc_names
    with pytest.raises(InputError, match="must differ"):
        tracking.named({"Cuba": "East", "Mali": "East"})

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Constraints, Fit, InputError

VOTES = pd.DataFrame(
    [[1, 1, -1, -1], [1, 1, -1, np.nan], [-1, -1, 1, 1], [0, 0, 0, 0], [-1, 1, 1, 1]],
    ["São Tomé", "<b>NA</b>", "c", "undecided", "e"],
    [10, 20, 30, 40],
)


@pytest.fixture
def fit():
    model = Blockmodel((2, 2), alpha=0.3, row_constraints=Constraints(apart=[("c", "São Tomé")]))
    return blockfit.fit(VOTES, model, "search", seed=1, restarts=5).named(["for", "against"])


def test_it_loads_whole(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    loaded = Fit.load(tmp_path / "fit.json")
    assert loaded.to_json() == fit.to_json()
    assert str(loaded.details()) == str(fit.details())
    assert str(loaded.replace(network=fit.network)) == str(fit)
    assert loaded.model == fit.model
    pd.testing.assert_series_equal(loaded.columns, fit.columns)
    assert pickle.loads(pickle.dumps(fit)).to_json() == fit.to_json()


def test_it_cannot_be_changed(fit):
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.criterion = 0
    before = fit.to_json()
    rows, densities = fit.rows, fit.densities
    rows.iloc[0], densities.iloc[0, 0], fit.image[0][0] = 9, 9, "x"
    assert fit.to_json() == before


def test_a_unit_that_fits_two_clusters_is_marked(fit):
    assert fit.tied_rows == ["undecided"]
    assert "undecided*" in str(fit)
    assert "<b>" not in fit._repr_html_()


def test_densities_leave_out_missing_cells():
    scored = blockfit.score(VOTES, Blockmodel(), [1, 1, 2, 2, 2], [1, 1, 2, 2])
    assert scored.image == [["P", "N"], ["N", "P"]]
    assert scored.densities.to_numpy().tolist() == [[1, 1], [0.5, 4 / 6]]
    assert (scored.criterion, scored.status) == (0.5, "feasible")


def test_a_failed_save_keeps_the_old_file(fit, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "fit.json"
    path.write_text("precious")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        fit.save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        (path.name, "precious")
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 3}, "upgrade blockfit"), ({"rows": {"a": 7}}, "not a whole saved fit")],
)
def test_a_file_that_cannot_be_trusted_is_refused(fit, tmp_path, change, message):
    (tmp_path / "fit.json").write_text(json.dumps(fit.to_dict() | change))
    with pytest.raises(InputError, match=message):
        Fit.load(tmp_path / "fit.json")

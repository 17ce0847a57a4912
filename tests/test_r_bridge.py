"""The R package's own tests need R. These notice, without it, when the library moves under it."""

import numpy as np
import pytest

from blockfit import read
from blockfit.r_bridge.calls import call

COURT = "example:supreme-court"


def named(items):
    return {"form": "list", "items": list(items.values()), "names": list(items)}


def vector(*items):
    return {"form": "vector", "items": list(items), "names": None}


def value(task, **arguments):
    answer = call(task, named(arguments))
    assert "error" not in answer, answer["error"]
    return answer["value"]


def column(result, table, name):
    table = result["tables"][table]
    cells = table["columns"][table["names"].index(name)]
    if cells["type"] == "character":
        return [cells["levels"][int(place) - 1] for place in cells["values"]]
    return cells["values"].tolist()


@pytest.fixture(scope="module")
def fit():
    court = read(COURT)
    cells = {"form": "column", "values": court.dense()}
    labels = {"rows": court.row_labels.tolist(), "columns": court.column_labels.tolist()}
    return value(
        "fit", data={"form": "matrix", "cells": cells, **labels}, k=vector(2.0, 3.0), seed=1.0
    )


def test_a_fit_comes_back_as_columns_and_can_be_restored(fit):
    assert fit["facts"]["criterion"] == 28
    clusters = dict(zip(column(fit, "rows", "label"), column(fit, "rows", "cluster"), strict=True))
    assert clusters == fit["object"].rows.to_dict()
    assert value("restore", saved=fit["saved"], data=COURT).rows.to_dict() == clusters


def test_every_analysis_has_its_tables(fit):
    model = {"k": vector(2.0, 2.0), "seed": 1.0, "jobs": 1.0}
    sure = value("confidence", fit=fit["object"], resamples=3.0)
    assert column(sure, "rows", "stability") == sure["object"].rows.tolist()
    assert column(value("profile", fit=fit["object"]), "row_clusters", "size") == [4, 5]
    checked = value("validate", data=COURT, folds=2.0, **model)
    assert column(checked, "table", "error")[0] == checked["facts"]["error"]
    sweep = value("sweep", data=COURT, k="2,2:3", resamples=0.0)
    assert column(sweep, "table", "criterion") == [34, 28]
    tracking = value("track", data=named({"a": COURT, "b": COURT}), effort=0.001, **model)
    assert column(tracking, "rows", "a") == column(tracking, "rows", "b")
    assert column(tracking, "moves", "confidence") == []


def test_a_mistake_is_an_answer_and_no_exception():
    answer = call("fit", named({"data": COURT, "k": vector(2.0, np.nan)}))
    assert answer["error"].startswith("k must be")

"""Several relations in one fit, as a user meets them."""

import json

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Constraints, Fit, InputError, JointFit, JointModel, analysis, plots
from blockfit.cli import main

STATES = ["Chile", "Cuba", "Fiji", "Iran", "Mali", "Peru"]
RIGHTS = pd.DataFrame(np.outer([1, 1, 1, -1, -1, -1], [1, 1, -1]), STATES, list("abc"))
ARMS = pd.DataFrame(np.outer([1, 1, -1, -1, -1, -1], [1, -1]), STATES, list("xy"))
VOTES = {"rights": RIGHTS, "arms": ARMS}
MODEL = Blockmodel((2, 2))
PAJEK = """*Vertices 4
1 "Al"\n2 "Bo"\n3 "Cy"\n4 "Di"
*Arcs :1 "likes"\n1 2 1\n3 4 1\n1 3 -1
*Arcs :2 "heeds <b>"\n2 1 1\n4 2 -1\n1 4 1
"""
DL = "dl n=3 nm=2\nmatrix labels:\none two\ndata:\n0 1 0\n1 0 0\n0 0 0\n0 0 1\n0 0 0\n1 0 0\n"


def fitted(data=VOTES, model=MODEL, **options):
    return blockfit.fit(data, model, seed=1, **options)


def test_weights_decide_between_relations_that_disagree():
    even, leaning = fitted(), fitted(model=JointModel(MODEL, {"arms": 2}))
    assert (even.criterion, even.status, leaning.criterion) == (1, "optimal", 1.5)
    assert even.rows["Fiji"] == even.rows["Cuba"] and leaning.rows["Fiji"] == leaning.rows["Iran"]
    assert even.k == {"rows": 2, "rights columns": 2, "arms columns": 2}
    assert leaning.costs()["weighted"].tolist() == [1.5, 0]


def test_a_unit_is_unsettled_only_if_the_relations_together_leave_it_open():
    assert fitted().unsettled["rows"] == []
    assert fitted(model=JointModel(MODEL, {"arms": 1.5})).unsettled["rows"] == ["Fiji"]


def test_units_are_matched_by_label_and_may_be_absent_from_a_relation():
    fit = fitted({"rights": RIGHTS.drop("Fiji"), "arms": ARMS[::-1]})
    assert fit.criterion == 0 and fit.rows["Fiji"] == fit.rows["Iran"]
    assert fit.relations["rights"].network.to_frame().loc["Fiji"].isna().all()


def test_numbered_labels_need_named_modes():
    data = {name: frame.to_numpy() for name, frame in VOTES.items()}
    with pytest.raises(InputError, match="whether they are the same units"):
        fitted(data)
    with pytest.raises(InputError, match="merely numbered"):
        fitted({"one": data["arms"], "other": data["arms"]})
    modes = {"rights": ("states", "r"), "arms": ("states", "a")}
    assert fitted(data, JointModel(MODEL, modes=modes)).criterion == 1


def test_constraints_starts_and_fixed_rows():
    apart = MODEL.replace(row_constraints=Constraints(apart=[("Fiji", "Cuba")]))
    fit = fitted(model={"rights": MODEL, "arms": apart})
    assert fit.criterion == 1.5
    assert fitted(fix_rows=fit.rows).criterion == 1.5
    assert fitted(start=fit).criterion == 1
    assert blockfit.score(VOTES, Blockmodel(), fit.clusters).criterion == 1.5


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({"rights": MODEL, "arms": Blockmodel((3, 2))}, {}, "k is 2 in 'rights' and 3 in 'arms'"),
        ({"rights": MODEL}, {}, "no model for the relation 'arms'"),
        (JointModel(MODEL, {"trade": 1}), {}, "no relation 'trade'"),
        (Blockmodel(), {}, "Give the number of clusters"),
        (MODEL, {"method": "relocation"}, "takes one relation"),
        (MODEL, {"certificate": "unwritten.json"}, "one relation"),
        (MODEL, {"start": [1, 2]}, "clusters for every mode"),
        (MODEL.replace(approach="squares"), {"method": "exact"}, "cell by cell"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises(InputError, match=message):
        fitted(model=model, **options)


def test_analyses_of_one_relation_refuse_several():
    fit = fitted()
    for call in (analysis.judge, plots.plot_image, lambda each: analysis.compare(each, each)):
        with pytest.raises(InputError):
            call(fit)


@pytest.mark.parametrize(("name", "text"), [("a.net", PAJEK), ("a.dl", DL)])
def test_files_with_several_relations_load_as_they_are(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    fit, networks = fitted(path, Blockmodel(2)), blockfit.read_relations(path)
    assert list(fit.relations) == list(networks) and len(networks) == 2
    assert fit.criterion == fitted(networks, Blockmodel(2)).criterion
    with pytest.raises(InputError, match="holds several relations"):
        blockfit.read(path)


def test_the_command_fits_saves_and_checks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    RIGHTS.drop("Peru").to_csv("rights.csv")
    ARMS.to_csv("arms.csv")
    command = "fit rights.csv -k 2,2 --out f.json --and arms.csv -k 2,2 --weight 2 --seed 3"
    command += " --details"
    assert main(command.split()) == 0
    shown, fit = capsys.readouterr().out, JointFit.load("f.json")
    assert (fit.criterion, fit.seed, f"{fit.details()}\n") == (1.5, 3, shown)
    assert main([*command.split(), "--start", "f.json"]) == 0
    assert main(["relations", "f.json", "--partition", "p.csv", "--plot", "a.png"]) == 0
    assert len(pd.read_csv("p.csv")) == 11
    assert main(["relations", "f.json", "arms", "--out", "arms.json"]) == 0
    assert blockfit.data.data_of(Fit.load("arms.json")).shape == (6, 2)
    assert main(["judge", "f.json"]) == 2 and "several relations" in capsys.readouterr().err

    saved = json.loads((tmp_path / "f.json").read_text())
    saved["criterion"] = saved["lower_bound"] = saved["relations"]["rights"]["criterion"] = 0
    saved["relations"]["rights"]["status"] = "optimal"
    (tmp_path / "f.json").write_text(json.dumps(saved))
    assert main(["relations", "f.json"]) == 2 and "was changed" in capsys.readouterr().err


def test_the_report_shows_every_relation_and_keeps_names_as_text(tmp_path):
    (path := tmp_path / "a.net").write_text(PAJEK)
    page = plots.report_html(fitted(path, Blockmodel(2)))
    assert page.count("<canvas") == 2 and "heeds &lt;b&gt;" in page

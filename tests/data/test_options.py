"""An option either takes effect or is refused."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from blockfit import InputError, Network, read, read_votes, write
from blockfit.cli import main
from blockfit.data import as_network

FILES = {
    "words.csv": "state,a,b,c\nPeru,yes,abstain,no\nChad,no,yes,absent\n",
    "decided.csv": "state,a,b\nPeru,yes,no\nChad,no,yes\n",
    "numbers.csv": "state,a,b\nPeru,1,0\nChad,-1,1\nMali,1,1\n",
    "square.csv": ",a,b\na,0,1\nb,-1,0\n",
    "bare.csv": "0,1,1\n0,0,1\n0,0,0\n",
    "pairs.csv": "from,to\na,b\nb,c\n",
    "records.csv": "voter,item,vote,party\nAl,x,yes,D\nBo,x,no,R\n",
    "matrix.dl": "dl n=2\ndata:\n0 1\n0 0\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    write(read("words.csv", coding="paper"), "coded.csv")
    write(read("numbers.csv"), "numbers.parquet")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("numbers.csv", {"coding": "paper"}, "holds numbers"),
        ("numbers.csv", {"coding": "neutral"}, "holds numbers"),
        ("numbers.csv", {"coding": "papper"}, "--coding is one of"),
        ("matrix.dl", {"coding": "paper"}, "holds numbers"),
        ("coded.csv", {"coding": "neutral"}, "coded already, as paper"),
        ("coded.csv", {"coding": {"abstain": -0.5}}, "coded already"),
        ("example:senate", {"coding": "paper"}, "coded already"),
        ("example:southern-women", {"sheet": 2}, "--sheet does not apply"),
        ("numbers.csv", {"undirected": True}, "--undirected does not apply"),
        ("numbers.csv", {"repeats": "sum"}, "--repeats does not apply"),
        ("square.csv", {"undirected": True}, "--undirected does not apply"),
        ("bare.csv", {"undirected": True}, "--undirected does not apply"),
        ("matrix.dl", {"undirected": True}, "--undirected does not apply"),
        ("pairs.csv", {"codes": "1=no"}, "--codes does not apply"),
        ("numbers.parquet", {"separator": ";"}, "--separator does not apply"),
        ("numbers.parquet", {"header": False}, "--no-header does not apply"),
        ("numbers.csv", {"transpose": "false"}, "True or False"),
    ],
)
def test_read_refuses(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("coded.csv", {"coding": "zero"}, "coded already"),
        ("records.csv", {"president": True}, "--president does not apply"),
        ("records.csv", {"paired": "absent"}, "--paired does not apply"),
        ("records.csv", {"date_format": "%Y"}, "--date-format does not apply"),
        ("records.csv", {"attributes": "party", "layout": "long"}, "--attributes does not apply"),
    ],
)
def test_read_votes_refuses(source, options, message):
    with pytest.raises(InputError, match=message):
        read_votes(source, **options)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (np.eye(2), {"coding": "paper"}),
        (np.eye(2), {"coding": "neutral"}),
        (pd.DataFrame(np.eye(2)), {"sheet": 1}),
        (pd.DataFrame(np.eye(2)), {"relation": 1}),
        (nx.path_graph(3), {"codes": "1=no"}),
    ],
)
def test_data_in_memory_refuse(data, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))} "):
        as_network(data, **options)


def test_a_coding_that_holds_is_accepted():
    for coding in ("paper", "abstain=-1"):
        assert read("coded.csv", coding=coding).values.tolist() == [[1, -1, -1], [-1, 1, -1]]
    assert read("decided.csv", coding="zero").values.tolist() == [[1, -1], [-1, 1]]
    assert read("numbers.csv", codes="1=yes,-1=no,0=abstain", coding="paper").values[0, 1] == -1


def test_options_apply_to_every_example():
    assert read("example:southern-women", codes="0=no,1=yes").values.sum() == 89 - (18 * 14 - 89)


def test_undirected_still_tells_a_list_from_a_matrix(tmp_path):
    (tmp_path / "ids.csv").write_text("1,2,1\n2,3,1\n3,4,1\n")
    (tmp_path / "names.csv").write_text("left,right,count\nAl,Bo,1\nCy,Di,2\n")
    assert read("ids.csv", undirected=True).filled == 6
    assert read("names.csv", undirected=True, two_mode=False).filled == 4


def test_transposing_keeps_what_a_network_knows():
    network = Network(sparse.eye_array(2, 3), signed=True, provenance={"source": "a survey"})
    turned = as_network(network, transpose=True)
    assert turned.shape == (3, 2) and turned.is_sparse and turned.signed
    assert turned.provenance == network.provenance


@pytest.mark.parametrize(
    "command",
    [
        "convert coded.csv out.csv --coding neutral",
        "convert numbers.csv out.csv --write-layout long --wnominate",
        "votes words.csv --wnominate",
        "export fit.json --partition out.csv --wnominate",
        "fit numbers.csv -k 2,2 --export-model out.lp --seed 0",
    ],
)
def test_commands_refuse(command, capsys, tmp_path):
    assert main(command.split()) == 2
    assert [word for word in command.split() if word[:2] == "--"][-1] in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))


def test_whole_floats_are_read_and_recorded_as_integers(tmp_path):
    (tmp_path / "sessions.csv").write_text("voter,item,vote,session\nAl,x,yes,1\nAl,y,no,2\n")
    by_float = read_votes("sessions.csv", session=2.0)
    assert by_float.column_labels.tolist() == ["y"]
    assert read("sessions.csv", **by_float.provenance["options"]).checksum == by_float.checksum
    assert repr(by_float.provenance["options"]) == "{'votes': {'session': 2}}"
    assert read("numbers.csv", label_column=np.float64(1)).row_labels[0] == "Peru"


def test_a_float_that_was_matched_as_text_still_is(tmp_path):
    (tmp_path / "years.csv").write_text("from,to,year\na,b,2001.0\nc,d,2002.0\n")
    assert "c" not in read("years.csv", where={"year": 2001.0}, value_column="none").row_labels
    (tmp_path / "heading.csv").write_text("2.0,a,b\nPeru,1,-1\nChad,-1,1\nMali,1,1\n")
    assert read("heading.csv", label_column=2.0, legacy=True).row_labels[0] == "Peru"

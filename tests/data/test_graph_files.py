import subprocess
import sys

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from blockfit import Blockmodel, Constraints, InputError, Network
from blockfit.data import as_network, read, read_model, read_partition

TRIANGLE = [[0, 2, 0], [2, 0, -1], [0, -1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "*vertices 3\n*edges\n1 2 2 c Red\n2 3 \u22121\n",
        "*Vertices 3\n*Arcs\n1 2 c Red\n1 2\n2 1 2,0\n*Edges\n3\t2 -1\n",
        "*Vertices 3\n*Arcs\n1: 1 2 2\n1: 2 1 2\n*Edges :1 ties\n2 3 -1\n",
        "*Vertices 3\n*Matrix\n0 2 0 2\n0 -1 0 -1 0\n",
        "dl n=3\ndata:\n0 2 0\n2 0 -1\n0 -1 0",
        "DL N = 3, FORMAT = lowerhalf DIAGONAL ABSENT\nDATA:\n2\n0 -1\n",
        "dl n=3 format=upperhalf\nlabels:\nA a\nB b\nC c\ndata:\n0,2,0\n0,-1\n0\n",
        "dl n=3 labels embedded\ndata:\nC A B\nA 0 0 2\nB -1 2 0\nC 0 0 -1\n",
        "dl n=3 format=el1 labels embedded data:\n'A a' B 2\nb 'A a' 2\nB C -1\nC B -1\n",
    ],
)
def test_one_network_in_many_forms(text, saved, cells):
    network = read(saved(text, "any.txt"))
    assert network.same_units and cells(network.aligned()) == TRIANGLE


def test_two_mode_and_stacked_dl(saved, cells):
    text = "dl nr=2 nc=3 format=nodelist2\nrow labels embedded\ndata:\nAnn 1 3\nEve 2\n"
    assert cells(read(saved(text, "a.dl"))) == [[1, 0, 1], [0, 1, 0]]
    text = "dl n=2 nm=2 format=edgelist1\nmatrix labels:\nlike,hate\ndata:\n1 2\n!\n2 1 3\n"
    assert cells(read(saved(text, "a.dl"), relation="like,hate=-1")) == [[0, 1], [-3, 0]]
    assert cells(read(saved("dl nr=1 nc=2\ndata:\n1E38 1\n", "a.dl"))) == [[None, 1]]


def test_projects(saved, cells):
    text = (
        "*Network one\n*Vertices 2\n1 A\n2 A\n*Arcs\n1 2\n*Network two\n*Vertices 2\n*Arcs\n2 1\n"
    )
    path = saved(text + "*Partition side\n*Vertices 2\n1\n2\n", "a.paj")
    assert cells(read(path, relation="two")) == [[0, 0], [1, 0]]
    assert read(path, relation=1).row_attributes["side"].to_dict() == {"A (1)": "1", "A (2)": "2"}
    assert read_partition(path).tolist() == [1, 2]


@pytest.mark.parametrize(
    "text, message",
    [
        ("*Vertices 3 1\n*Edges\n2 3\n", "line 3: the tie joins two units of the same mode"),
        ("*Vertices 2\n*Arcs\n1 2 1\n1 2 -1\n", "lines 3 and 4"),
        ("*Vertices 2\n*Arcs\n1 2 no\n", "line 3: 'no' is not a number"),
        ("*Vertices 2\n*Arcs\n1\n", "line 3: '1' stands alone"),
        ("*Vertices 2\n*Matrix\n1 0 1\n", "needs 4 numbers, but 3 follow"),
        ('*Vertices 2\n1 "A\n', "line 2: a quotation mark"),
        ("*Vertices 2\n*Ties\n", "line 2"),
        ("*Vertices 3\n1\n1\n2\n", "is a partition"),
        ("dl n=2\ndata:\n1 0 1", "calls for 4 entries"),
        ("dl n=2 format=blockmatrix\ndata:\n", "format 'blockmatrix'"),
        ("dl n=2\nlabels:\na b c\ndata:\n1 0 0 1", "3 labels where it needs 2"),
        ("<graphml><graph", "as GraphML"),
    ],
)
def test_broken_files(text, message, saved):
    with pytest.raises(InputError, match=message):
        read(saved(text, "any.txt"))


def test_graphs(tmp_path, cells):
    graph = nx.Graph([("A", "B", {"weight": 2, "sign": 1}), ("B", "C", {"weight": 1, "sign": -1})])
    nx.write_graphml(graph, tmp_path / "a.graphml")
    other = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": list("ABC")})
    other.es["weight"] = [2, -1]
    for data in (graph, other, tmp_path / "a.graphml"):
        network = as_network(data)
        assert (cells(network), list(network.row_labels)) == (TRIANGLE, list("ABC"))
    assert cells(as_network(graph, value_column="sign"))[0] == [0, 1, 0]
    assert cells(as_network(nx.DiGraph([(0, 1, {"sign": "-"})]))) == [[0, -1], [0, 0]]
    assert as_network(nx.davis_southern_women_graph()).shape == (18, 14)
    assert cells(as_network(igraph.Graph.Biadjacency([[1, 0, 1]]))) == [[1, 0, 1]]
    with pytest.raises(InputError, match="edge 2 has no 'sign'"):
        as_network(nx.Graph([(0, 1, {"sign": 1}), (1, 2)]))


def test_objects_in_memory(cells):
    values = [[1, -1], [None, 0]]
    floats = np.array(values, float)
    for data in (
        values,
        floats,
        np.ma.masked_invalid(floats),
        sparse.coo_matrix(floats),
        pd.DataFrame(floats),
        pd.DataFrame(values, dtype="Int64"),
        pd.DataFrame({"state": ["NA", "Peru"], "a": [1, None], "b": [-1, 0]}),
        pd.DataFrame([["Yes", "no"], [None, "abstain"]], ["NA", "Peru"]),
        [["+", "-"], ["", "0"]],
    ):
        assert cells(as_network(data)) == values
    words = pd.DataFrame({"a": ["yes", "no"], "b": ["no", "no"]}, [7, 9])
    assert list(as_network(words).row_labels) == [7, 9]
    assert list(as_network(words.assign(a=["X", "Y"])).row_labels) == ["X", "Y"]
    edges = pd.DataFrame({"source": [1, 2], "target": [2, 1], "weight": [-1.0, 3.0]})
    assert cells(as_network(edges)) == [[0, -1], [3, 0]]
    assert as_network(network := Network(floats)) is network
    for bad in (None, [1, 2], [[1], [1, 2]], {"a": 1}, np.ones((2, 2)) * 1j):
        with pytest.raises(InputError):
            as_network(bad)


def test_a_plain_csv_loads_no_other_reader(saved):
    code = "import sys, blockfit; blockfit.read(sys.argv[1]); print(*sys.modules)"
    path = saved("state,a,b\nX,1,-1\nY,1,1\n")
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    heavy = {"networkx", "igraph", "openpyxl", "pooch", "numba"}
    assert "blockfit.data.tables.wide" in loaded and not heavy & set(loaded)


COURT = Network(np.ones((3, 2)), list("ABC"), list("xy"))


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv", "label,cluster\nA,1\nB,2\nC,1\n"),
        ("a.csv", "A;1\nB;2\nC;1\n"),
        ("a.csv", "Group,Name,note\n1,A,x\n2,B,y\n1,C,z\n"),
        ("a.csv", '"","x"\n"A",1\n"B",2\n"C",1\n'),
        ("a.csv", "label,mode,cluster\nA,row,1\nB,row,2\nC,row,1\nA,column,1\n"),
        ("a.clu", "% note\r\n*Vertices 3\r\n1\r\n2\r\n1\r\n"),
        ("a.clu", "*Vertices 5\n1\n2\n1\n3\n4\n"),
        ("a.txt", "1\n2\n1\n"),
    ],
)
def test_partitions(name, text, saved):
    assert read_partition(saved(text, name), COURT).to_dict() == {"A": 1, "B": 2, "C": 1}


def test_partition_details(saved):
    both = saved("*Vertices 5\n1\n2\n1\n4\n3\n", "a.clu")
    assert read_partition(both, COURT, mode="columns").to_dict() == {"x": 2, "y": 1}
    assert read_partition(saved("state,bloc\nNA,West\nB,East\n")).to_dict() == {
        "NA": "West",
        "B": "East",
    }
    for name, text, message in [
        ("a.clu", "*Vertices 4\n1\n2\n1\n1\n", "has 4 entries"),
        ("a.clu", "*Vertices 3\n1\n2\n", "declares 3"),
        ("a.csv", "label,cluster\nA,1\nA,2\n", "lines 2 and 3"),
        ("a.csv", "label,cluster\nA,1\nB,\n", "line 3.*cluster is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            read_partition(saved(text, name), COURT)


def test_models(saved):
    text = "*MODEL Core\n2\n0 3 1 0 1\n0 0 10 1 4\n2 1 1 10 11\n*EOM\n"
    expected = Blockmodel(2, "com|reg nul|com; dnc com|reg", block_penalties="10 1; 1 10")
    assert read_model(saved(text, "a.mdl"), COURT) == expected
    text = "*MODEL m\n2 2\n1 1 1 1\n*CONSTRAINTS\n1 9 1 2\n2 9 4 3\n3 9 1 2\n4 9 4 5\n5 9 2 1\n"
    model = read_model(saved(text + "6 9 1 4\n4 0 1 2\n*EOM", "a.mdl"), COURT)
    assert (model.k, model.image) == ((2, 2), ((("com",), ()), ((), ())))
    assert model.row_constraints == Constraints([2, 1], inside={"A": 2}, together=[("A", "B")])
    assert model.column_constraints == Constraints(1, [2, 1], outside={"x": 1}, apart=[("x", "y")])


@pytest.mark.parametrize(
    "body, message",
    [
        ("2\n0 0 1 11\n*EOM", r"line 3: type 11 \(non-null\) is not supported"),
        ("2\n3 1 1 0\n*EOM", "line 3: a 2 x 2 model has no block 3, 1"),
        ("2 2\n*CONSTRAINTS\n1 9 1 3\n*EOM", "line 4: the constraint mixes rows and columns"),
        ("1000000\n*EOM", "past the limit"),
        ("2\n0 0 1 1\n", r"\*EOM"),
    ],
)
def test_broken_models(body, message, saved):
    with pytest.raises(InputError, match=message):
        read_model(saved("*MODEL m\n" + body, "a.mdl"), COURT)


def test_codes_apply_to_a_sparse_list_of_ties(tmp_path):
    (path := tmp_path / "ties.net").write_text("*Vertices 3\n*Arcs\n1 2 1\n2 3 2\n")
    network = read(path, codes="1=yes,2=no")
    assert network.is_sparse and network.dense().tolist() == [[0, 1, 0], [0, 0, -1], [0, 0, 0]]

"""Every form of a graph gives the same walks, and a bad edge is named."""

import gzip
import io

import numpy as np
import pytest
from scipy import sparse

from fastcbow.graphs import Walks

PAIRS = [(0, 1), (1, 2), (2, 0), (2, 3)]
TRIPLES = [(0, 1, 3), (1, 2, 0.5), (2, 0, 1), (2, 3, 2)]


def walked(edges, **parameters):
    return list(Walks(edges, length=6, per_node=20, **parameters))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="edges.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n1 2\n2 0\n2 3",
        "\ufeff0\t1\r\n1\t2\r\n\r\n2 0\r\n2\t3\t\r\n",
        "0,1\r1,2\r2,0\r2,3\r,\r",
        "  0   1\n  1   2 # a, b\n  2   0\n  2   3\n",
        "# Directed graph\n#FromNodeId\tToNodeId\n% sym\n0 1\n1 2\n#7 8\n2 0\n2 3\n",
        "source,target\n0, 1\n1, 2\n2, 0\n2, 3\n",
        'cites;cited\n"0";"1"\n"1";"2"\n"2";"0"\n"2";"3"\n',
        "Target,Id,Source,Type\n1,7,0,x\n2,8,1,x\n0,9,2,x\n3,10,2,x\n",
        ",from,to,timestamp\n0,0,1,1600\n1,1,2,1700\n2,2,0,1800\n3,2,3,1900\n",
        "sep=,\nCitations,\nsource,target\n0,1\n1,2\nsource,target\n2,0\n2,3\n",
        "My graph\n\ncites,,cited\n0,,1\n1,,2\n2,,0\n2,,3\n",
        ",0,1\n0,0,1\n1,1,2\n2,2,0\n3,2,3\n",
        "a|b\n0.0|1\n1.0|2\n2.0|0\n2.0|3\n",
        "0 1 {}\n1 2 {'colour': 'red', 'n': 2}\n2 0 {}\n2 3 {}\n",
        "0 1\n0 1\n1 2\n2 0\n2 3\n",
        "%%MatrixMarket matrix coordinate pattern general\n4 4 4\n0 1\n1 2\n2 0\n2 3\n",
    ],
)
def test_files_of_plain_edges(text, saved):
    assert walked(saved(text), directed=True) == walked(PAIRS, directed=True)


@pytest.mark.parametrize(
    "text",
    [
        "0 1 3\n1 2 .5\n2 0 1\n2 3 2e0\n",
        "0 1 1\n1 2 0.5\n2 0 1\n2 3 2\n0 1 2\n",
        "0 1 3\n1 0 3\n1 2 0.5\n2 0 1\n2 3 2\n",
        "caller,callee,calls\n0,1,3\n1,2,0.5\n2,0,1\n2,3,2\n",
        "u;v;rank;Weight\n0;1;9;3\n1;2;9;0,5\n2;0;1;1\n2;3;1;2\n",
        "0 1 {'weight': 3}\n1 2 {'a': 'b, c', 'weight': np.float64(0.5)}\n2 0 {}\n2 3 {'weight': 2}\n",
        "0,1,{'weight': 3, 'a': 1}\n1,2,{'weight': 0.5}\n2,0,{'weight': 1}\n2,3,{'weight': 2}\n",
    ],
)
def test_files_of_weighted_edges(text, saved):
    assert walked(saved(text)) == walked(TRIPLES) != walked(PAIRS)
    assert walked(saved(text), weight=False) == walked(PAIRS)


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("New York\tSão Paulo\nSão Paulo\tC#\n", ["C#", "New York", "São Paulo"]),
        ('from,to\n"Doe, J",Apt # 4\nNA,null\n', ["Apt # 4", "Doe, J", "NA", "null"]),
        ('"New York" Rome\nRome Oslo\n', ["New York", "Oslo", "Rome"]),
        ("# tags\n#ai #ml\n#ml ann\n", ["#ai", "#ml", "ann"]),
        ("007 7\n-7 7.5\n", ["-7", "007", "7", "7.5"]),
        ("node1 node2\nnode3 node4\n", ["node1", "node2", "node3", "node4"]),
        ("node1 node2\nP53 Q9\nP7 Q9\n", ["P53", "P7", "Q9"]),
        ("from to\nto be\n", ["be", "from", "to"]),
        ("ann bob\ncy di\n", ["ann", "bob", "cy", "di"]),
        ("a,b\nu,v\n", ["a", "b", "u", "v"]),
        ("0,1\nann,bob\nbob,cy\n", ["ann", "bob", "cy"]),
        ("Source Target\nann bob\n", ["ann", "bob"]),
    ],
)
def test_names_stay_whole_and_a_header_is_no_edge(text, nodes, saved):
    assert Walks(saved(text)).nodes == nodes


def test_an_unusual_header_is_told_by_touching_no_edge(saved):
    text = "mentor,pupil\n" + "".join(f"ann,{letter}\n" for letter in "bcdefghijkl")
    with pytest.warns(UserWarning, match="for a header"):
        assert "pupil" not in Walks(saved(text)).nodes


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "#DIV/0!"])
def test_a_spreadsheets_error_is_no_comment(cell, saved):
    with pytest.raises(ValueError, match="line 3: a node is missing"):
        Walks(saved(f"from,to\n1,2\n{cell},3\n2,4\n"))


def test_an_archive_is_not_blamed_on_its_encoding(saved):
    with pytest.raises(ValueError, match="unpack it"):
        Walks(saved("PK", "edges.zip"))


def test_other_ways_to_give_files(saved, tmp_path):
    (tmp_path / "e.gz").write_bytes(gzip.compress(b"0 1\n1 2\n2 0\n2 3\n"))
    np.savetxt(tmp_path / "floats.txt", TRIPLES)
    parts = [saved("src,dst\n0,1\n1,2\n", "a.csv"), saved("src,dst\n2,0\n2,3\n", "b.csv")]
    assert walked(str(tmp_path / "e.gz")) == walked(parts) == walked(PAIRS)
    assert walked(tmp_path / "floats.txt") == walked(TRIPLES)
    assert walked(io.StringIO("0 1\n1 2\n2 0\n2 3\n")) == walked(PAIRS)
    assert Walks(saved("é ü", encoding="cp1252"), encoding="cp1252").nodes == ["é", "ü"]
    with pytest.raises(ValueError, match="--encoding"):
        Walks(saved("é ü", encoding="cp1252"))


@pytest.mark.parametrize("directed", [False, True])
def test_pairs_arrays_and_matrices(directed):
    sources, targets, weights = zip(*TRIPLES, (5, 6, 0), strict=True)
    matrix = sparse.coo_array((weights, (sources, targets)), shape=(8, 8))
    with_dicts = ((source, target, {"weight": weight}) for source, target, weight in TRIPLES)
    for edges in np.array(TRIPLES), with_dicts, matrix, sparse.csc_matrix(matrix):
        assert walked(edges, directed=directed) == walked(TRIPLES, directed=directed)
    for edges in np.array(PAIRS), list(np.array(PAIRS)), set(PAIRS), matrix > 0:
        assert walked(edges, directed=directed) == walked(PAIRS, directed=directed)


def test_tables(tmp_path):
    pandas = pytest.importorskip("pandas")
    pyarrow = pytest.importorskip("pyarrow")
    frame = pandas.DataFrame(TRIPLES, index=[9, 8, 7, 6])
    named = frame.set_axis(["source", "target", "weight"], axis=1).iloc[:, ::-1]
    named.to_parquet(tmp_path / "e.parquet")
    for table in frame, named, pyarrow.Table.from_pandas(named), tmp_path / "e.parquet":
        assert walked(table, directed=True) == walked(TRIPLES, directed=True)

    two_numbers = named.rename(columns={"weight": "calls"}).assign(minutes=1)
    assert walked(two_numbers, weight="calls") == walked(TRIPLES)
    with pytest.raises(ValueError, match=r"any of \['calls', 'minutes'\]"):
        Walks(two_numbers)
    for dtype in "Int64", float:
        with pytest.raises(ValueError, match=r"row 1 .*missing"):
            Walks(pandas.DataFrame([(1, 2), (2, None)], dtype=dtype))


def test_graphs_of_networkx():
    networkx = pytest.importorskip("networkx")
    for kind in networkx.Graph, networkx.DiGraph, networkx.MultiGraph, networkx.MultiDiGraph:
        graph = kind()
        graph.add_weighted_edges_from(TRIPLES)
        graph.add_node("alone")
        assert walked(graph) == walked(TRIPLES, directed=graph.is_directed())
        assert walked(graph, directed=False) == walked(networkx.generate_edgelist(graph)) == walked(TRIPLES)
    assert Walks(networkx.grid_2d_graph(1, 2)).nodes == ["(0, 0)", "(0, 1)"]
    with pytest.raises(ValueError, match="same name"):
        Walks(networkx.Graph([(1, "1")]))


def test_an_edge_of_weight_zero_is_none(saved):
    with pytest.warns(UserWarning, match=r"1 edge\(s\) of weight 0; the first is .*line 2"):
        assert Walks(saved("a b 1\nb c 0\n")).nodes == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# note\na b\n\nc\n", "line 4: expected a source and a target, and found 1"),
        ("a b\nb c d e\n", "line 2: expected a source and a target, and found 4"),
        ("a b 1\nb c\n", "line 2: expected a source, a target and a weight"),
        ("1 2 3 4 5\n2 3 4 5 6\n", "line 1: expected"),
        ("a b 1\nb c -1\n", "line 2: the weight is -1"),
        ("a b 1\nb c nan\n", "line 2: the weight is nan"),
        ("a b inf\nb c 1\n", "line 1: the weight is inf"),
        ("a b heavy\nb c 1\n", "line 1: the weight 'heavy' is not a number"),
        ("a b 0,5\nb c 1,5\n", "line 1: the weight '0,5' is not a number"),
        ("a b {'weight': 1}\nb c {'weight': x}\n", "line 2: cannot read the attributes"),
        ("from,to,weight\na,b,\n", "line 2: the weight '' is not a number"),
        ("from,to\na,b\n,c\n", "line 3: a node is missing"),
        ("from,to\na,b\nc,NULL\n", "line 3: a node is missing"),
        ("from,to\na,b,c\n", "line 2: it has 3"),
        ("1,4.00638E+12\n", "line 1: it has the id .* rounded"),
        ("1 2\n2 NA\n", "line 2: a node is missing"),
        ("u;v;w\na;b;0,5\nb;c;1.250\n", "line 3: the weight 1.250 has a point"),
        ("target,weight\na,1\n", "needs a column of sources"),
        ("a\nb c\n", "line 1: expected"),
        ("1 -> 2\n2 -> 3\n", "line 1: '->' is part of some syntax"),
        ("(1, 2)\n(2, 3)\n", "line 1: .* is part of some syntax"),
        ('{"from": 1, "to": 2}\n{"from": 2, "to": 3}\n', "line 1: .* is part of some syntax"),
        ("# only a note\n", "no edges"),
        ("source,target\n", "no edges"),
        ("", "no edges"),
    ],
)
def test_a_bad_line_is_named(text, message, saved):
    with pytest.raises(ValueError, match=message):
        Walks(saved(text))


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(1, 2), (3,)], "edge 1 .* must be"),
        ([(1, 2), (3, None)], "edge 1 .*missing"),
        ([(1, [2])], "edge 0"),
        ([(1, 2, -3)], "edge 0 .*weight is -3"),
        (np.zeros((2, 9), int), "transpose"),
        (np.array([[2**25, 1]], np.float32), "too large"),
        (sparse.csr_array([[0, 1, 1], [1, 0, 1]]), "shape"),
        (sparse.csr_array([[0, 1], [-1, 0]]), r"at \(1, 0\): the weight is -1"),
    ],
)
def test_a_bad_edge_in_python_is_named(edges, message):
    with pytest.raises(ValueError, match=message):
        Walks(edges)

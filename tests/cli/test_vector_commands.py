import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow import Vectors
from fastcbow.cli.messages import Program
from fastcbow.cli.vectors import COMMANDS
from fastcbow.system import storage

TEXT = "5 2\nman 1.0 0.0\nwoman 0.0 1.0\nking 4.0 3.0\nqueen -3.0 4.0\napple -1.0 0.0\n"
main = Program(commands=COMMANDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.txt").write_text(TEXT)
    Path("empty.txt").write_text("\n")
    Path("pairs.csv").write_text("a,b,rating\nman,king,9\nman,woman,5\nman,apple,1\nman,dwarf,4\n")
    Path("questions.txt").write_text(": royal\nman king woman queen\n: fruit\nman king woman apple\n")


def run(command, status=0, **options):
    result = CliRunner().invoke(main, command, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def test_similar_prints_a_table_or_json():
    assert run("similar v.txt man -n 2").stdout == "word   cosine\nking   0.8000\nwoman  0.0000\n"
    assert json.loads(run("similar - man -n 1 --json", input=TEXT).stdout) == [
        {"word": "king", "cosine": pytest.approx(0.8)}
    ]


@pytest.mark.parametrize(
    "command",
    [
        "analogy v.txt man king woman",
        "analogy v.txt man king woman --cosmul --limit 4",
        "similar v.txt king woman --negative man",
    ],
)
def test_analogies(command):
    assert json.loads(run(f"{command} --json").stdout)[0]["word"] == "queen"


def test_among_names_a_file_of_candidates():
    Path("stock.txt").write_bytes(b"\xef\xbb\xbfapple\r\n\r\n woman \r\npear")
    result = run("similar v.txt man --among stock.txt")
    assert result.stdout == "word    cosine\nwoman   0.0000\napple  -1.0000\n" and "'pear'" in result.stderr
    assert run("similar v.txt --all -n 1 --among stock.txt -o n.tsv").stderr.count("pear") == 1
    assert Path("n.tsv").read_text().splitlines()[:3] == [
        "word\trank\tneighbour\tcosine",
        "man\t1\twoman\t0.0",
        "woman\t1\tapple\t0.0",
    ]


@pytest.mark.parametrize(("name", "separator"), [("n.csv", ","), ("n.tsv", "\t")])
def test_all_neighbours_as_a_table_whose_words_stay_text(name, separator):
    cells = {word: word for word in ["007", 'a,"b', "서울", "'tis"]}
    cells |= {word: f"'{word}" for word in ["=1+1", "+1", "-x", "@A", "'=1"]}
    vectors = Vectors(list(cells), np.random.default_rng(0).normal(size=(len(cells), 4)))
    vectors.save("w.bin")
    run(f"similar w.bin --all -n 3 -o {name}")
    with Path(name).open(encoding="utf-8", newline="") as file:
        heading, *rows = csv.reader(file, delimiter=separator)
    assert heading == ["word", "rank", "neighbour", "cosine"]
    assert [(*row[:3], float(row[3])) for row in rows] == [
        (cells[word], str(rank), cells[neighbour], pytest.approx(cosine, abs=1e-6))
        for word in cells
        for rank, (neighbour, cosine) in enumerate(vectors.most_similar(word, topn=3), 1)
    ]


@pytest.mark.parametrize(
    "arguments", ["", "--all", "man --all -o n.csv", "man -o n.csv", "--all --json -o n.csv"]
)
def test_similar_needs_words_or_all(arguments):
    assert "--all -o FILE" in run(f"similar v.txt {arguments}", status=2).stderr


def test_unknown_words_can_be_inferred():
    assert "--infer" in run("similar v.txt kingdom", status=1).stderr
    assert run("similar v.txt kingdom --infer -n 1").stdout == "word  cosine\nking  1.0000\n"
    assert (
        json.loads(run("similar v.txt kings woman --negative man --infer --json").stdout)[0]["word"]
        == "queen"
    )
    assert "shares no part" in run("similar v.txt dwarf --infer", status=1).stderr
    result = run("evaluate v.txt pairs.csv --infer --json")
    assert json.loads(result.stdout)[0]["coverage"] == 1 and "dwarf" in result.stderr


@pytest.mark.parametrize(
    "command", ["similar k.txt a", "analogy k.txt a b c", "evaluate k.txt 질문.txt", "convert k.txt 글.bin"]
)
def test_output_that_a_legacy_code_page_lacks_is_escaped(command):
    Path("k.txt").write_text("a 1 0\nb 0 1\nc 1 1\n서울 2 1\ncafé -1 0\n", "utf-8")
    Path("질문.txt").write_text(": 도시\na b c 서울\n", "utf-8")
    result = CliRunner(charset="cp1252").invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0 and "\\u" in result.output


def test_evaluate_compares_files_in_one_table():
    Path("w.txt").write_text("man 1 0\nwoman 1 1\nking 0 1\n")
    assert run("evaluate v.txt questions.txt pairs.csv --compare w.txt").stdout.splitlines() == [
        "set            measure   items   v.txt  coverage    w.txt  coverage",
        "questions.txt  accuracy      2  0.5000    100.0%        -      0.0%",
        "  royal        accuracy      1  1.0000    100.0%        -      0.0%",
        "  fruit        accuracy      1  0.0000    100.0%        -      0.0%",
        "pairs.csv      spearman      4  1.0000     75.0%  -1.0000     50.0%",
    ]


def test_evaluate_ignores_case_unless_told():
    Path("upper.csv").write_text("MAN,king,9\nman,woman,5\n")
    for flag, covered in ("", 2), ("--case-sensitive", 1):
        assert json.loads(run(f"evaluate v.txt upper.csv --json {flag}").stdout)[0]["covered"] == covered


def test_evaluate_prints_json():
    pairs, analogies = json.loads(run("evaluate v.txt pairs.csv questions.txt --json").stdout)
    assert pairs == {
        "vectors": "v.txt",
        "name": "pairs.csv",
        "measure": "spearman",
        "value": pytest.approx(1),
        "covered": 3,
        "total": 4,
        "coverage": 0.75,
        "sections": [],
    }
    assert [(section["name"], section["value"]) for section in analogies["sections"]] == [
        ("royal", 1),
        ("fruit", 0),
    ]


def test_convert_goes_round_the_formats():
    for step in [
        "v.txt a.bin.gz",
        "a.bin.gz b.txt --to glove",
        "b.txt c.w2v --to binary",
        "c.w2v d.vec --binary",
    ]:
        assert run(f"convert {step}").stdout == ""
    assert Path("b.txt").read_text() == TEXT[4:]
    assert Path("d.vec").read_text() == TEXT


def test_convert_writes_the_projector_pair_and_the_vocabulary():
    run("convert v.txt p.tsv.gz --limit 2")
    assert gzip.decompress(Path("p.tsv.gz").read_bytes()) == b"1.0\t0.0\n0.0\t1.0\n"
    assert gzip.decompress(Path("p.metadata.tsv.gz").read_bytes()) == b"man\nwoman\n"
    tensors = {"input_weights": Vectors.load("v.txt").vectors[:2], "counts": np.array([7, 3])}
    storage.write("m.safetensors", "model", {"options": {}}, tensors | storage.word_tensors(["a", "b"]))
    run("convert m.safetensors m.vocab")
    assert Path("m.vocab").read_text() == "a 7\nb 3\n"


def test_fill_ranks_the_next_items_in_stock():
    baskets = [[1, 2, 3], [4, 5, 6]] * 300
    fastcbow.train(baskets, architecture="skipgram", sample=0, workers=1).save("m.safetensors")
    Path("stock.txt").write_text("6\n3\n")
    result = run(["fill", "m.safetensors", "1 2 ____", "--among", "stock.txt", "--json"])
    assert [guess["word"] for guess in json.loads(result.stdout)] == ["3", "6"]


@pytest.mark.parametrize("separator", [None, ","])
def test_recommend_and_fill_take_names_with_spaces(separator):
    baskets = [["whole milk", "Rye Bread", "jam"], ["nails", "claw hammer", "-7"]] * 300
    source = [",".join(basket) for basket in baskets] if separator else baskets
    model = fastcbow.train(source, preset="items", separator=separator, workers=1)
    model.save("m.safetensors")

    result = run('recommend m.safetensors "whole milk" "oat milk" jam -n 1 --json')
    ((item, score),) = model.recommend(["whole milk", "jam"], topn=1)
    assert json.loads(result.stdout) == [{"word": "Rye Bread", "score": pytest.approx(score)}]
    assert item == "Rye Bread"
    assert "'oat milk'" in result.stderr
    assert "claw hammer" in run("recommend m.safetensors -n 1 -- nails -7").stdout
    assert "knows none" in run("recommend m.safetensors kale", status=1).stderr

    expected = [word for word, _ in model.fill(["whole milk", "Rye Bread", "____"])]
    one_text = (separator or " ").join(["whole milk", "Rye Bread", "____"])
    for arguments in ["whole milk", "Rye Bread", "____"], [one_text]:
        result = run(["fill", "m.safetensors", *arguments, "--json"])
        assert [guess["word"] for guess in json.loads(result.stdout)] == expected
        assert result.stderr == ""


def test_fill_splits_unquoted_prose_as_the_model_does():
    fastcbow.train(["The king met the queen."] * 20, preset="classic", sample=0, workers=1).save(
        "m.safetensors"
    )
    assert (
        run("fill m.safetensors The king ____ the queen.").output
        == run('fill m.safetensors "The king ____ the queen."').output
    )


@pytest.mark.parametrize("arguments", ["t.csv", "t.tsv --to table"])
def test_convert_writes_a_table(arguments):
    run(f"convert v.txt {arguments}")
    table = arguments.split()[0]
    assert len(Path(table).read_text().splitlines()) == 6  # with its header
    run(f"convert {table} back.txt")
    assert Path("back.txt").read_text() == TEXT


def test_plot_draws_a_map():
    run("plot v.txt man -o map.svg -n 1")
    picture = Path("map.svg").read_text()
    assert ">king<" in picture
    assert ">apple<" not in picture


def test_plot_draws_the_loss_of_a_saved_model():
    fastcbow.train(["the king met the queen"] * 20, preset="classic", epochs=2, sample=0, workers=1).save(
        "m.safetensors"
    )
    run("plot m.safetensors --loss -o loss.svg")
    assert ">epoch<" in Path("loss.svg").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("similar v.txt King", "only the letter case differs from 'king'"),
        ("analogy v.txt man king womn", "did you mean 'woman'"),
        ("similar missing.txt king", "missing.txt: No such file"),
        ("similar v.txt king --binary", "--text"),
        ("similar v.txt --all -o v.txt", "also the input"),
        ("similar v.txt --all -o n.xlsx", ".csv or .tsv"),
        ("similar v.txt --all --among empty.txt -o n.csv", "empty.txt is empty"),
        ("similar pairs.csv king", "'king' is not a number"),
        ("evaluate v.txt v.txt", "v.txt, line 1"),
        ("evaluate v.txt pairs.csv --set-encoding klingon", "klingon"),
        ("convert v.txt v.vocab", "no word counts"),
        ("convert v.txt nowhere/v.bin", "its folder does not exist"),
        ("plot v.txt --loss -o loss.png", "holds word vectors, not a whole model"),
        ("plot v.txt man -o map.doc", ".png"),
    ],
)
def test_bad_input_gets_one_line(command, message):
    result = run(command, status=1)
    assert result.stdout == ""
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["plot v.txt -o map.png", "plot v.txt man --loss -o map.png"])
def test_plot_needs_words_or_the_loss(command):
    assert "--loss" in run(command, status=2).stderr

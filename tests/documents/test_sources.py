"""`embed` gives one row for each document of any source, in Python and as a command."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*get zeros")

TEXTS = [
    "The cat sat on the mat in New York.\n\nThen the cat slept.",
    "",
    "Prices rose in <b>New York</b> &amp; the market fell.",
    "The market rose, and the prices fell.",
]
IDS = ["cat", "nothing", "=news 1", "-2"]
RECORDS = [{"id": name, "text": text} for name, text in zip(IDS, TEXTS, strict=True)]


@pytest.fixture(scope="module", params=["documents", "quality"])
def model(request):
    options = {"vector_size": 16, "phrases": 1, "phrase_threshold": 0.5, "workers": 1}
    trained = fastcbow.train(TEXTS * 20, preset=request.param, **options)
    assert "new_york" in trained.vocabulary
    return trained


@pytest.fixture(autouse=True)
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model")
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    pd.DataFrame(RECORDS).to_csv("a.csv", index=False)
    pd.DataFrame(RECORDS).to_parquet("a.parquet")


def command(arguments, status=0):
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == status, result.output
    return result.output


def test_records_in_any_form(model):
    expected = model.embed(TEXTS)
    assert expected.any(axis=1).tolist() == [True, False, True, True]
    corpus = fastcbow.Corpus.encode(TEXTS, "encoded")
    paths = [Path("a.jsonl"), Path("a.csv"), Path("a.parquet"), Path("encoded")]
    with Path("a.jsonl").open() as opened:
        for source in [*paths, [paths[0]], fastcbow.Files(["a.csv"]), corpus, RECORDS, iter(RECORDS), opened]:
            assert np.array_equal(model.embed(source), expected), source
    assert np.array_equal(model.embed([{"a": {"b": text}} for text in TEXTS], field="a.b"), expected)


def test_blocks_of_any_size_give_the_same_rows(model, monkeypatch):
    expected = model.embed(TEXTS)
    monkeypatch.setattr("fastcbow.model.embedding._BLOCK_TOKENS", 10)
    monkeypatch.setattr("fastcbow.model.averaging._BLOCK_TOKENS", 3)
    assert np.array_equal(model.embed(Path("a.jsonl")), expected)


def test_a_file_is_a_document_among_others_and_has_lines_alone(model):
    texts = [TEXTS[0], TEXTS[3]]
    Path("folder").mkdir()
    with zipfile.ZipFile("texts.zip", "w") as archive:
        for number, text in enumerate(texts):
            Path(f"folder/{number}.txt").write_text(text)
            archive.writestr(f"{number}.txt", text)
    for source in ("folder", "texts.zip"):
        assert np.array_equal(model.embed(Path(source)), model.embed(texts))
    assert np.array_equal(model.embed(Path("folder/0.txt")), model.embed(TEXTS[0].splitlines()))


def test_groups_of_events_are_documents(model):
    events = pd.DataFrame({"user": [1, 2, 1, 2], "item": ["cat", "market", "mat", "prices"]})
    expected = model.embed([["cat", "mat"], ["market", "prices"]])
    assert np.array_equal(model.embed(events, field="item", group_by="user"), expected)


@pytest.mark.parametrize(
    "names",
    ["a.csv", ["a.csv"], ["a.csv", "a.jsonl"], ("a.csv", "missing.txt"), np.array(["./a.csv", "./a.jsonl"])],
    ids=str,
)
def test_names_of_files_are_not_embedded_as_text(model, names):
    with pytest.raises(ValueError, match="names a file"):
        model.embed(names)
    assert model.embed(names, format="text").shape[-1] == 16


@pytest.mark.parametrize("name", ["cat/", "./cat"])
def test_the_name_of_a_folder_is_not_embedded_as_text(model, name):
    Path("cat").mkdir()
    with pytest.raises(ValueError, match="names a file"):
        model.embed(name)


def test_a_word_may_be_a_files_name(model):
    expected = model.embed(["cat", "the cat"])
    Path("cat").touch()
    assert np.array_equal(model.embed("cat"), expected[0])
    assert np.array_equal(model.embed(["cat"]), expected[:1])
    assert np.array_equal(model.embed(["cat", "the cat"]), expected)


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.parquet"])
def test_the_command_writes_each_document_under_its_id(model, output):
    assert "4 documents" in command(f"embed model a.jsonl --id-field id -o {output}")
    vectors = fastcbow.Vectors.load(output)
    assert vectors.index_to_key == IDS
    np.testing.assert_allclose(vectors.vectors, model.embed(TEXTS), atol=1e-6)


def test_the_command_names_a_document_without_known_words_by_its_id():
    Path("b.txt").write_text(f"{TEXTS[0]}\nqqq zzz\n")
    assert "the first is 'b.txt:2'" in command("embed model b.txt -o out.csv")


@pytest.mark.parametrize("output", ["out.bin", "out.txt.gz"])
def test_similar_reads_documents_named_by_file_and_row(output):
    command(f"embed model a.jsonl a.csv -o {output}")
    nearest = json.loads(command(f"similar {output} a.jsonl:1 --json"))[0]
    assert nearest == {"word": "a.csv:1", "cosine": pytest.approx(1)}
    command(f"similar {output} --all -n 1 -o all.csv")
    assert len(list(csv.reader(Path("all.csv").read_text().splitlines()))) >= 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.jsonl a.csv --id-field id -o out.csv", "'cat' is repeated"),
        ("a.jsonl --id-field id -o out.bin", ".csv"),
        ("a.jsonl --id-field key -o out.csv", "key"),
        ("a.csv -o a.csv", "also an input"),
        ("a.csv -o model", "also an input"),
        ("unknown.txt -o out.csv", "no document has a word"),
    ],
)
def test_the_command_refuses_and_writes_nothing(arguments, message):
    Path("unknown.txt").write_text("Quite other words.\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in command(f"embed model {arguments}", status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

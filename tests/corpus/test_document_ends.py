"""An encoded corpus knows where each document ends, and what it is called."""

import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fastcbow import Corpus
from fastcbow.cluster.file_shares import Share, shares_of
from fastcbow.corpus.encoded import as_source, encode_temporarily, read_documents
from fastcbow.corpus.encoding import document_ends
from fastcbow.corpus.sources import Source, text
from fastcbow.corpus.sources.files import FileSource
from fastcbow.corpus.sources.protocol import NumberedRows
from fastcbow.options import Reading
from tests.corpus.spelling_out import documents_of, spelt

TEXTS = ["", "a b\nc", "...", "d\r\n\r\ne\n", "f<br>g", ""]
WORDS = ["", "a b c", "", "d e", "f g", ""]


def read(source, id_field=None, **options):
    """Each document's words by its id."""
    ids = []
    corpus = read_documents(as_source(source), Reading(**options), ids=ids, id_field=id_field)
    return dict(zip(ids, documents_of(corpus), strict=True))


@pytest.mark.parametrize("unit", ["line", "paragraph"])
def test_each_string_is_a_document(unit):
    assert read(TEXTS, unit=unit) == {str(row): words for row, words in enumerate(WORDS)}


def test_each_token_list_is_a_document():
    assert list(read([[], ["a", "b"], [], [], ["c"], []]).values()) == ["", "a b", "", "", "c", ""]


def test_a_tokenizer_function_keeps_the_documents():
    assert list(read(["", "a\nb", "", "c"], tokenizer=str.split).values()) == ["", "a b", "", "c"]


def test_records_are_named_by_a_field_or_by_their_rows(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"no": 7.0 + k, "text": text}) + "\n" for k, text in enumerate(TEXTS)))
    assert read(path, "no") == {str(7 + row): words for row, words in enumerate(WORDS)}
    assert read(path) == {f"{path}:{1 + row}": words for row, words in enumerate(WORDS)}
    with pytest.raises(ValueError, match=r"no field 'name'.*--id-field"):
        read(path, "name")
    with pytest.raises(ValueError, match=r"row 1 .* as its id"):
        read([{"no": 1, "text": "a"}, {"text": "b"}], "no")


def test_a_file_of_empty_records_may_stand_before_token_lists(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": null}\n')
    (tmp_path / "b.jsonl").write_text('{"text": ["a", "b"]}\n')
    (tmp_path / "c.csv").touch()
    assert list(read(tmp_path).values()) == ["", "a b"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_in_one_file_each_line_or_paragraph_is_a_document(tmp_path, end):
    path = tmp_path / "a.txt"
    path.write_bytes("\n\na b\nc\n\n \n\nd".replace("\n", end).encode())
    assert list(read(path).values()) == ["", "", "a b", "c", "", "", "", "d"]
    assert read(path, unit="paragraph") == {f"{path}:1": "a b c", f"{path}:2": "d"}


def test_in_a_folder_or_an_archive_each_file_is_a_document(tmp_path):
    folder = tmp_path / "texts"
    folder.mkdir()
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        for number, content in enumerate(TEXTS):
            (folder / f"{number}.txt").write_bytes(content.encode())
            archive.writestr(f"{number}.txt", content)
    assert read(folder) == {str(folder / f"{k}.txt"): words for k, words in enumerate(WORDS)}
    assert list(read(tmp_path / "texts.zip").values()) == WORDS


def test_the_ends_survive_phrases_storing_and_any_size_of_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(document_ends, "_BLOCK", 7)
    monkeypatch.setattr(text, "BLOCK_BYTES", 16)
    rng = random.Random(0)
    pieces = ["new york", "\n", *"abcdefgh"]
    texts = ["", *(" ".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(300))]
    Corpus.encode(texts, tmp_path, phrases=1, phrase_threshold=0.5)
    documents = documents_of(Corpus.open(tmp_path))
    assert any("new_york" in document for document in documents)
    assert [document.replace("_", " ").split() for document in documents] == [text.split() for text in texts]


@pytest.mark.parametrize("files_are_documents", [False, True])
def test_the_shares_of_a_cluster_end_the_same_documents(tmp_path, files_are_documents):
    names = [str(tmp_path / name) for name in "ab"]
    for name in names:
        Path(name).write_bytes(b"whole milk;tea\r\n\r\ntea;jam;whole milk\r\njam;tea\r\n" * 2)
    whole = encode_temporarily(None, FileSource(names, files_are_documents), Reading())
    assert whole.tokenization.separator == ";"
    for count in range(2, 20):
        ends = []
        length = 0
        for spans in shares_of(names, [Path(name).stat().st_size for name in names], count, Reading()):
            share = encode_temporarily(None, Share(spans, files_are_documents, names[0]), Reading())
            ends += (length + share.document_ends).tolist()
            length += len(share.tokens)
        assert ends == whole.document_ends.tolist()


def test_version_4_of_the_corpus():
    corpus = Corpus.open(Path(__file__).parents[1] / "formats" / "corpus-4")
    assert documents_of(corpus) == ["whole milk tea", "", "tea jam whole milk"]
    assert (corpus.kind, corpus.verdict.kind, corpus.tokenization.separator) == ("items", "items", ";")
    assert Corpus.open(corpus.directory.with_name("corpus-3")).document_ends is None


def test_damaged_ends_never_reach_a_kernel(tmp_path):
    Corpus.encode(["a b", "c d"], tmp_path)
    (path,) = tmp_path.glob("documents-*")
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match="damaged"):
        Corpus.open(tmp_path)


def test_a_source_may_give_its_kind_and_arrays_of_numbers(tmp_path):
    class Numbered(Source):
        kind = "walks"

        def content(self, reader):
            names = ["New York", "b", "unused", "a"]
            yield NumberedRows(names, np.array([[3, 0, 3], [-1, -1, -1]]))
            yield NumberedRows(names, np.array([[1, 0, -1]], np.int32))

    Corpus.encode(Numbered(), tmp_path)
    corpus = Corpus.open(tmp_path)
    assert spelt(corpus) == [["a", "New York", "a"], ["b", "New York"]]
    assert (corpus.kind, corpus.document_ends.tolist()) == ("walks", [4, 4, 7])

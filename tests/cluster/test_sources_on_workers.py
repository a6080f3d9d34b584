"""Records and phrases on a cluster."""

import json

import pytest

import fastcbow
from tests.corpus.spelling_out import read, spelt
from tests.samples import topic_lines

LINES = [[*line, "new", "york"] if k % 9 == 0 else line for k, line in enumerate(topic_lines(600))]


@pytest.mark.parametrize(("held", "tokenizer"), [(" ".join, "words"), (list, "whitespace")])
def test_records_and_phrases_are_those_of_one_machine(client, tmp_path, held, tokenizer):
    values = [None, *map(held, LINES), None]
    (path := tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": v}) + "\n" for v in values))
    options = {"preset": "classic", "field": "body", "vector_size": 8, "epochs": 1, "client": client}
    with pytest.warns(UserWarning, match="skipped 2 record"):
        model = fastcbow.train(path, phrases=1, checkpoint=tmp_path / "run", **options)
    assert spelt(fastcbow.Corpus.open(tmp_path / "run/corpus")) == read(LINES, phrases=1)
    assert (model.tokenization.name, model.tokenize("new york")) == (tokenizer, ["new_york"])

    with pytest.warns(UserWarning, match="skipped 2 record"):
        grown = fastcbow.train(path, continue_from=model, **options)
    assert grown.vocabulary.counts[grown.vocabulary.index("new_york")] == 2 * 67

    path.write_text(path.read_text() + "{\n")
    with pytest.raises(ValueError, match="line 603 is not a JSON record"):
        fastcbow.train(path, **options)

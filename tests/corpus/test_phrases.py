"""Phrases, against gensim's."""

import copy
import lzma
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastcbow
from fastcbow.corpus.encoding import phrase_finding as finding
from tests.corpus.spelling_out import read, spelt
from tests.samples import same_weights, topic_lines

LINES = [
    " ".join([*line[:6], "New York", *line[6:]] if k % 9 == 0 else line)
    for k, line in enumerate(topic_lines(600))
]
JOINED = [line.replace("New York", "new_york") for line in LINES]
SMALL = {"preset": "classic", "vector_size": 8, "workers": 1, "epochs": 1}


def by_gensim(lines, passes, threshold=10, min_count=5):
    gensim = pytest.importorskip("gensim")
    for _ in range(passes):
        phrases = gensim.models.Phrases(lines, min_count=min_count, threshold=threshold)
        lines = [phrases[line] for line in lines]
    return lines


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["a", "b", "é", "a_b", "b_é", "_"]), min_size=1), min_size=1, max_size=12
    ),
    st.integers(1, 3),
    st.sampled_from([0.01, 0.2, 1]),
    st.sampled_from([3, 1000]),
)
def test_any_tokens_are_joined_as_by_gensim(lines, passes, threshold, block):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"BLOCK": block, "_PAIRS_IN_A_BUCKET": 9, "_FIRST_SLOTS": 4}.items():
            patch.setattr(finding, name, value)
        joined = read(lines, phrases=passes, phrase_threshold=threshold, phrase_min_count=1)
    assert joined == by_gensim(lines, passes, threshold, 1)


def test_real_text_is_joined_as_by_gensim_and_again_from_the_stored_phrases(austen, tmp_path):
    with lzma.open(austen, "rt", encoding="utf-8") as file:
        texts = file.readlines(600_000)
    fastcbow.Corpus.encode(texts, tmp_path, phrases=2)
    corpus = fastcbow.Corpus.open(tmp_path)
    assert spelt(corpus) == by_gensim(read(texts), 2) == list(filter(None, map(corpus.tokenization, texts)))
    assert all(corpus.tokenization.phrases)


def test_every_way_to_phrases_trains_like_joined_text(tmp_path):
    expected = fastcbow.train(JOINED, validation=JOINED[:99], **SMALL)
    plain = fastcbow.Corpus.encode(LINES, tmp_path / "plain")
    fastcbow.Corpus.encode(LINES, tmp_path / "joined", phrases=1)
    ways = [(LINES, 1), (plain, 1), (tmp_path / "joined", 1), (tmp_path / "joined", None)]
    for source, phrases in ways:
        model = fastcbow.train(source, phrases=phrases, validation=LINES[:99], **SMALL)
        assert same_weights(model, expected)
        assert model.history[0].validation_loss == expected.history[0].validation_loss
        assert model.loss(plain) == model.loss(LINES) == expected.loss(JOINED)
    assert spelt(plain) == read(LINES)


def test_a_model_keeps_its_phrases(tmp_path):
    fastcbow.train(LINES, phrases=1, checkpoint=tmp_path / "run", **SMALL).save(tmp_path / "model")
    loaded = fastcbow.load(tmp_path / "model")
    resumed = fastcbow.train(LINES, phrases=1, checkpoint=tmp_path / "run", resume=True, **SMALL)
    for model in (loaded, resumed, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded)):
        assert model.tokenize("In New York, new\nyork") == ["in", "new_york", "new", "york"]
        assert (
            model.fill("New York ____") == model.fill(["new", "york", "____"]) == model.fill("new_york ____")
        )
    before = loaded.vocabulary.counts[loaded.vocabulary.index("new_york")]
    for source in (
        ["a1 New York"],
        [["a1", "new", "york"]],
        fastcbow.Corpus.encode(["a1 New York"], tmp_path / "c"),
    ):
        grown = fastcbow.train(source, continue_from=loaded)
        assert grown.vocabulary.counts[grown.vocabulary.index("new_york")] == before + 1


def test_other_phrases_are_refused(tmp_path):
    corpus = fastcbow.Corpus.encode(LINES, tmp_path / "c", phrases=1)
    model = fastcbow.train(LINES, checkpoint=tmp_path / "run", **SMALL)
    for source, options, message in [
        (corpus, {"phrase_threshold": 3}, "encoded with 10"),
        (corpus, {"continue_from": model}, "not the model's"),
        (LINES, {"continue_from": model, "phrases": 1}, "cannot change"),
        (LINES, {"checkpoint": tmp_path / "run", "resume": True, "phrases": 1}, "phrases was 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastcbow.train(source, **options, **SMALL)

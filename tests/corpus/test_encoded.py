import pickle

import pytest

import fastcbow
from fastcbow import Corpus
from tests.samples import same_weights, zipf_lines

LINES = zipf_lines(3000, 200)


@pytest.mark.parametrize("min_count", [1, 8])
def test_an_encoded_corpus_trains_like_its_source(tmp_path, min_count):
    Corpus.encode(iter(LINES), tmp_path / "c")
    options = {"preset": "classic", "min_count": min_count, "vector_size": 8, "workers": 1}
    expected = fastcbow.train(LINES, **options)
    for source in (tmp_path / "c", pickle.loads(pickle.dumps(Corpus.open(tmp_path / "c")))):
        assert same_weights(fastcbow.train(source, **options), expected)


def test_vocabulary(tmp_path):
    corpus = Corpus.encode(["b a c a", "c d 7"], tmp_path)
    assert repr(corpus) == "<Corpus: 7 tokens, 5 distinct, tokenizer 'words'>"
    assert corpus.vocabulary(2).words == ["a", "c"]
    assert corpus.vocabulary(1, max_final_vocab=3).words == ["a", "c", "b"]
    assert corpus.vocabulary(1).one_hot(7).tolist() == [0, 0, 0, 0, 1]
    with pytest.raises(KeyError, match="not in the vocabulary"):
        corpus.vocabulary(1).one_hot(0)


def test_encoding_again_replaces_the_corpus_only_when_it_succeeds(tmp_path):
    Corpus.encode(["a b"], tmp_path)
    before = sorted(tmp_path.iterdir())
    with pytest.raises(ValueError, match="missing value"):
        Corpus.encode(["c d e", None], tmp_path)
    assert sorted(tmp_path.iterdir()) == before
    Corpus.encode(["c d e"], tmp_path)
    assert len(Corpus.open(tmp_path)) == 3
    assert len(list(tmp_path.iterdir())) == 3


def test_a_second_run_on_one_folder_is_refused_and_harms_nothing(tmp_path):
    def rows():
        yield "a b"
        with pytest.raises(BlockingIOError, match="another run"):
            Corpus.encode(["x y z"], tmp_path / "c")
        yield "c d"

    Corpus.encode(rows(), tmp_path / "c")
    assert list(Corpus.open(tmp_path / "c").vocabulary(1)) == list("abcd")


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ValueError, match=r"notes\.txt"):
        Corpus.encode(["a b"], tmp_path)
    with pytest.raises(FileNotFoundError, match="not an encoded corpus"):
        Corpus.open(tmp_path)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-4], lambda b: b + b"\0", lambda b: b"\xff" * 4 + b[4:], lambda b: b"\3" + b[1:]]
)
def test_damaged_tokens_never_reach_a_kernel(tmp_path, damage):
    Corpus.encode(LINES, tmp_path)
    (path,) = tmp_path.glob("tokens-*")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        Corpus.open(tmp_path)


def test_scratch_is_clean_after_success_and_after_an_error(tmp_path):
    fastcbow.train(LINES, preset="classic", scratch=tmp_path, vector_size=8, min_count=20)
    with pytest.raises(ValueError, match="missing value"):
        fastcbow.train([*LINES, None], preset="classic", scratch=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rows", "options", "holds_items"), [(["4;2"], {"separator": ";"}, True), ([[4, 2]], {}, False)]
)
def test_a_separator_says_that_the_tokens_are_items(tmp_path, rows, options, holds_items):
    assert (
        Corpus.encode(rows, tmp_path, **options).holds_items
        == Corpus.open(tmp_path).holds_items
        == holds_items
    )


def test_the_list_of_files_is_not_in_the_header(tmp_path):
    for number in range(200):
        (tmp_path / f"{number:03}.txt").write_text("a b")
    Corpus.encode(tmp_path, tmp_path / "encoded")
    assert int.from_bytes((tmp_path / "encoded/corpus.safetensors").read_bytes()[:8], "little") < 2000
    assert Corpus.open(tmp_path / "encoded").sources[199]["name"] == "199.txt"

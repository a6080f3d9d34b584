import numpy as np
import pytest

from fastcbow import Vectors
from fastcbow.vectors.saving import check_vector_name


def written(numbers, tmp_path):
    Vectors(["w"], [numbers]).save(tmp_path / "v.txt")
    return (tmp_path / "v.txt").read_text().split()[3:]


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.bz2", "v.vec.xz"])
def test_gensim_reads_the_same_bits(gensim, vectors, tmp_path, name, monkeypatch):
    monkeypatch.setattr("fastcbow.vectors.formats.word2vec_writing._BLOCK_NUMBERS", 100)
    vectors.save(tmp_path / name)
    keyed = gensim.models.KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    assert keyed.index_to_key == vectors.index_to_key
    assert keyed.vectors.tobytes() == vectors.vectors.tobytes()


def test_the_bytes_of_each_format(tmp_path):
    vectors = Vectors(["é", "a\u00a0b"], [[0.5, -2], [1e-7, 0]], counts=[9, 4])
    vectors.save(tmp_path / "text")
    vectors.save(tmp_path / "glove", write_header=False)
    vectors.save(tmp_path / "binary", binary=True)
    vectors.save_vocabulary(tmp_path / "counts")
    vectors.save_projector(tmp_path / "numbers", tmp_path / "words")
    first, second = (row.astype("<f4").tobytes() for row in vectors.vectors)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "text": "2 2\né 0.5 -2.0\na\u00a0b 1.0e-07 0.0\n".encode(),
        "glove": "é 0.5 -2.0\na\u00a0b 1.0e-07 0.0\n".encode(),
        "binary": b"2 2\n\xc3\xa9 " + first + b"\na\xc2\xa0b " + second + b"\n",
        "counts": "é 9\na\u00a0b 4\n".encode(),
        "numbers": b"0.5\t-2.0\n1.0e-07\t0.0\n",
        "words": "é\na\u00a0b\n".encode(),
    }


def test_every_kind_of_float32_reads_back(tmp_path):
    anywhere = np.random.default_rng(0).integers(0, 0x7F800000, 200_000)
    powers = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-44, 39)]).astype(np.float32)
    edges = [powers.view(np.uint32).astype(np.int64) + step for step in (-1, 0, 1)]
    sizes = (
        np.concatenate([anywhere, *edges, np.arange(2000), [0x7F7FFFFF]]).astype(np.uint32).view(np.float32)
    )
    numbers = np.concatenate([sizes, -sizes])
    assert np.array(written(numbers, tmp_path), float).astype(np.float32).tobytes() == numbers.tobytes()
    assert Vectors.load(tmp_path / "v.txt").vectors.tobytes() == numbers.tobytes()


def test_digits_are_as_few_as_numpy_gives(tmp_path):
    numbers = np.random.default_rng(0).normal(size=5000).astype(np.float32)
    numbers = numbers[abs(numbers) > 1e-4]
    assert written(numbers, tmp_path) == [str(number) for number in numbers]


def test_the_longest_numbers_fit_their_room(tmp_path):
    from fastcbow.kernels.text.formatting import MAX_NUMBER_BYTES

    numbers = -np.geomspace(1e-44, 3e38, 100_000).astype(np.float32)
    assert 1 + max(map(len, written(numbers, tmp_path))) == MAX_NUMBER_BYTES


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
@pytest.mark.parametrize("word", ["", "new york", "a\tb", "a\n", "\ra", "a\vb", "a\fb", "a\udc80"])
def test_a_token_that_would_not_read_back_is_refused_by_name(tmp_path, name, word):
    with pytest.raises(ValueError, match="cannot write") as caught:
        Vectors(["fine", word], np.ones((2, 2))).save(tmp_path / name)
    assert repr(word) in str(caught.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_failure_half_way_keeps_the_old_file(vectors, tmp_path, name, value, monkeypatch):
    monkeypatch.setattr("fastcbow.vectors.formats.word2vec_writing._BLOCK_NUMBERS", 100)
    (tmp_path / name).write_text("old")
    vectors.vectors[208, 3] = value
    with pytest.raises(ValueError, match=r"'w200'.* not finite"):
        vectors.save(tmp_path / name)
    with pytest.raises(ValueError, match="not finite"):
        vectors.save_projector(tmp_path / "numbers.tsv", tmp_path / "words.tsv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_files_that_could_not_be_used_are_refused(tmp_path):
    vectors = Vectors(["a"], [[1]])
    with pytest.raises(ValueError, match="no word counts"):
        vectors.save_vocabulary(tmp_path / "v.vocab")
    with pytest.raises(ValueError, match="without a header"):
        vectors.save(tmp_path / "v.bin", write_header=False)
    with pytest.raises(ValueError, match="whole models"):
        vectors.save(tmp_path / "v.safetensors")
    with pytest.raises(ValueError, match="two files"):
        vectors.save_projector(tmp_path / "v.tsv", tmp_path / "v.tsv")


@pytest.mark.parametrize("name", ["v.npy", "v.NPZ", "v.pt", "v.json.gz", "v.zip", "v.tar.gz"])
def test_the_name_of_another_format_is_refused_beforehand_and_when_writing(vectors, tmp_path, name):
    for write in (check_vector_name, vectors.save, vectors.save_vocabulary):
        with pytest.raises(ValueError, match=r"use \.txt or \.bin"):
            write(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["v.model", "v.kv.gz"])
def test_a_misleading_name_is_written_with_a_warning(vectors, tmp_path, name):
    check_vector_name(tmp_path / name)
    with pytest.warns(UserWarning, match="holds word2vec text"):
        vectors.save(tmp_path / name)
    assert Vectors.load(tmp_path / name).index_to_key == vectors.index_to_key


def test_no_label_of_the_projector_is_blank(tmp_path):
    words = ["\u3000", "\u00a0\u2003", "\ufeff", " ", "Old Mill"]
    Vectors(words, np.ones((5, 2))).save_projector(tmp_path / "numbers", tmp_path / "words")
    labels = (tmp_path / "words").read_text().splitlines()
    assert labels == [r"'\u3000'", r"'\xa0\u2003'", r"'\ufeff'", "' '", "Old Mill"]

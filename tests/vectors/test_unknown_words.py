import pickle
import unicodedata

import numpy as np
import pytest

import fastcbow
from fastcbow import Vectors


def ngrams(word):
    marked = f"<{unicodedata.normalize('NFD', word).lower()[:40]}>"
    return [marked[at : at + n] for n in range(3, 9) for at in range(len(marked) - n + 1)]


def plainly_inferred(vectors, word):
    norms = np.linalg.norm(vectors.vectors, axis=1)
    total = np.zeros(vectors.vector_size)
    spelt = [ngrams(known) for known in vectors]
    for gram in ngrams(word):
        rows = [row for row, grams in enumerate(spelt) for other in grams if other == gram][:32]
        total += len(gram) ** 2 * (vectors.vectors[rows] / norms[rows, None]).sum(axis=0) / (len(rows) + 1)
    return total / np.linalg.norm(total) * norms.mean()


def test_inferred_vectors_match_the_equation():
    random = np.random.default_rng(0)
    words = list(dict.fromkeys("".join(random.choice(list("aBé한"), n)) for n in random.integers(3, 50, 120)))
    vectors = Vectors(words[20:], random.normal(size=(len(words) - 20, 7)))
    expected = [plainly_inferred(vectors, word) for word in words[:20]]
    np.testing.assert_allclose(vectors.infer(words[:20]), expected, atol=1e-4)


def test_an_inferred_word_moves_half_way_to_the_rare_words():
    words = ["king", *(f"{k}" for k in range(1999))]
    matrix = np.repeat([[3.0, 4], [3, -4]], 1000, axis=0)
    vectors = Vectors(words, matrix)
    with pytest.warns(UserWarning):
        np.testing.assert_allclose(vectors.infer(["kings", "?"]), [[5, 0], [0, 0]], atol=1e-3)
    vectors.vectors = np.c_[matrix, np.zeros(2000)]
    np.testing.assert_allclose(vectors.infer("kings"), [5, 0, 0], atol=1e-3)


def test_one_shared_chinese_character_is_enough():
    vectors = Vectors(["学生", "火车", "电脑"], np.eye(3))
    np.testing.assert_allclose(
        vectors.infer(["大学", "车站", "脑", "学校"]), np.eye(3)[[0, 1, 2, 0]], atol=1e-6
    )


def test_known_words_keep_their_vectors_and_unknown_ones_stay_unknown(vectors):
    matrix = vectors.infer(word for word in ["kings", "queen", 42])
    assert matrix.dtype == np.float32 and np.array_equal(matrix[1:], vectors[["queen", 42]])
    assert np.array_equal(vectors.infer("kings"), matrix[0])
    assert vectors.similarity(matrix[0], "king") == pytest.approx(1)
    assert vectors.infer([]).shape == (0, 12) and vectors.infer(np.array(["kings"])).shape == (1, 12)
    assert "kings" not in vectors
    with pytest.raises(KeyError, match=r"vectors\.infer"):
        vectors["kings"]
    with pytest.raises(TypeError, match="a word is a str"):
        vectors.infer(b"kings")


def test_words_that_share_nothing_get_zeros_and_one_warning(vectors):
    with pytest.warns(UserWarning, match="3 word.*'xyz'") as caught:
        matrix = vectors.infer(["xyz", "kings", "", "\ud800"])
    assert len(caught) == 1 and matrix.any(axis=1).tolist() == [False, True, False, False]
    with pytest.warns(UserWarning):
        assert not Vectors([], np.zeros((0, 3))).infer("kings").any()


def test_inference_follows_changed_vectors_and_is_not_pickled(vectors):
    size = len(pickle.dumps(vectors))
    before = vectors.infer("kings")
    vectors.vectors[0] *= -1
    np.testing.assert_allclose(vectors.infer("kings"), -before, atol=1e-6)
    assert len(pickle.dumps(vectors)) == size


def test_hidden_words_are_found_again(austen):
    trained = fastcbow.train(austen, preset="quality", vector_size=32, spelling=0, workers=1).vectors
    hidden = trained.index_to_key[500::20]
    kept = sorted(set(trained) - set(hidden), key=trained.key_to_index.get)
    with pytest.warns(UserWarning):
        inferred = Vectors(kept, trained[kept]).infer([*hidden, "?"])[:-1]
    cosines = [
        np.mean([trained.similarity(vector, word) for vector, word in zip(inferred, words, strict=True)])
        for words in (hidden, hidden[1:] + hidden[:1])
    ]
    assert cosines[0] > cosines[1] + 0.15


def test_evaluation_can_infer(tmp_path):
    vectors = Vectors(["man", "woman", "king", "queen"], [[1, 0], [0, 1], [4, 3], [-3, 4]])
    (tmp_path / "pairs").write_text("man kings 9\nman woman 5\nMAN Queens 1\n")
    (tmp_path / "analogies").write_text("man kings woman queen\n")
    assert vectors.evaluate(tmp_path / "pairs").covered == 1
    for name, total in ("pairs", 3), ("analogies", 1):
        score = vectors.evaluate(tmp_path / name, infer=True)
        assert (score.value, score.covered) == (pytest.approx(1), total)


@pytest.mark.parametrize("asked", ["NFC", "NFD"])
@pytest.mark.parametrize("stored", ["NFC", "NFD"])
def test_words_are_found_in_either_normal_form(tmp_path, stored, asked):
    words = unicodedata.normalize(stored, "tiếng việt café 서울").split()
    vectors = Vectors(words, [[1, 0], [1, 1], [-1, 4], [0, -1]])
    first, second, third, fourth = unicodedata.normalize(asked, "tiếng việt café 서울").split()
    assert fourth in vectors and vectors[fourth].tolist() == vectors.infer(fourth).tolist() == [0, -1]
    assert [word for word, _ in vectors.most_similar(first)] == [words[1], words[3], words[2]]
    (tmp_path / "pairs").write_text(f"{first} {second} 5\n{third} {second} 3\n{third} {first} 1\n", "utf-8")
    for case_insensitive in True, False:
        score = vectors.evaluate(tmp_path / "pairs", case_insensitive=case_insensitive)
        assert (score.covered, score.value) == (3, pytest.approx(1))


def test_a_word_stored_in_both_forms_keeps_both_vectors():
    vectors = Vectors(["e\u0301", "\u00e9"], [[1], [2]])
    assert vectors[["e\u0301", "\u00e9"]].tolist() == [[1], [2]]


def test_parts_of_speech_are_dropped_from_a_set_that_has_them_throughout(tmp_path):
    vectors = Vectors(["sun", "moon", "tea"], [[1, 0], [1, 1], [-1, 4]])
    (tmp_path / "men").write_text("sun-n moon-n 40\nmoon-n tea-n 20\nsun-n teas-n 3\n")
    assert [vectors.evaluate(tmp_path / "men", infer=infer).covered for infer in (False, True)] == [2, 3]


@pytest.mark.parametrize(
    ("asked", "stored"), [(30411, "0030411"), ("0071", "71"), ("71.0", "71"), (" 71", "71"), (0, "000")]
)
def test_a_number_names_its_stored_spelling(asked, stored):
    vectors = Vectors(["0030411", "71", "710", "000"], np.eye(4))
    with pytest.raises(KeyError, match=f"stored as '{stored}'$"):
        vectors.most_similar(asked)

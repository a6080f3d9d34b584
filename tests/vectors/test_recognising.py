"""A file of another kind is named, and the way that its message gives works."""

import io
import pickle
import re
import shutil

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

from fastcbow import Vectors
from fastcbow.vectors.loading import refuse_other_than_model


def advice(path):
    with pytest.raises(ValueError, match=re.escape(str(path))) as as_vectors:
        Vectors.load(path)
    with pytest.raises(ValueError, match=re.escape(str(as_vectors.value))):
        refuse_other_than_model(path)
    assert not re.search("--text|--binary|utf-16|damaged", str(as_vectors.value))
    return str(as_vectors.value)


def follow(path, **names):
    code = re.search(r"Vectors[.(].*", advice(path))[0]
    return eval(code, {"Vectors": Vectors, "gensim": gensim, "numpy": np, "path": str(path), **names})


@pytest.mark.parametrize(
    ("model", "text"),
    [("lee_fasttext.bin", "lee_fasttext.vec"), ("crime-and-punishment.bin", "crime-and-punishment.vec")],
    ids=["old", "new"],
)
def test_a_fasttext_model_gives_the_vectors_of_its_vec_file(model, text):
    ours, theirs = follow(datapath(model)), Vectors.load(datapath(text))
    assert ours.index_to_key == theirs.index_to_key
    words = [word for word in ours if word != "</s>"]  # gensim gives this marker subwords
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-3)


def test_a_fasttext_classifier(tmp_path):
    fasttext, path = pytest.importorskip("fasttext"), str(tmp_path / "model.bin")
    (tmp_path / "text").write_text("__label__a the cat\n__label__b the dog\n")
    trained = fasttext.train_supervised(str(tmp_path / "text"), dim=10, thread=10, verbose=0)
    trained.save_model(path)
    assert "model = fasttext.load_model(path)" in advice(path)
    np.testing.assert_array_equal(follow(path, model=fasttext.load_model(path))["cat"], trained["cat"])


@pytest.mark.parametrize("name", ["w2v.model", "w2v.bin", "w2v.model.gz"])
def test_what_gensim_saved(tmp_path, name):
    model = gensim.models.Word2Vec(vector_size=4, min_count=1)
    model.build_vocab([["a", "b"]])
    for saved in (model, model.wv):
        saved.save(str(tmp_path / name))
        np.testing.assert_array_equal(follow(tmp_path / name).vectors, model.wv.vectors)


@pytest.mark.parametrize("contents", [b"PK\3\4", b"the 31\n", b"2 1\na 1\nb x\n", b"3 1\na 1\n", b"a,b,c\n"])
def test_no_message_shows_the_query_of_a_url(vectors, monkeypatch, contents):
    for module in ("loading", "evaluation.sets"):
        monkeypatch.setattr(f"fastcbow.vectors.{module}.reading", lambda _: io.BytesIO(contents))
    for read in (Vectors.load, vectors.evaluate):
        with pytest.raises(ValueError, match=r"localhost/v\.txt") as caught:
            read("http://localhost/v.txt?signature=secret")
        assert "secret" not in str(caught.value)


def test_arrays_and_pickles(vectors, tmp_path):
    np.save(tmp_path / "v.npy", vectors.vectors)
    np.savez(tmp_path / "v.npz", vectors.vectors)
    (tmp_path / "v.pkl").write_bytes(pickle.dumps(vectors))
    assert follow(tmp_path / "v.npy", words=vectors.index_to_key).vectors.shape == (300, 12)
    assert "numpy.load" in advice(tmp_path / "v.npz")
    assert "pickle.load" in advice(tmp_path / "v.pkl")


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar", "xztar"])
def test_archives(tmp_path, packing):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "v.txt").write_text("1 1\na 1\n")
    assert "archive; unpack" in advice(shutil.make_archive(tmp_path / "v", packing, tmp_path / "in"))


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_compression_that_the_name_hides(vectors, tmp_path, suffix):
    vectors.save(tmp_path / f"v{suffix}")
    assert advice((tmp_path / f"v{suffix}").rename(tmp_path / "v.bin")).endswith(suffix)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.bin.gz", "glove.txt"])
@pytest.mark.parametrize("size", [2, 300])
def test_a_vector_file_is_not_a_damaged_model(tmp_path, name, size):
    Vectors(["a"], np.full((1, size), -1e-7)).save(tmp_path / name, write_header="glove" not in name)
    with pytest.raises(ValueError, match=r"open it with fastcbow\.Vectors\.load"):
        refuse_other_than_model(tmp_path / name)

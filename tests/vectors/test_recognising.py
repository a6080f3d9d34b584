"""A file of another kind is named, and the way that its message gives works."""

import io
import pickle
import re
import shutil

import numpy as np
import pytest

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
    return eval(code, {"Vectors": Vectors, "numpy": np, "path": str(path), **names})


@pytest.mark.parametrize("name", ["subwords.bin", "gensim-4.3.model"])
def test_another_tools_model_is_not_a_damaged_one_of_ours(files, name):
    with pytest.raises(ValueError, match=r"open its vectors with fastcbow\.Vectors\.load"):
        refuse_other_than_model(files / name)


@pytest.mark.parametrize("contents", [b"PK\3\4", b"the 31\n", b"2 1\na 1\nb x\n", b"3 1\na 1\n", b"a,b,c\n"])
def test_no_message_shows_the_query_of_a_url(vectors, monkeypatch, contents):
    class Download(io.BytesIO):
        is_encoded = False

    monkeypatch.setattr("fastcbow.system.files.Download", lambda _: Download(contents))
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

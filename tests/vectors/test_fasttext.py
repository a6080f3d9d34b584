"""fastText's .bin gives the vectors that fastText gives."""

import gzip
import json
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest

from fastcbow import Vectors
from fastcbow.gensim import KeyedVectors, load_facebook_vectors
from fastcbow.vectors.subwords import ngram_hashes

pytestmark = pytest.mark.filterwarnings("ignore:.*share no part of their spelling")


def expected(files, name):
    """Return the model's words, and fastText's vectors for those and some others."""
    found = json.loads((files / "fasttext.json").read_text("utf-8"))[name]
    return found["words"], found["vectors"]


def assert_gives(vectors_for, right):
    np.testing.assert_allclose(vectors_for(list(right)), list(right.values()), atol=1e-6)


@pytest.mark.parametrize("name", ["subwords.bin", "classifier.bin"])
@pytest.mark.parametrize("in_small_steps", [False, True])
def test_known_and_unknown_words(files, name, in_small_steps, monkeypatch):
    if in_small_steps:
        for constant in ("_BLOCK_NGRAMS", "_CHUNK_BYTES", "_MAPPED_BYTES"):
            monkeypatch.setattr(f"fastcbow.vectors.subwords.{constant}", 100)
    words, right = expected(files, name)
    vectors = Vectors.load(files / name)
    keyed = load_facebook_vectors(files / name)
    assert vectors.index_to_key == keyed.index_to_key == words
    assert vectors.counts[0] == keyed.get_vecattr(words[0], "count") >= 60
    assert_gives(vectors.infer, right)
    assert_gives(keyed.__getitem__, right)
    assert_gives(pickle.loads(pickle.dumps(vectors)).infer, right)


def test_a_compressed_file_and_a_limit(files, tmp_path):
    words, right = expected(files, "subwords.bin")
    (tmp_path / "cc.bin.gz").write_bytes(gzip.compress((files / "subwords.bin").read_bytes()))
    assert_gives(Vectors.load(tmp_path / "cc.bin.gz").infer, right)
    first = Vectors.load(tmp_path / "cc.bin.gz", limit=3)
    assert first.index_to_key == words[:3]
    assert_gives(first.infer, {word: right[word] for word in [*words[:3], "sisters"]})


def test_queries_take_unknown_words(files):
    keyed = load_facebook_vectors(files / "subwords.bin")
    assert "sisters" in keyed
    assert not keyed.has_index_for("sisters")
    assert keyed.most_similar("sisters") == keyed.most_similar(keyed.get_vector("sisters", norm=True))
    assert keyed.vectors_for_all(["sisters", "the"]).index_to_key == ["sisters", "the"]
    assert keyed.vectors_for_all(["sisters", "the"], allow_inference=False).index_to_key == ["the"]


def test_they_are_saved_with_their_subwords(files, tmp_path):
    _, right = expected(files, "subwords.bin")
    load_facebook_vectors(files / "subwords.bin").save(tmp_path / "saved", sep_limit=100)
    assert_gives(KeyedVectors.load(tmp_path / "saved", mmap="r").__getitem__, right)
    assert_gives(Vectors.load(tmp_path / "saved").infer, right)


def test_gensim_opens_what_was_saved(gensim, files, tmp_path):
    _, right = expected(files, "subwords.bin")
    del right["</s>"]  # gensim gives this marker subwords
    load_facebook_vectors(files / "subwords.bin").save(tmp_path / "saved")
    assert_gives(gensim.models.KeyedVectors.load(str(tmp_path / "saved")).__getitem__, right)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("lee_fasttext.bin", "utf-8"), ("non_ascii_fasttext.bin", "utf-8"), ("cp852_fasttext.bin", "cp852")],
)
def test_the_files_of_older_versions(gensim, name, encoding):
    from gensim.test.utils import datapath

    theirs = gensim.models.fasttext.load_facebook_vectors(datapath(name), encoding=encoding)
    ours = load_facebook_vectors(datapath(name), encoding=encoding)
    assert ours.index_to_key == theirs.index_to_key
    # gensim hashes every word as UTF-8, whatever the model's encoding is.
    words = [word for word in ours.index_to_key if word != "</s>" and (encoding == "utf-8" or word.isascii())]
    np.testing.assert_allclose(ours[[*words, "unheard"]], theirs[[*words, "unheard"]], atol=1e-5)


def test_hashes_are_those_of_a_plain_loop():
    def fnv(ngram):
        value = 2166136261
        for byte in struct.unpack(f"{len(ngram)}b", ngram):
            value = (value ^ byte % 2**32) * 16777619 % 2**32
        return value

    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("ab<é한🙂"), length)) for length in random.integers(0, 9, 100)]
    right = [
        (fnv(marked[start : start + n].encode()), owner)
        for owner, marked in enumerate(f"<{word}>" for word in words)
        for n in range(2, 6)
        for start in range(len(marked) - n + 1)
    ]
    found = ngram_hashes([word.encode() for word in words], min_n=2, max_n=5)
    assert sorted(pair for hashes, owners in found for pair in zip(hashes, owners, strict=True)) == sorted(
        right
    )


@pytest.mark.parametrize("load", [Vectors.load, load_facebook_vectors])
def test_refusals(files, tmp_path, load):
    with pytest.raises(ValueError, match=r"quantised.*\.bin or \.vec"):
        load(files / "quantised.ftz")
    whole = (files / "subwords.bin").read_bytes()
    for length in (6, 70, 150, 300, 1500):
        (tmp_path / "cut.bin").write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"cut\.bin is a fastText model that is cut off"):
            load(tmp_path / "cut.bin")


def test_a_word_that_is_not_utf8(files, tmp_path):
    (tmp_path / "m.bin").write_bytes((files / "subwords.bin").read_bytes().replace(b"walks", b"walk\xc3"))
    with pytest.raises(ValueError, match='errors="replace"'):
        Vectors.load(tmp_path / "m.bin")
    assert "walk\ufffd" in Vectors.load(tmp_path / "m.bin", errors="replace")
    assert load_facebook_vectors(tmp_path / "m.bin").has_index_for("walk\\xc3")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_the_buckets_do_not_stay_in_memory(tmp_path):
    words = 5000
    buckets = 400_000
    size = 256
    with (tmp_path / "large.bin").open("wb") as file:
        file.write(struct.pack("<14id", 793712314, 12, size, 5, 5, 1, 5, 1, 2, 2, buckets, 3, 6, 100, 1e-4))
        file.write(struct.pack("<3i2q", words, words, 0, words, -1))
        file.writelines(b"%dword%d\0" % (row, row) + struct.pack("<qb", 1, 0) for row in range(words))
        file.write(struct.pack("<?2q", False, words + buckets, size))
        file.truncate(file.tell() + 4 * size * (words + buckets))  # 415 MB of zeros, which take no disk
    code = (
        "import sys; from fastcbow import Vectors; Vectors.load(sys.argv[1]); "
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    peak_kilobytes = subprocess.check_output([sys.executable, "-c", code, tmp_path / "large.bin"])
    assert int(peak_kilobytes) < 150_000

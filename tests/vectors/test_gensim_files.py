"""gensim's own files open here without running their code, and ours open in gensim."""

import datetime
import fractions
import io
import pickle
import subprocess
import sys
import uuid

import numpy as np
import pytest

from fastcbow import Vectors
from fastcbow.gensim import KeyedVectors

TEXT = [line.split() for line in ["the sister walks to the café", "a brother rides to town"]] * 5
calls = []


def note_call(*arguments):
    calls.append(arguments)


class Runs:
    """Loading its pickle calls a function."""

    def __reduce__(self):
        return note_call, ("ran",)


class Callback:
    def __init__(self, model):
        self.model = model
        self.history = [np.zeros(2, "f4,i4"), np.datetime64("2020"), Runs(), self.on_epoch_end]

    def on_epoch_end(self, model):
        pass


@pytest.fixture
def keyed(vectors):
    return KeyedVectors.from_vectors(vectors)


def assert_same(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-7)


@pytest.mark.parametrize("name", ["saved", "saved.bin", "saved.gz", "saved.bz2"])
@pytest.mark.parametrize(
    "options", [{}, {"sep_limit": 1}, {"pickle_protocol": 2}, {"pickle_protocol": 5}], ids=str
)
def test_each_opens_the_others_files(gensim, keyed, tmp_path, name, options):
    keyed.set_vecattr("king", "path", np.arange(3))
    path = str(tmp_path / name)
    keyed.save(path, **options)
    theirs = gensim.models.KeyedVectors.load(path)
    assert type(theirs) is gensim.models.KeyedVectors
    assert theirs.most_similar("king")[0][0] == keyed.most_similar("king")[0][0]
    our_files = sorted(tmp_path.iterdir())
    for file in our_files:
        file.unlink()

    theirs.norms = None
    theirs.save(path, **options)
    assert sorted(tmp_path.iterdir()) == our_files
    ours = KeyedVectors.load(path)
    assert_same(ours, keyed)
    assert ours.vectors.flags.writeable
    assert ours.get_vecattr("king", "path").tolist() == [0, 1, 2]
    assert_same(Vectors.load(path), keyed)
    assert Vectors.load(path, limit=2).counts.tolist() == [900, 897]


def test_a_model_of_numpy_1(files):
    right = Vectors.load(files / "gensim-4.3.txt")
    model = KeyedVectors.load(files / "gensim-4.3.model")
    assert model.wv[right.index_to_key].tobytes() == right.vectors.tobytes()
    assert Vectors.load(files / "gensim-4.3.model")[right].tobytes() == right.vectors.tobytes()


def test_doc2vec_gives_its_words_and_documents(gensim, tmp_path):
    documents = [gensim.models.doc2vec.TaggedDocument(words, [row]) for row, words in enumerate(TEXT)]
    theirs = gensim.models.Doc2Vec(documents, vector_size=4, workers=1, epochs=1)
    theirs.save(str(tmp_path / "saved"), sep_limit=1)
    ours = KeyedVectors.load(tmp_path / "saved")
    assert_same(ours.wv, theirs.wv)
    assert_same(ours.dv, theirs.dv)
    assert ours.dv.most_similar(3)[0][0] == theirs.dv.most_similar(3)[0][0]
    assert_same(Vectors.load(tmp_path / "saved"), theirs.wv)
    with pytest.raises(AttributeError, match='preset="documents"'):
        ours.infer_vector(["the"])


@pytest.mark.parametrize("options", [{"bucket": 50}, {"max_n": 0}], ids=str)
def test_fasttext_gives_its_vectors_for_any_word(gensim, tmp_path, options):
    theirs = gensim.models.FastText(TEXT, vector_size=4, workers=1, epochs=1, **options)
    theirs.save(str(tmp_path / "saved"), sep_limit=1)
    ours = KeyedVectors.load(tmp_path / "saved", mmap="r").wv
    assert_same(ours, theirs.wv)
    assert ("cafés" in ours) == ("cafés" in theirs.wv)
    if "cafés" in ours:
        for vector in ours["cafés"], Vectors.load(tmp_path / "saved").infer("cafés"):
            np.testing.assert_allclose(vector, theirs.wv["cafés"], atol=1e-7)


def test_callbacks_and_a_hash_function_are_left_out(gensim, tmp_path):
    theirs = gensim.models.Word2Vec(TEXT, vector_size=4, workers=1, epochs=1, hashfxn=note_call)
    theirs.callbacks = [Callback(theirs)]
    theirs.save(str(tmp_path / "saved"))
    ours = KeyedVectors.load(tmp_path / "saved")
    assert_same(ours.wv, theirs.wv)
    assert not getattr(ours, "callbacks", None)
    assert not calls

    theirs.wv.comment = Runs()
    theirs.save(str(tmp_path / "saved"))
    with pytest.raises(ValueError, match="note_call"):
        KeyedVectors.load(tmp_path / "saved")


@pytest.mark.parametrize(
    "place",
    [
        lambda keyed: vars(keyed).update(comment=Runs()),
        lambda keyed: vars(keyed).update(comment={"nested": [(note_call,)]}),
        lambda keyed: keyed.add_vectors([Runs()], keyed[[0]]),
        lambda keyed: keyed.set_vecattr("king", "extra", Runs()),
    ],
)
def test_another_type_is_refused_by_name_and_never_run(keyed, tmp_path, place):
    place(keyed)
    with pytest.warns(UserWarning, match="note_call, so only gensim will open it"):
        keyed.save(tmp_path / "saved")
    for load in KeyedVectors.load, Vectors.load:
        with pytest.raises(ValueError, match=r"test_gensim_files\.note_call, which is not read"):
            load(tmp_path / "saved")
    assert not calls


@pytest.mark.parametrize(
    ("value", "name"), [(Runs(), "note_call"), ({}, "dict"), (fractions.Fraction(1), "Fraction")]
)
def test_other_pickles_are_refused_by_name(value, name):
    with pytest.raises(pickle.UnpicklingError, match=name):
        KeyedVectors.load(io.BytesIO(pickle.dumps(value)))
    assert not calls


def test_keys_of_the_usual_types_come_back():
    keys = [
        7,
        np.int64(8),
        np.str_("a"),
        b"b",
        ("c", 1),
        frozenset("d"),
        2.5,
        uuid.UUID(int=1),
        datetime.date.min,
    ]
    keyed = KeyedVectors(1)
    keyed.add_vectors(keys, np.ones((len(keys), 1)))
    stream = io.BytesIO()
    keyed.save(stream, sep_limit=1)
    for contents in stream.getvalue(), pickle.dumps(keyed):
        assert list(map(repr, KeyedVectors.load(io.BytesIO(contents)).key_to_index)) == list(map(repr, keys))


def test_keys_that_a_program_has_put_in_an_array(keyed, tmp_path):
    words = keyed.index_to_key
    keyed.index_to_key = np.array(words)
    keyed.save(tmp_path / "saved")
    assert KeyedVectors.load(tmp_path / "saved").index_to_key.tolist() == words
    assert Vectors.load(tmp_path / "saved").index_to_key == words


def test_side_files(keyed, tmp_path):
    path = tmp_path / "saved"
    side_file = tmp_path / "saved.vectors.npy"
    keyed.save(path, separately=["vectors"])
    mapped = KeyedVectors.load(path, mmap="r")
    assert isinstance(mapped.vectors, np.memmap)
    assert mapped.most_similar("king") == keyed.most_similar("king")
    mapped.save(path, separately=["vectors"])  # over the file that is mapped
    assert_same(KeyedVectors.load(path), keyed)

    side_file.write_bytes(side_file.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"vectors\.npy is cut off"):
        KeyedVectors.load(path)
    np.save(side_file, keyed.vectors[:5])
    with pytest.raises(ValueError, match="those of another model"):
        KeyedVectors.load(path)
    np.save(side_file, np.array([Runs()]))
    with pytest.raises(ValueError, match="no array of numbers"):
        KeyedVectors.load(path)
    side_file.unlink()
    with pytest.raises(FileNotFoundError, match=r"vectors\.npy, which is missing"):
        KeyedVectors.load(path)
    keyed.save(tmp_path / "saved.gz", sep_limit=1)
    with pytest.raises(OSError, match="mmap=None"):
        KeyedVectors.load(tmp_path / "saved.gz", mmap="r")
    assert not calls


def test_a_failed_save_keeps_the_earlier_files(keyed, tmp_path):
    (tmp_path / "saved").write_text("earlier")
    (tmp_path / "saved.vectors.npy").mkdir()
    with pytest.raises(OSError, match="it is a folder"):
        keyed.save(tmp_path / "saved", sep_limit=1)
    assert (tmp_path / "saved").read_text() == "earlier"


def test_a_damaged_file_gets_a_message(files, tmp_path):
    whole = (files / "gensim-4.3.model").read_bytes()
    random = np.random.default_rng(0)
    for length in random.integers(60, len(whole), 30):
        (tmp_path / "saved").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="saved is cut off or damaged"):
            KeyedVectors.load(tmp_path / "saved")
    with pytest.raises(ValueError, match="load_word2vec_format"):
        KeyedVectors.load(files / "gensim-4.3.txt")


@pytest.mark.parametrize(
    "name", ["old_keyedvectors_320.dat", "model-from-gensim-3.8.0.w2v", "word2vec_pre_kv_py2"]
)
def test_a_file_from_before_gensim_4_says_so(gensim, name):
    from gensim.test.utils import datapath

    with pytest.raises(ValueError, match="gensim 3 or older; open it in gensim 4"):
        KeyedVectors.load(datapath(name))


def test_gensim_is_never_imported(files, tmp_path):
    code = (
        "import sys; from fastcbow.gensim import KeyedVectors; "
        "keyed = KeyedVectors.load(sys.argv[1]).wv; keyed.most_similar('the'); keyed.save(sys.argv[2]); "
        "assert not {'gensim', 'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, files / "gensim-4.3.model", tmp_path / "saved"], check=True)

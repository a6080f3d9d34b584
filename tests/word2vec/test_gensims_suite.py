"""gensim's own tests of `Word2Vec`, run on our classes and under `patch`."""

import io
import types
import unittest

import pytest

import fastcbow.gensim

gensim = pytest.importorskip("gensim")
pytest.importorskip("testfixtures")
pytestmark = pytest.mark.filterwarnings("ignore")

OF_FILES_BEFORE_GENSIM_4 = {
    "test_load_old_model",
    "test_load_old_model_separates",
    "test_load_old_models_1_x",
    "test_load_old_models_2_x",
    "test_load_old_models_3_x",
    "test_persistence_backwards_compatible",
}


def run_suite(left_out):
    """Return how many tests ran. All must pass."""
    from gensim.test import test_word2vec

    groups = unittest.defaultTestLoader.loadTestsFromModule(test_word2vec)
    tests = [test for group in groups for test in group if not left_out(test.id().rpartition(".")[2])]
    report = io.StringIO()
    result = unittest.TextTestRunner(report).run(unittest.TestSuite(tests))
    assert result.wasSuccessful(), report.getvalue()
    return result.testsRun


def test_with_our_classes(monkeypatch, tmp_path):
    from gensim.test import test_word2vec

    ours = {name: getattr(fastcbow.gensim, name) for name in fastcbow.gensim.__all__}
    monkeypatch.setattr(test_word2vec, "word2vec", types.SimpleNamespace(**ours))
    monkeypatch.setattr(test_word2vec, "keyedvectors", types.SimpleNamespace(**ours))
    monkeypatch.chdir(tmp_path)  # one of them writes a file there
    assert run_suite(left_out=OF_FILES_BEFORE_GENSIM_4.__contains__) >= 74


def test_under_patch(monkeypatch, tmp_path, trained_blocks):
    def repeats_long_training(name):
        """These train for long, by the very code that the run with our classes has tested."""
        return name.startswith(
            ("test_sg_", "test_cbow_", "test_evaluate_", "test_word2vec_stand", "test_parallel")
        )

    monkeypatch.chdir(tmp_path)
    with fastcbow.gensim.patch():
        assert run_suite(left_out=repeats_long_training) >= 55
    assert len(trained_blocks) > 300

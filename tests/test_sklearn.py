import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import fastcbow
from fastcbow.sklearn import DocumentVectorizer
from tests.samples import environment, topic_lines

LINES = topic_lines(1500)
TEXTS = [", ".join(line) for line in LINES]
TOPICS = [line[0][0] for line in LINES]
OPTIONS = {"preset": "classic", "vector_size": 16, "sample": 0, "workers": 1}


def at_commas(line):
    return line.split(", ")


@pytest.fixture(scope="module")
def model():
    return fastcbow.train(TEXTS, **OPTIONS)


@pytest.mark.parametrize("holder", [list, iter, np.array, pd.Series, lambda _: LINES])
def test_fit_trains_and_transform_embeds(model, holder):
    expected = model.embed(TEXTS)
    assert np.array_equal(DocumentVectorizer(**OPTIONS).fit_transform(holder(TEXTS)), expected)
    assert np.array_equal(DocumentVectorizer(**OPTIONS).fit(holder(TEXTS)).transform(holder(TEXTS)), expected)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_mixin_order",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_transformers_unfitted",
        "check_get_feature_names_out_error",
    ],
)
def test_the_estimator_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("DocumentVectorizer", DocumentVectorizer())


def test_a_grid_search_in_two_processes():
    pipeline = make_pipeline(
        DocumentVectorizer(tokenizer=lambda line: line.split(", "), **OPTIONS), LogisticRegression()
    )
    grid = {"documentvectorizer__window": [2, (3, 1)]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS, TOPICS)
    assert search.best_score_ > 0.95
    assert search.predict(["c1, c2"]) == ["c"]


def test_features_have_names_also_in_tables():
    table = pd.DataFrame({"body": TEXTS, "stars": 1}, index=range(5, 5 + len(TEXTS)))
    expected = DocumentVectorizer(field="body", **OPTIONS).set_output(transform="pandas").fit_transform(table)
    assert list(expected.columns) == [f"documentvectorizer{k}" for k in range(16)]
    assert expected.index.equals(table.index)
    for column in ("body", ["body"]):
        columns = ColumnTransformer([("words", DocumentVectorizer(**OPTIONS), column)])
        assert np.array_equal(columns.fit_transform(table), expected)
        assert columns.get_feature_names_out()[15] == "words__documentvectorizer15"


def test_a_trained_model_is_wrapped_and_left_alone(model, tmp_path):
    model.save(tmp_path / "model")
    expected = model.embed(TEXTS)
    for given in (model, tmp_path / "model"):
        wrapper = DocumentVectorizer(model=given)
        assert np.array_equal(wrapper.transform(TEXTS), expected)
        assert np.array_equal(clone(wrapper).fit(["other words"]).transform(TEXTS), expected)
        assert clone(wrapper).model is wrapper.model is given
        assert len(wrapper.get_feature_names_out()) == 16


@pytest.mark.parametrize("kind", ["trained", "wrapped", "path"])
def test_a_tokenizer_function_survives_joblib(kind, tmp_path):
    options = {"tokenizer": at_commas, **OPTIONS, "preset": "quality"}
    model = fastcbow.train(TEXTS, **options)
    model.save(tmp_path / "model")
    given = {
        "trained": options,
        "wrapped": {"model": model},
        "path": {"model": tmp_path / "model", "tokenizer": at_commas},
    }
    vectorizer = pickle.loads(pickle.dumps(clone(DocumentVectorizer(**given[kind]))))
    joblib.dump(vectorizer.fit(TEXTS), tmp_path / "dump")
    assert np.array_equal(joblib.load(tmp_path / "dump", mmap_mode="r").transform(TEXTS), model.embed(TEXTS))


def test_mistakes_are_named(model):
    with pytest.raises(TypeError, match="did you mean 'vector_size'"):
        DocumentVectorizer(size=3)
    with pytest.raises(NotFittedError):
        DocumentVectorizer().transform(TEXTS)
    with pytest.raises(TypeError, match="not Vectors"):
        DocumentVectorizer(model.vectors).fit(TEXTS)
    for options, texts, message in [
        ({"epochs": 0}, TEXTS, "epochs must be"),
        ({"format": "csv"}, TEXTS, "is for files"),
        ({"model": model, "window": 3}, TEXTS, "window has no effect"),
        ({}, "corpus.txt", "not one string"),
        ({}, [*TEXTS, None], "row 1500 .* missing value"),
    ]:
        with pytest.raises(ValueError, match=message):
            DocumentVectorizer(**options).fit(texts)


def test_without_scikit_learn_the_error_names_the_package():
    code = "import sys; sys.modules['sklearn'] = None; import fastcbow.sklearn"
    result = subprocess.run([sys.executable, "-c", code], env=environment(), capture_output=True, text=True)
    assert "pip install scikit-learn" in result.stderr


def test_parameters_and_tags_are_true(model):
    assert not {"client", "replicas", "round_tokens"} & DocumentVectorizer().get_params().keys()
    assert get_tags(DocumentVectorizer()).non_deterministic
    for options in {"workers": 1}, {"deterministic": True}, {"model": model}:
        assert not get_tags(DocumentVectorizer(**options)).non_deterministic


def test_with_no_option_it_takes_the_preset_for_documents(model):
    vectorizer = DocumentVectorizer().fit(TEXTS)
    assert vectorizer.model_.options.preset == "documents"
    assert vectorizer.transform(TEXTS).shape[1] == len(vectorizer.get_feature_names_out()) == 768
    assert DocumentVectorizer(continue_from=model).fit(TEXTS).model_.options.preset == "classic"

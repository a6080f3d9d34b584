import pickle

import numpy as np
import pytest

import fastcbow
from fastcbow.model import recommending

AISLES = [[f"{aisle} no. {number}" for number in range(8)] for aisle in ("Tea", "Nail", "Pen", "Soap")]


def baskets():
    random = np.random.default_rng(0)
    return [random.choice(AISLES[number % 4], 4, replace=False).tolist() for number in range(1200)]


@pytest.fixture(scope="module")
def model():
    return fastcbow.train(baskets(), preset="items", workers=1)


def names(ranking):
    return {item for item, _ in ranking}


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "items"},
        {"preset": "items", "loss": "hierarchical"},
        {"preset": "items", "loss": "softmax"},
        {"preset": "quality", "spelling": 0},
        {"preset": "classic", "sample": 0},
        {"preset": "classic", "sample": 0, "architecture": "skipgram"},
    ],
)
def test_a_mixed_basket_gets_the_rest_of_its_aisles(options):
    model = fastcbow.train(baskets(), workers=1, **options)
    basket = AISLES[0][:2] + AISLES[2][:2]
    assert names(model.recommend(basket, topn=12)) == {*AISLES[0][2:], *AISLES[2][2:]}


def test_scores_are_the_mean_of_each_items_own_probabilities(model, monkeypatch):
    monkeypatch.setattr(recommending, "_SCORES_AT_ONCE", 100)
    basket = AISLES[0] + AISLES[1][:3]  # longer than the window
    alone = [dict(model.recommend(item, topn=None)) for item in basket]
    assert [sum(scores.values()) for scores in alone] == pytest.approx([1] * len(basket), abs=1e-5)
    ranking = model.recommend(reversed(basket * 2), topn=None)
    expected = {
        item: np.mean([scores[item] for scores in alone]) for item in set(model.vocabulary) - set(basket)
    }
    assert dict(ranking) == pytest.approx(expected, rel=1e-4)
    assert ranking == sorted(ranking, key=lambda pair: -pair[1])


@pytest.mark.parametrize("balanced", [10, 100])
def test_popularity_decides_where_items_say_nothing_about_each_other(balanced, monkeypatch):
    monkeypatch.setattr(recommending, "_BALANCED_ITEMS", balanced)
    random = np.random.default_rng(0)
    chances = 0.85 ** np.arange(30)
    rows = [random.choice(30, 4, replace=False, p=chances / chances.sum()) for _ in range(4000)]
    model = fastcbow.train(rows, preset="items", workers=1)
    for item in 10, 15, 20:
        assert names(model.recommend([item], topn=3)) <= {"0", "1", "2", "3", "4"}


def test_among_limits_the_answers_and_never_brings_the_basket_back(model):
    ranking = model.recommend(["Tea no. 0"], among=["Pen no. 1", "Tea no. 0", "Tea no. 5"])
    assert [item for item, _ in ranking] == ["Tea no. 5", "Pen no. 1"]
    assert model.recommend(["Tea no. 0"], among=[]) == model.recommend(["Tea no. 0"], topn=0) == []


def test_unknown_items_are_skipped_and_named(model):
    with pytest.warns(UserWarning, match=r"2 item\(s\).*'Kale', '7'") as caught:
        assert model.recommend(["Kale", "Tea no. 0", 7]) == model.recommend("Tea no. 0")
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match=r"none of the items.*letter case differs from 'Tea no\. 0'"):
        model.recommend(["tea no. 0"])
    with pytest.raises(ValueError, match="at least one"):
        model.recommend([])


def test_answers_follow_the_weights_and_not_the_users_copy_of_the_vectors(model):
    copy = pickle.loads(pickle.dumps(model))
    copy.vectors.vectors[:] = 0
    assert copy.recommend("Tea no. 0") == model.recommend("Tea no. 0")

    answers = []
    fastcbow.train(
        baskets(),
        epochs=2,
        workers=1,
        callbacks=lambda model, _: answers.append(model.recommend("Tea no. 0")),
    )
    assert answers[0] != answers[1]


def test_fill_finds_names_with_spaces_in_a_text(model):
    assert model.fill("Tea no. 0 Tea no. 1 ____") == model.fill(["Tea no. 0", "Tea no. 1", "____"])

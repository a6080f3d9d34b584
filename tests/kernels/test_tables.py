import heapq

import numpy as np
import pytest

import fastcbow
from fastcbow.engine import chunk_size
from fastcbow.engine.tables import noise_table, trains_in_batches
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.options import resolve


def falling_counts(words, seed=0):
    return np.sort(np.random.default_rng(seed).zipf(1.5, words))[::-1]


@pytest.mark.parametrize("exponent", [-1, 0, 0.75, 1])
def test_noise_follows_counts_to_the_power(exponent):
    counts = falling_counts(500)
    table, chances = noise_table(counts, exponent), np.zeros(len(counts))
    for first, length, alias_first, alias_length, threshold in table.tolist():
        chances[first : first + length] += threshold / 2**32 / length
        chances[alias_first : alias_first + alias_length] += (1 - threshold / 2**32) / alias_length
    wanted = counts ** float(exponent)
    np.testing.assert_allclose(chances / len(table), wanted / wanted.sum(), atol=1e-9)


@pytest.mark.parametrize("exponent", [-1, 0, 0.75])
def test_a_word_that_never_occurs_is_no_negative(exponent):
    table = noise_table(np.array([5, 3, 3, 0, 0]), exponent)
    assert table[table[:, 4] > 0, 0].max() < 3
    assert table[:, 2].max() < 3


@pytest.mark.parametrize("words", [2, 3, 10, 1000])
def test_huffman_codes_are_as_short_as_can_be(words):
    counts = falling_counts(words)
    tree, heap, shortest = trees.huffman(counts), sorted(counts.tolist()), 0
    while len(heap) > 1:
        shortest += (weight := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, weight)
    assert trees.is_tree(tree, words)
    assert np.diff(trees.paths(tree)[0]) @ counts == shortest


@pytest.mark.parametrize("added", [0, 1, 4])
def test_grafting_keeps_the_old_paths(added):
    old = trees.huffman(np.array([9, 5, 4, 2, 1]))
    ids = np.random.default_rng(0).permutation(5 + added)
    new = trees.grafted(old, ids[:5], ids[5:], np.arange(added, 0, -1))
    assert trees.is_tree(new, 5 + added)
    (old_starts, old_turns), (starts, turns) = trees.paths(old), trees.paths(new)
    for word, now in enumerate(ids[:5]):
        path = old_turns[old_starts[word] : old_starts[word + 1]].tolist()
        assert turns[starts[now] : starts[now + 1]].tolist() == (
            [*(t + 2 for t in path), 0] if added else path
        )


@pytest.mark.parametrize("preset", ["classic", "quality", "fast", "items"])
@pytest.mark.parametrize("words", [2, 5, 40])
def test_a_tiny_vocabulary_does_not_diverge(words, preset):
    lines = np.random.default_rng(0).integers(words, size=(50, 30)).cumsum(axis=1) % words
    model = fastcbow.train(lines, preset=preset, sample=0, epochs=2, vector_size=4)
    assert model.history[-1].loss < 6 * np.log(2)  # that of guessing


def test_a_huge_window_costs_no_more_than_the_lines():
    def chunk(window):
        return chunk_size(Network.untrained(resolve({"window": (window, window)}), np.full(1000, 500)))

    assert chunk(99_999) == chunk(5)


@pytest.mark.parametrize(
    ("options", "group"),
    [
        *[({"preset": preset}, 4) for preset in ("classic", "fast", "quality")],
        ({"negative_reuse": 1}, 1),
        ({"loss": "softmax"}, 1),
        ({"alpha": 0.1}, 1),
        ({"preset": "fast", "alpha": 0.25}, 1),
        ({"preset": "quality", "architecture": "skipgram", "alpha": 0.1}, 1),
    ],
    ids=str,
)
def test_batches_are_for_shared_negatives_at_the_usual_rates(options, group):
    assert trains_in_batches(Network.untrained(resolve(options), np.full(1000, 500))) == (group > 1)

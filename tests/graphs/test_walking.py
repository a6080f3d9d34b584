"""Walks against the exact chances of their steps, and training on them."""

import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import chi2

import fastcbow
from fastcbow.cli import main
from fastcbow.graphs import Walks

# A triangle, a square, a hub, a loop, and a node that no directed edge leaves.
EDGES = [
    ("a", "b", 1),
    ("b", "c", 2),
    ("c", "a", 0.5),
    ("c", "d", 3),
    ("d", "e", 1),
    ("e", "b", 4),
    ("b", "a", 1),
    ("b", "f", 0.25),
    ("d", "d", 2),
    ("d", "c", 3),
]
RING = [(node, (node + step) % 60) for node in range(60) for step in (1, 2)]


def exact_chances(weights, previous, node, p, q):
    """node2vec's definition, as plainly as it can be written."""
    scores = {}
    for following, weight in weights[node].items():
        if previous is None:
            scores[following] = weight
        elif following == previous:
            scores[following] = weight / p
        elif following in weights[previous]:
            scores[following] = weight
        else:
            scores[following] = weight / q
    return {following: score / sum(scores.values()) for following, score in scores.items()}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (0.01, 1), (2, 1), (30, 30), (1e6, 1e-6)])
def test_steps_have_their_exact_frequencies(p, q, weighted, directed):
    weights = defaultdict(dict)
    for source, target, weight in EDGES:
        weights[source][target] = weight if weighted else 1
        if not directed:
            weights[target][source] = weights[source][target]
    steps = defaultdict(Counter)
    for walk in Walks(EDGES, length=8, per_node=1000, p=p, q=q, directed=directed, weight=weighted):
        assert len(walk) == 8 or not weights[walk[-1]]
        for previous, node, following in zip([None, *walk], walk, walk[1:], strict=False):
            steps[previous, node][following] += 1

    misfit = 0
    freedom = 0
    for (previous, node), counts in steps.items():
        chances = exact_chances(weights, previous, node, p, q)
        assert counts.keys() <= chances.keys()
        for following, chance in chances.items():
            expected = chance * counts.total()
            misfit += (counts[following] - expected) ** 2 / expected
        freedom += len(chances) - 1
    assert misfit < chi2.isf(1e-4, freedom)


def test_each_round_starts_once_at_every_node_in_a_new_order():
    starts = [walk[0] for walk in Walks(RING, length=2, per_node=2)]
    assert sorted(starts[:60]) == sorted(starts[60:]) == sorted(map(str, range(60)))
    assert starts[:60] != starts[60:]


def test_a_seed_repeats_with_any_workers(tmp_path):
    walks = Walks(RING, length=2000, per_node=20, p=2, seed=5)  # several blocks
    one = fastcbow.Corpus.encode(walks, tmp_path / "one", workers=1)
    three = fastcbow.Corpus.encode(walks, tmp_path / "three", workers=3)
    assert np.array_equal(one.tokens, three.tokens)
    assert len(np.unique(one.tokens.reshape(1200, -1)[:, :30], axis=0)) == 1200
    assert list(Walks(RING, seed=5)) == list(Walks(RING[::-1], seed=5)) != list(Walks(RING, seed=6))


def test_a_dead_end_that_no_walk_reaches_is_still_seen_beside_its_source():
    walks = list(Walks([("hub", leaf) for leaf in range(50)], per_node=2, directed=True))
    assert {walk[1] for walk in walks if len(walk) == 2} == set(map(str, range(50)))
    assert {walk[0] for walk in walks if len(walk) == 2} == {"hub"}


@pytest.mark.parametrize("preset", [None, "classic"])
def test_every_node_gets_a_vector(preset):
    edges = [*RING, ("New York", "C#"), (0, "-1")]
    model = fastcbow.train(Walks(edges, length=3, per_node=1, directed=True), preset=preset, workers=1)
    assert set(model.vocabulary) == {str(node) for edge in edges for node in edge}


def test_neighbours_on_a_ring_are_near():
    vectors = fastcbow.train(Walks(RING), workers=1).vectors
    for node in range(60):
        nearest = int(vectors.most_similar(node, topn=1)[0][0])
        assert (nearest - node) % 60 in (1, 2, 58, 59)


def test_a_run_resumes_only_on_the_same_walks(tmp_path):
    def interrupt(model, record):
        raise KeyboardInterrupt

    options = {"workers": 1, "epochs": 3}
    with pytest.raises(KeyboardInterrupt):
        fastcbow.train(Walks(RING, q=2), checkpoint=tmp_path, callbacks=interrupt, **options)
    with pytest.raises(ValueError, match="cannot resume"):
        fastcbow.train(Walks(RING, q=3), checkpoint=tmp_path, resume=True, **options)
    resumed = fastcbow.train(Walks(RING, q=2), checkpoint=tmp_path, resume=True, **options)
    assert np.array_equal(resumed.input_weights, fastcbow.train(Walks(RING, q=2), **options).input_weights)


def test_memory_follows_the_edges_also_round_a_hub():
    """100 bytes an edge is 1 GB for 10 million. A table for each pair of this hub's edges would take 32 MB."""
    random = np.random.default_rng(0)
    edges = random.integers(1, 2000, (60_000, 3))
    edges[:2000, 0] = 0
    next(iter(Walks(RING, q=2)))  # loads the kernel
    tracemalloc.start()
    try:
        next(iter(Walks(edges, length=5, per_node=1, p=2, q=0.5)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100 * len(edges)


@pytest.mark.parametrize(
    "parameter",
    [
        {"length": 1},
        {"per_node": 0},
        {"p": 0},
        {"q": -1},
        {"q": float("nan")},
        {"directed": "no"},
        {"weight": 2},
    ],
)
def test_bad_parameters_are_named(parameter):
    with pytest.raises(ValueError, match=f"^{next(iter(parameter))} must be"):
        Walks(RING, **parameter)


def test_the_command_gives_the_same_vectors_as_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("edges.txt", RING, "%d")
    flags = "--walks --walk-length 9 --walks-per-node 4 --p 2 --q 0.5 --directed --seed 3 --workers 1"
    result = CliRunner().invoke(main, f"train edges.txt {flags} -o nodes.bin")
    assert result.exit_code == 0, result.output
    walks = Walks(RING, length=9, per_node=4, p=2, q=0.5, directed=True, seed=3)
    expected = fastcbow.train(walks, seed=3, workers=1).vectors
    assert np.array_equal(fastcbow.Vectors.load("nodes.bin").vectors, expected.vectors)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--q 2", "--q needs --walks"), ("--walks --field a", "--field does not apply")],
)
def test_the_command_ignores_no_flag(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("edges.txt", RING, "%d")
    assert message in CliRunner().invoke(main, f"train edges.txt {flags} -o nodes.bin").stderr

"""Each kernel beside the NumPy model, on the same examples."""

import numpy as np
import pytest

from fastcbow.corpus.encoded import as_source, encode_temporarily
from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.engine import Engine, losses
from fastcbow.engine import engine as engine_module
from fastcbow.engine.engine import Totals
from fastcbow.network.network import initial_position_weights
from fastcbow.options import Reading, Settings, resolve
from fastcbow.training.starting import Start
from tests import reference
from tests.samples import LOSSES, zipf_lines

KEY, BATCH = 12345, 2048


class Pair:
    """An engine and the reference, from the same random weights."""

    def __init__(self, lines, threads=1, spread=1.0, **given):
        self.options = options = resolve({"min_count": 2, "sample": 0.02, "window": (3, 3), **given})
        corpus = encode_temporarily(None, as_source(lines), Reading())
        self.model, text = Start(Settings()).model(corpus, options)
        random, vocabulary = np.random.default_rng(1), self.model.vocabulary
        for matrix in (self.model.network.w_in, self.model.network.w_out):
            matrix[:] = random.normal(size=matrix.shape) * spread / options.vector_size**0.25
        self.w_in, self.w_out = (
            self.model.input_weights.astype(float),
            self.model.output_weights.astype(float),
        )
        self.model.network.w_positions *= random.uniform(0.5, 1, self.model.network.w_positions.shape)
        self.positions = self.model.network.w_positions.astype(float)
        self.engine = Engine(self.model.network, threads, len(corpus.tokens), chunk=BATCH)
        self.text = self.engine.text(text)
        ids = [[vocabulary.index(word) if word in vocabulary else None for word in line] for line in lines]
        keep = keep_probabilities(vocabulary.counts, options.sample)
        self.rates = reference.word_rates(
            vocabulary.counts * keep * options.epochs, options.rare_boost, options.loss
        )
        self.examples = list(reference.examples(ids, keep, options.window, options.shrink_windows, KEY))

    def loss_for(self, target, bits):
        if self.options.loss == "softmax":
            return reference.softmax(target)
        if self.options.loss == "hierarchical":
            return reference.hierarchical(target, self.model.network.tree)
        negatives = reference.noise_words(self.engine.loss.noise, bits, self.options.negative)
        return reference.negative_sampling(target, negatives, self.options.score_offset)

    def step(self, before, after, target, bits, drawn_by, alpha):
        loss, exact, more = self.loss_for(target, drawn_by), self.options.gradient == "exact", ()
        if self.options.position_weights:
            left = self.options.window[0]
            more = self.positions[left - len(before) : left + len(after)], 0.8 * (bits % 8 == 0)
        cost = reference.step(
            self.w_in, self.w_out, before + after, loss, alpha, exact, *more, rates=self.rates
        )
        decaying = before[0] if self.options.architecture == "skipgram" else target
        self.w_in[decaying] *= 1 - alpha * self.options.weight_decay
        return cost

    def check(self, chunks, chunk_size, alphas):
        self.engine.chunk_size, totals, costs = chunk_size, Totals(), []
        self.engine.launch(self.text, np.array(chunks), np.array(alphas), np.uint64(KEY), totals)
        for number, chunk in enumerate(chunks):
            inside = [example for example in self.examples if example[0] // chunk_size == chunk]
            rates = np.linspace(alphas[number], alphas[number + 1], len(inside), endpoint=False)
            examples = [(*example[1:], alpha) for example, alpha in zip(inside, rates, strict=True)]
            if self.options.architecture == "skipgram":
                examples = [
                    (*pair, alpha) for *window, alpha in examples for pair in reference.pairs(*window)
                ]
            for batch in (examples[k : k + BATCH] for k in range(0, len(examples), BATCH)):
                drawers = reference.drawers(batch, self.options.negative_reuse)
                costs += [self.step(*e[:4], d[3], e[4]) for e, d in zip(batch, drawers, strict=True)]
            if self.options.position_weights:
                norm = np.linalg.norm(initial_position_weights(self.options.window))
                self.positions *= norm / np.linalg.norm(self.positions, axis=0)
        assert totals.examples == len(costs)
        assert totals.loss == pytest.approx(sum(costs), rel=1e-4, abs=1e-5)
        scale = max(1, np.abs(self.w_in).max())
        np.testing.assert_allclose(self.engine.w_in, self.w_in, atol=2e-5 * scale)
        np.testing.assert_allclose(self.engine.w_out.T, self.w_out, atol=2e-5 * scale)
        np.testing.assert_allclose(self.engine.matrices[2], self.positions, atol=1e-4)

    def check_in_chunks(self, chunk_size, alpha=0.05):
        chunks = np.random.default_rng(0).permutation(-(-len(self.text.tokens) // chunk_size))
        self.check(chunks, chunk_size, np.linspace(alpha, alpha / 10, len(chunks) + 1))


@pytest.mark.parametrize("preset", ["classic", "quality"])
@pytest.mark.parametrize("gradient", ["exact", "word2vec"])
@pytest.mark.parametrize("loss", LOSSES)
def test_step_by_step(loss, gradient, preset):
    pair = Pair(zipf_lines(250, 40), loss=loss, gradient=gradient, preset=preset, vector_size=10)
    assert any(set(before) & set(after) for _, before, after, _, _ in pair.examples)
    for position in range(len(pair.text.tokens)):
        pair.check([position], 1, [0.02, 0.02] if preset == "quality" else [0.1, 0.1])


@pytest.mark.parametrize("size", [1, 16, 100, 300, 1024])
@pytest.mark.parametrize("loss", LOSSES)
def test_vector_sizes(loss, size):
    Pair(zipf_lines(400, 50), loss=loss, vector_size=size).check_in_chunks(64, alpha=0.05 / size**0.5)


@pytest.mark.parametrize("preset", ["classic", "quality"])
@pytest.mark.parametrize("loss", LOSSES)
def test_skipgram(loss, preset):
    pair = Pair(zipf_lines(300, 40), architecture="skipgram", loss=loss, preset=preset, vector_size=10)
    pair.check_in_chunks(7, alpha=0.02)


@pytest.mark.parametrize("window", [(40, 40), (0, 9)])
def test_skipgram_carries_a_window_from_one_batch_to_the_next(window):
    lines = [[word for line in zipf_lines(800, 60) for word in line]]
    pair = Pair(lines, architecture="skipgram", window=window, vector_size=10)
    assert sum(len(before + after) for _, before, after, _, _ in pair.examples) > BATCH
    pair.check_in_chunks(BATCH, alpha=0.002)


@pytest.mark.parametrize(("size", "window"), [(100, (8, 8)), (5, (0, 3)), (5, (4, 1))])
def test_position_weights(size, window):
    pair = Pair(
        zipf_lines(400, 50), preset="quality", vector_size=size, window=window, shrink_windows=size < 9
    )
    pair.check_in_chunks(64, alpha=0.01)


@pytest.mark.parametrize("shrink", [True, False])
@pytest.mark.parametrize("window", [(1, 0), (0, 2), (5, 2), (40, 40)])
@pytest.mark.parametrize("chunk_size", [3, 2048])
def test_windows_cross_chunks_and_stop_at_line_ends(window, shrink, chunk_size):
    Pair(zipf_lines(400, 150), window=window, shrink_windows=shrink, vector_size=8).check_in_chunks(
        chunk_size
    )


@pytest.mark.parametrize("reuse", [1, 3, 8, 1000])
@pytest.mark.parametrize("negative", [1, 5, 6, 7, 23])
def test_numbers_of_negatives_and_their_reuse(negative, reuse):
    Pair(zipf_lines(600, 20), negative=negative, negative_reuse=reuse, vector_size=8).check_in_chunks(400)


@pytest.mark.parametrize("reuse", [1, 8])
def test_negatives_follow_the_noise_distribution_also_for_rare_words(reuse):
    corpus = encode_temporarily(None, as_source(zipf_lines(60_000, 3000)), Reading())
    model, text = Start(Settings()).model(
        corpus, resolve({"min_count": 1, "vector_size": 8, "negative_reuse": reuse})
    )
    engine, counts = Engine(model.network, 1, len(corpus.tokens)), model.vocabulary.counts
    drawn = np.zeros(len(counts))
    for turn in range(1500):
        totals, chunk = Totals(), np.array([turn % (len(corpus.tokens) // engine.chunk_size)])
        engine.launch(engine.text(text), chunk, np.full(2, 1e-9), np.uint64(turn << 32), totals)
        negatives = engine.loss.decisions.rows[: 6 * totals.examples].reshape(-1, 6)[:, 1:]
        np.add.at(drawn, negatives, 1)
        assert not (negatives[1:] == negatives[:-1]).all(axis=1).any()
    expected = drawn.sum() * counts**0.75 / (counts**0.75).sum()
    assert drawn.min() > 0
    assert drawn[counts <= 2].sum() == pytest.approx(expected[counts <= 2].sum(), rel=0.03)
    # Each draw counts `reuse` times, which widens the spread by just that much.
    assert ((drawn - expected) ** 2 / expected).mean() == pytest.approx(reuse, rel=0.12)


def test_the_loss_on_held_out_text_draws_afresh():
    lines = zipf_lines(3000, 100)
    reused, fresh = (Pair(lines, negative_reuse=reuse, vector_size=8) for reuse in (8, 1))
    assert reused.engine.mean_loss(reused.text) == fresh.engine.mean_loss(fresh.text)


@pytest.mark.parametrize("position_weights", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_rates_by_frequency(loss, position_weights):
    pair = Pair(
        zipf_lines(400, 50), loss=loss, rare_boost=0.4, position_weights=position_weights, vector_size=8
    )
    pair.check_in_chunks(64, alpha=0.005)


@pytest.mark.parametrize("loss", LOSSES)
def test_huge_scores_stay_exact(loss):
    pair = Pair(zipf_lines(200, 70), spread=15, loss=loss, vector_size=8)
    pair.check_in_chunks(50, alpha=1e-4)


@pytest.mark.parametrize("threads", [2, 3])
def test_softmax_on_several_threads_is_still_plain_sgd(threads, monkeypatch):
    monkeypatch.setattr(losses, "_FLOATS_FOR_A_SHARD", 100)
    monkeypatch.setattr(losses, "usable_cores", lambda: 3)
    pair = Pair(zipf_lines(600, 150), threads, loss="softmax", vector_size=8)
    assert pair.engine.threads == threads
    pair.check_in_chunks(100)


@pytest.mark.parametrize(
    "kind", [{}, {"loss": "hierarchical"}, {"preset": "quality"}, {"architecture": "skipgram"}], ids=str
)
def test_private_rows_lose_no_update(kind, monkeypatch):
    monkeypatch.setattr(engine_module, "_CHUNKS_FOR_A_WORKER", 0.01)
    monkeypatch.setattr(engine_module, "_UPDATES_FOR_A_PRIVATE_ROW", 50)
    pair = Pair(zipf_lines(2500, 100), 2, vector_size=8, **kind)
    assert 16 < pair.engine.weights.private_rows < len(pair.model.vocabulary)
    pair.engine.threads = 1  # the first worker then takes its own queue, and the other's
    for first in range(0, 24, 2):
        pair.check([first, first + 1], 100, [0.05, 0.04, 0.03])

"""Each kernel beside the NumPy model, on the same examples."""

import numpy as np
import pytest

from fastcbow.corpus.encoded import as_source, encode_temporarily
from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.engine import Adjustments, Engine, sharing, tables
from fastcbow.engine import engine as engine_module
from fastcbow.engine import losses as losses_module
from fastcbow.engine.engine import Totals
from fastcbow.network.network import initial_position_weights
from fastcbow.options import Reading, Settings, resolve
from fastcbow.training.starting import Start
from tests import reference
from tests.samples import LOSSES, zipf_lines

KEY, BATCH = 12345, 2048


@pytest.fixture(autouse=True)
def batches_for_any_vocabulary(monkeypatch):
    monkeypatch.setattr(tables, "_MOST_COLLISIONS", 2)


class Pair:
    """An engine and the reference, from the same random weights."""

    def __init__(self, lines, threads=1, spread=1.0, is_long=True, **given):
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
        self.kept = list(reference.kept_words(ids, keep, KEY))
        self.group = 4 if options.loss != "softmax" and options.negative_reuse >= 4 else 1
        assert self.engine.trains_in_batches == (self.group > 1)
        self.is_long = is_long and self.group > 1
        self.engine.most_repeats = np.inf if is_long else 0.0
        self.shares_negatives = options.loss == "negative" and self.group > 1

    def examples(self, start=0, stop=10**9, seed=0):
        options = self.options
        shape = options.window, options.shrink_windows, seed, self.is_long
        return list(reference.examples(self.kept, range(start, stop), *shape))

    def plan(self, targets, seed):
        """Each slot's target and negatives. A target of None leaves it empty."""
        options = self.options
        if options.loss != "negative":
            return [(target, None) for target in targets]
        noise = self.engine.loss.negatives.noise
        drawn = reference.negatives(
            noise, seed, len(targets), options.negative, options.negative_reuse, self.group
        )
        return list(zip(targets, drawn, strict=True))

    def loss(self, target, negatives):
        if target is None:
            return lambda w_out, _: (0, np.zeros(w_out.shape[1]))
        if self.options.loss == "softmax":
            return reference.softmax(target)
        if self.options.loss == "hierarchical":
            return reference.hierarchical(target, self.model.network.tree)
        return reference.negative_sampling(target, negatives, self.options.score_offset)

    def learn(self, hidden, planned, alpha):
        cost, corrections = 0, []
        for first in range(0, len(hidden), 16):
            inputs, slots = hidden[first : first + 16], planned[first : first + 16]
            if self.shares_negatives:
                targets, negatives = zip(*slots, strict=True)
                costs, more = reference.learn_in_groups(
                    self.w_out, inputs, targets, negatives, alpha, self.rates[1], self.options.score_offset
                )
            else:
                losses = [self.loss(*slot) for slot in slots]
                costs, more = reference.learn(self.w_out, inputs, losses, alpha, self.rates[1])
            cost, corrections = cost + sum(costs), corrections + more
        return cost, corrections

    def context(self, before, after):
        """Its words, and a view of their rows of P."""
        left = self.options.window[0]
        weights = self.positions[left - len(before) : left + len(after)]
        return before + after, weights if self.options.position_weights else 1

    def cbow(self, examples, seed, alphas):
        options, total, count = self.options, 0, len(examples)
        batches = reference.cbow_batches(count, self.group, 12 if self.is_long else 1)
        targets = [examples[k][2] if k < count else None for batch in batches for k in batch.flat]
        losses, done = self.plan(targets, seed), 0
        for batch in batches:
            alpha = alphas[0] + (alphas[1] - alphas[0]) * done / count
            contexts = {k: self.context(*examples[min(k, count - 1)][:2]) for k in batch.flat}
            divisors = {k: max(len(words), options.min_divisor) for k, (words, _) in contexts.items()}
            hidden = [(p * self.w_in[words]).sum(axis=0) / divisors[k] for k, (words, p) in contexts.items()]
            cost, corrections = self.learn(hidden, losses[done : done + batch.size], alpha)
            total, done, corrections = (
                total + cost,
                done + batch.size,
                dict(zip(contexts, corrections, strict=True)),
            )
            for run in (run[run < count] for run in batch.T):
                for k in run:
                    words, weights = contexts[k]
                    step = corrections[k] / (divisors[k] if options.gradient == "exact" else 1)
                    np.add.at(self.w_in, words, self.rates[0][words, None] * weights * step)
                for k in run:
                    words, weights = contexts[k]
                    if options.position_weights and (int(k) - seed) % 8 == 0:
                        weights += 0.8 * self.w_in[words] * corrections[k] / divisors[k]
                for k in run:
                    self.w_in[examples[k][2]] *= 1 - alpha * options.weight_decay
        return total, count

    def skipgram(self, examples, seed, alphas):
        pairs = [
            (word, target, k) for k, (before, after, target) in enumerate(examples) for word in before + after
        ]
        total, together = 0, 16 if self.is_long else self.group
        for start in range(0, len(pairs), BATCH):
            words, targets, windows = zip(*pairs[start : start + BATCH], strict=True)
            alpha = alphas[0] + (alphas[1] - alphas[0]) * windows[0] / len(examples)
            losses = self.plan(
                [*targets, *[None] * (-len(words) % together)], reference.random_bits(seed + start)
            )
            for first in range(0, len(words), together):
                batch = list(words[first : first + together])
                cost, corrections = self.learn(self.w_in[batch], losses[first : first + len(batch)], alpha)
                total += cost
                for word, correction in zip(batch, corrections, strict=True):
                    self.w_in[word] += self.rates[0][word] * correction
                    self.w_in[word] *= 1 - alpha * self.options.weight_decay
        return total, len(pairs)

    def check(self, chunks, chunk_size, alphas):
        self.engine.chunk_size, totals, loss, count = chunk_size, Totals(), 0, 0
        self.engine.launch(self.text, np.array(chunks), np.array(alphas), np.uint64(KEY), totals)
        for number, chunk in enumerate(chunks):
            start = int(chunk) * chunk_size
            seed = reference.random_bits(reference.random_bits(KEY + start))
            examples = self.examples(start, start + chunk_size, seed)
            cost, trained = getattr(self, self.options.architecture)(examples, seed, alphas[number:])
            loss, count = loss + cost, count + trained
            if self.options.position_weights:
                norm = np.linalg.norm(initial_position_weights(self.options.window))
                self.positions *= norm / np.linalg.norm(self.positions, axis=0)
        assert totals.examples == count
        assert totals.loss == pytest.approx(loss, rel=1e-4, abs=1e-5)
        scale = max(1, np.abs(self.w_in).max())
        np.testing.assert_allclose(self.engine.w_in, self.w_in, atol=2e-5 * scale)
        np.testing.assert_allclose(self.engine.w_out.T, self.w_out, atol=2e-5 * scale)
        np.testing.assert_allclose(self.engine.matrices[2], self.positions, atol=1e-4)

    def check_in_chunks(self, chunk_size, alpha=0.05):
        chunks = np.random.default_rng(0).permutation(-(-self.text.length // chunk_size))
        self.check(chunks, chunk_size, np.linspace(alpha, alpha / 10, len(chunks) + 1))


@pytest.mark.parametrize("preset", ["classic", "quality"])
@pytest.mark.parametrize("gradient", ["exact", "word2vec"])
@pytest.mark.parametrize("loss", LOSSES)
def test_step_by_step(loss, gradient, preset):
    pair = Pair(zipf_lines(250, 40), loss=loss, gradient=gradient, preset=preset, vector_size=10)
    assert any(set(before) & set(after) for before, after, _ in pair.examples())
    for position in range(pair.text.length):
        pair.check([position], 1, [0.02, 0.02] if preset == "quality" else [0.1, 0.1])


@pytest.mark.parametrize("preset", ["classic", "quality"])
@pytest.mark.parametrize("loss", LOSSES)
def test_without_reuse_it_is_plain_sgd(loss, preset):
    """Beside the textbook's gradients, with no word of batches."""
    options = {"gradient": "exact", "position_weights": False, "rare_boost": 0, "weight_decay": 0}
    pair = Pair(zipf_lines(400, 50), loss=loss, preset=preset, negative_reuse=1, vector_size=10, **options)
    seed = reference.random_bits(reference.random_bits(KEY))
    examples = pair.examples(seed=seed)
    for (before, after, _), slot in zip(examples, pair.plan([e[2] for e in examples], seed), strict=True):
        _, d_in, d_out, _ = reference.gradients(pair.w_in, pair.w_out, before + after, pair.loss(*slot))
        pair.w_in -= 0.05 * d_in
        pair.w_out -= 0.05 * d_out
    pair.engine.launch(pair.text, np.zeros(1), np.full(2, 0.05), np.uint64(KEY), Totals())
    np.testing.assert_allclose(pair.engine.w_in, pair.w_in, atol=2e-5)
    np.testing.assert_allclose(pair.engine.w_out.T, pair.w_out, atol=2e-5)


@pytest.mark.parametrize("kind", [{}, {"preset": "quality"}, {"architecture": "skipgram"}], ids=str)
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_where_words_repeat_a_batch_is_one_group(loss, kind):
    pair = Pair(zipf_lines(500, 8), is_long=False, loss=loss, vector_size=10, **kind)
    del pair.engine.most_repeats
    pair.check([0, 1], 256, [0.02, 0.01, 0.005])


def test_where_words_do_not_repeat_batches_are_long():
    pair = Pair([[f"w{k}" for k in range(100)]] * 5, vector_size=10)
    del pair.engine.most_repeats
    pair.check([0, 1], 256, [0.02, 0.01, 0.005])


@pytest.mark.parametrize("size", [1, 16, 25, 33, 100, 300, 1024])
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
    pair = Pair(lines, architecture="skipgram", window=window, shrink_windows=False, vector_size=10)
    assert sum(len(before + after) for before, after, _ in pair.examples()) > BATCH
    pair.check_in_chunks(BATCH, alpha=0.002)


@pytest.mark.parametrize("line", [4, 50])
@pytest.mark.parametrize(
    ("size", "window"),
    [(100, (6, 6)), (100, (17, 12)), (10, (4, 4)), (10, (8, 8)), (10, (0, 3)), (10, (7, 1))],
)
def test_position_weights(size, window, line):
    words = [word for words in zipf_lines(900, 50) for word in words]
    lines = np.split(
        np.array(words), np.cumsum(np.random.default_rng(0).integers(1, 2 * line, 900 // line - 2))
    )
    options = {"vector_size": size, "window": window, "shrink_windows": window[0] != window[1]}
    Pair([part.tolist() for part in lines], preset="quality", **options).check_in_chunks(256, alpha=0.01)


@pytest.mark.parametrize("shrink", [True, False])
@pytest.mark.parametrize("window", [(1, 0), (0, 2), (5, 2), (40, 40)])
@pytest.mark.parametrize("chunk_size", [3, 2048])
def test_windows_cross_chunks_and_stop_at_line_ends(window, shrink, chunk_size):
    Pair(zipf_lines(400, 150), window=window, shrink_windows=shrink, vector_size=8).check_in_chunks(
        chunk_size
    )


@pytest.mark.parametrize("reuse", [1, 3, 8, 1000])
@pytest.mark.parametrize("negative", [1, 5, 6, 7, 23, 60])
def test_numbers_of_negatives_and_their_reuse(negative, reuse):
    Pair(zipf_lines(600, 20), negative=negative, negative_reuse=reuse, vector_size=8).check_in_chunks(400)


@pytest.mark.parametrize("reuse", [1, 8])
def test_negatives_follow_the_noise_distribution_also_for_rare_words(reuse):
    corpus = encode_temporarily(None, as_source(zipf_lines(60_000, 3000)), Reading())
    model, text = Start(Settings()).model(
        corpus, resolve({"min_count": 1, "vector_size": 8, "negative_reuse": reuse})
    )
    engine, counts = Engine(model.network, 1, len(corpus.tokens)), model.vocabulary.counts
    drawn, group = np.zeros(len(counts)), min(reuse, 4)
    for turn in range(1500):
        totals, chunk = Totals(), np.array([turn % (len(corpus.tokens) // engine.chunk_size)])
        engine.launch(engine.text(text), chunk, np.full(2, 1e-9), np.uint64(turn << 32), totals)
        loss = engine.loss
        if group > 1:
            places = loss.set_starts[: totals.examples // group * group : group, None] + np.arange(5)
            negatives = np.repeat(loss.negatives.rows[places][:, :, None], group, axis=2)
        else:
            negatives = loss.rows[: totals.examples * 6].reshape(-1, 6, 1)[:, 1:]
        np.add.at(drawn, negatives, 1)
        assert not (negatives[1:] == negatives[:-1]).all(axis=(1, 2)).any()
    expected = drawn.sum() * counts**0.75 / (counts**0.75).sum()
    assert drawn.min() > 0
    assert drawn[counts <= 2].sum() == pytest.approx(expected[counts <= 2].sum(), rel=0.03)
    # Each draw counts `reuse` times, which widens the spread by just that much.
    assert ((drawn - expected) ** 2 / expected).mean() == pytest.approx(reuse, rel=0.12)


def test_the_loss_on_held_out_text_draws_afresh():
    lines = zipf_lines(3000, 100)
    reused, fresh = (Pair(lines, negative_reuse=reuse, vector_size=8) for reuse in (4, 64))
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
    monkeypatch.setattr(losses_module, "_FLOATS_FOR_A_SHARD", 100)
    monkeypatch.setattr(engine_module, "usable_cores", lambda: 3)
    pair = Pair(zipf_lines(600, 150), threads, loss="softmax", vector_size=8)
    assert pair.engine.threads == threads
    pair.check_in_chunks(100)


@pytest.mark.parametrize(
    "kind", [{}, {"loss": "hierarchical"}, {"preset": "quality"}, {"architecture": "skipgram"}], ids=str
)
def test_private_rows_lose_no_update(kind, monkeypatch):
    monkeypatch.setattr(engine_module, "_CHUNKS_FOR_A_WORKER", 0.01)
    monkeypatch.setattr(sharing, "_UPDATES_FOR_A_PRIVATE_ROW", 50)
    pair = Pair(zipf_lines(2500, 100), 2, vector_size=8, **kind)
    assert 16 < pair.engine.input.private < len(pair.model.vocabulary)
    pair.engine.threads = 1  # the first worker then takes its own queue, and the other's
    for first in range(0, 24, 2):
        pair.check([first, first + 1], 100, [0.05, 0.04, 0.03])


def test_a_summed_context_gets_a_share_of_the_correction():
    """As with gensim's cbow_mean=0."""
    pair = Pair(zipf_lines(300, 50), negative_reuse=1, vector_size=10, spread=0.3)
    engine = Engine(
        pair.model.network, 1, pair.text.length, chunk=BATCH, adjustments=Adjustments(sums_context=True)
    )
    seed = reference.random_bits(reference.random_bits(KEY))
    examples = pair.examples(seed=seed)
    for (before, after, _), slot in zip(examples, pair.plan([e[2] for e in examples], seed), strict=True):
        words = before + after
        _, (correction,) = reference.learn(
            pair.w_out, [pair.w_in[words].sum(axis=0)], [pair.loss(*slot)], 0.02
        )
        np.add.at(pair.w_in, words, correction / len(words))
    engine.launch(pair.text, np.zeros(1), np.full(2, 0.02), np.uint64(KEY), Totals())
    np.testing.assert_allclose(engine.w_in, pair.w_in, atol=2e-5)
    np.testing.assert_allclose(engine.w_out.T, pair.w_out, atol=2e-5)

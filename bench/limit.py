"""The memory limit of negative sampling: a loop that only reads and writes the kernel's rows, in its order."""

import time

import numpy as np
from numba import njit
from numba import uint64 as u64

from fastcbow.engine import Engine
from fastcbow.engine.engine import Totals
from fastcbow.kernels.simd.rows import load, prefetch, scaled, store
from fastcbow.kernels.training.examples import LOOK_AHEAD, Examples, draw_examples
from fastcbow.kernels.training.logistic import draw_noise
from fastcbow.kernels.training.randomness import following
from fastcbow.options import Options, Settings
from fastcbow.training.starting import Start

KEY, NEGATIVES, CHUNKS = np.uint64(1), 5, 2400


@njit
def _record(text, examples, noise, starts, chunk_size):
    """For each example: its rows of W', the row of W to ask for early, the context's size and its rows."""
    trace, used = np.zeros((len(starts) * chunk_size, 18), np.uint32), 0
    for start in starts:
        count, filled, _ = draw_examples(
            text, examples, KEY, start, min(start + chunk_size, len(text.tokens))
        )
        for first, target, stop in examples.windows[:count]:
            trace[used, 0], bits = examples.words[target], examples.bits[target]
            for k in range(NEGATIVES):
                bits = following(bits)
                trace[used, 1 + k] = draw_noise(noise, bits)
            trace[used, 6], trace[used, 7] = (
                examples.words[min(target + text.right, filled - 1)],
                stop - first - 1,
            )
            for k in range(stop - first - 1):
                trace[used, 8 + k] = examples.words[first + k + (first + k >= target)]
            used += 1
    return trace[:used]


@njit
def _replay(w_in, w_out, trace, one):
    for example in range(len(trace) - LOOK_AHEAD):
        now, ahead = u64(example), u64(example + LOOK_AHEAD)
        for k in range(NEGATIVES + 1):
            prefetch(w_out, trace[ahead, k])
        prefetch(w_in, trace[ahead, 6])
        for k in range(NEGATIVES + 1):
            store(w_out, trace[now, k], scaled(load(w_out, trace[now, k]), one))
        for k in range(8, 8 + trace[now, 7]):
            store(w_in, trace[now, k], scaled(load(w_in, trace[now, k]), one))


def nanoseconds(corpus, rounds=7):
    """For each example on one thread, round by round: the kernel, and the bare loop."""
    model, indexed = Start(Settings()).model(corpus, Options())
    engine = Engine(model.network, 1, len(corpus.tokens))
    text, weights = engine.text(indexed), engine.weights
    examples = Examples(*(buffer[0] for buffer in engine.space[:4]))
    engine.compile(text)
    random, kernel, bare = np.random.default_rng(0), [], []
    for _ in range(rounds + 1):
        chunks, totals = random.permutation(len(text.tokens) // engine.chunk_size)[:CHUNKS], Totals()
        trace = _record(text, examples, engine.loss.noise, chunks * engine.chunk_size, engine.chunk_size)
        started = time.perf_counter()
        engine.launch(text, chunks, np.full(len(chunks) + 1, 0.025), KEY, totals)
        between = time.perf_counter()
        _replay(weights.w_in, weights.w_out, trace, 1.0)
        bare.append((time.perf_counter() - between) / len(trace) * 1e9)
        kernel.append((between - started) / totals.examples * 1e9)
    return kernel[1:], bare[1:]

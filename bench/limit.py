"""The two limits of negative sampling: moving the kernel's rows with no arithmetic, and its arithmetic in cache."""

import time

import numpy as np
from numba import njit
from numba import uint64 as u64

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals
from fastcbow.kernels.simd.rows import multiply, prefetch, row
from fastcbow.kernels.training.decisions import AHEAD, GROUP
from fastcbow.network import Network
from fastcbow.options import Options, Settings
from fastcbow.training.starting import Start

KEY, CHUNKS, FEW_WORDS = np.uint64(1), 1200, 24


def _launch(engine, text, chunks):
    totals, started = Totals(), time.perf_counter()
    engine.launch(text, chunks, np.full(len(chunks) + 1, 0.025), KEY, totals)
    return totals.examples, (time.perf_counter() - started) / totals.examples * 1e9


def _record(engine, text, chunks):
    """For each example: its rows of W', the size of its context, and that context's rows, the rightmost first."""
    traces = []
    for chunk in chunks:
        count, _ = _launch(engine, text, chunk[None])
        start, target, stop = engine.space.windows[0, :count].T
        places = stop[:, None] - 1 - np.arange(text.left + text.right)
        context = engine.space.rows[0][np.maximum(places - (places <= target[:, None]), 0)]
        decided = engine.loss.decisions.rows[: GROUP * count].reshape(-1, GROUP)
        traces.append(np.column_stack([decided, stop - start - 1, context]).astype(np.uint32))
    return np.concatenate(traces)


@njit
def _replay(w_in, w_out, trace, one):
    for example in range(len(trace) - 4 * AHEAD):
        now = u64(example)
        prefetch(w_in, trace[u64(example + 4 * AHEAD), GROUP + 1])
        for k in range(GROUP):
            prefetch(w_out, trace[u64(example + AHEAD), k])
        for k in range(GROUP):
            multiply(row(w_out, trace[now, k]), row(w_out, trace[now, k]), one)
        for k in range(GROUP + 1, GROUP + 1 + trace[now, GROUP]):
            multiply(row(w_in, trace[now, k]), row(w_in, trace[now, k]), one)


def nanoseconds(corpus, rounds=7):
    """For each example on one thread, round by round: the kernel, the bare loop, and the kernel on a few rows."""
    model, indexed = Start(Settings()).model(corpus, Options())
    engine = Engine(model.network, 1, len(corpus.tokens))
    small = Engine(Network.untrained(Options(sample=0), np.ones(FEW_WORDS, np.int64)), 1, len(corpus.tokens))
    text, folded = engine.text(indexed), small.text(Indexed(corpus.tokens, indexed.word_of % FEW_WORDS))
    random, results = np.random.default_rng(0), []
    for _ in range(rounds + 1):
        traced, timed = (random.permutation(len(text.tokens) // engine.chunk_size)[:CHUNKS] for _ in range(2))
        trace = _record(engine, text, traced)
        _, kernel = _launch(engine, text, timed)
        started = time.perf_counter()
        _replay(engine.weights.w_in, engine.weights.w_out, trace, 1.0)
        bare = (time.perf_counter() - started) / len(trace) * 1e9
        results.append((kernel, bare, _launch(small, folded, timed)[1]))
    return list(zip(*results[1:], strict=True))

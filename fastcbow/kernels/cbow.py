"""The example loop that all losses share, and the workers that run it side by side, Hogwild-style."""

from typing import Any, NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from .compiling import Kernel, inline
from .examples import LOOK_AHEAD, Examples, Text, draw_examples
from .matrix import Matrix
from .memory import COUNTER_SPACING, fetch_and_add
from .methods import assist, exchange, finish, gather, learn, plan, scatter, settle
from .private_rows import CHUNKS_IN_A_TURN, PrivateRows, merge, own_row, rows_due
from .rows import load, prefetch, scaled, store

LOSS, EXAMPLES, WORDS, CHUNKS = range(4)  # the columns of `totals`


class Weights(NamedTuple):
    w_in: Matrix  # W
    w_out: Matrix  # W', a row for each of its columns
    rates: np.ndarray  # float32, V: 1 for a row of W that learns, 0 for a frozen one
    decay: float
    private_rows: int


class Launch(NamedTuple):
    """Chunks to train on, in order. Worker w starts with numbers w, w + workers, and so on."""

    starts: np.ndarray  # int64: each chunk's first position
    chunk_size: int
    alphas: np.ndarray  # float64: the learning rate at the start of each chunk, and after the last
    key: np.uint64
    taken: np.ndarray  # int64: how many chunks have left each worker's queue, then the threads arrived
    limit: int  # the most chunks that a worker takes before it returns, its rows unmerged


class Workspace(NamedTuple):
    """A row of each array for each worker. The first four make up its `Examples`."""

    words: np.ndarray
    bits: np.ndarray
    line_stops: np.ndarray
    windows: np.ndarray
    rows: np.ndarray  # uint32: where in W each of `words` is, for this worker
    rates: np.ndarray  # float32: each one's entry of `Weights.rates`
    totals: np.ndarray  # float64


@inline
def _next_chunk(launch: Launch, worker: int, workers: int, emptied: int) -> tuple[int, int]:
    """Take from the worker's own queue, then from the others': a slow core holds nobody up."""
    while emptied < workers:
        queue = (worker + emptied) % workers
        number = queue + workers * fetch_and_add(launch.taken, queue * COUNTER_SPACING, 1)
        if number < len(launch.starts):
            return number, emptied
        emptied += 1
    return -1, emptied


def _work(weights: Weights, combiner: Any, loss: Any, text: Text, launch: Launch, space: Workspace) -> None:
    """One thread's part of a launch."""
    w_in, w_out, workers = weights.w_in, weights.w_out, len(space.totals)
    # Numbers go by arrival, so a thread that assists knows that worker 0 is already running.
    worker = fetch_and_add(launch.taken, workers * COUNTER_SPACING, 1)
    if worker >= workers:
        assist(loss, w_out, worker)
        return
    examples = Examples(
        space.words[worker], space.bits[worker], space.line_stops[worker], space.windows[worker]
    )
    rows, rates, totals = space.rows[worker], space.rates[worker], space.totals[worker]
    private = PrivateRows(len(weights.rates) + 2 * weights.private_rows * worker, weights.private_rows)

    emptied = 0
    for _ in range(launch.limit):
        number, emptied = _next_chunk(launch, worker, workers, emptied)
        due = rows_due(private, i64(totals[CHUNKS]) if number >= 0 else 0)
        for matrix in (w_in, w_out):
            merge(matrix, private, due)
        if number < 0 or i64(totals[CHUNKS]) % CHUNKS_IN_A_TURN == 0:
            exchange(combiner, worker)
        if number < 0:
            break
        start = launch.starts[number]
        stop = min(start + launch.chunk_size, len(text.tokens))
        count, filled, known = draw_examples(text, examples, launch.key, start, stop)
        for place in range(filled):
            word = min(examples.words[u64(place)], len(weights.rates) - 1)
            rows[u64(place)], rates[u64(place)] = own_row(private, word), weights.rates[u64(word)]
        for place in range(min(filled, text.left + text.right + 1)):  # the loop below asks for the others
            prefetch(w_in, rows[u64(place)])

        first_alpha, total = launch.alphas[number], 0.0
        slope = (launch.alphas[number + 1] - first_alpha) / count
        for example in range(-LOOK_AHEAD, count):
            ahead = example + LOOK_AHEAD
            if ahead < count:
                place = examples.windows[u64(ahead), 1]
                plan(
                    loss, w_out, private, worker, ahead, examples.words[u64(place)], examples.bits[u64(place)]
                )
                prefetch(w_in, rows[u64(min(place + text.right, filled - 1))])
            if example < 0:
                continue
            window = examples.windows[u64(example)]
            context, target = (rows, window[0], window[2], window[1]), u64(window[1])
            alpha = first_alpha + slope * example
            share = np.float32(1) / np.float32(window[2] - window[0] - 1)

            hidden = gather(combiner, w_in, worker, context, share)
            correction, cost = learn(loss, w_out, worker, example, hidden, alpha)
            scatter(combiner, w_in, worker, context, share, rates, correction, examples.bits[target])
            if weights.decay > 0 and rates[target] != 0:
                store(w_in, rows[target], scaled(load(w_in, rows[target]), 1 - alpha * weights.decay))
            total += cost

        if first_alpha > 0:
            settle(combiner, worker)
        totals[LOSS] += total
        totals[EXAMPLES] += count
        totals[WORDS] += known
        totals[CHUNKS] += 1
    finish(loss, w_out, worker)


work = Kernel(_work)

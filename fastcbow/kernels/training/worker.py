"""The loop of a worker: it takes chunks, hands them to the architecture, and merges its private rows.

Workers run side by side, Hogwild-style.
"""

from typing import Any

from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.memory import COUNTER_SPACING, fetch_and_add
from fastcbow.kernels.simd.rows import prefetch

from .examples import LOOK_AHEAD, Examples, Text, draw_examples, entry
from .methods import assist, exchange, finish, settle, train_on
from .private_rows import CHUNKS_IN_A_TURN, PrivateRows, merge, own_row, rows_due
from .state import CHUNKS, EXAMPLES, LOSS, WORDS, Chunk, Launch, Weights, Workspace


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


def _work(
    weights: Weights, architecture: Any, loss: Any, text: Text, launch: Launch, space: Workspace
) -> None:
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
    private = PrivateRows(text.words + 2 * weights.private_rows * worker, weights.private_rows)

    emptied = 0
    for _ in range(launch.limit):
        number, emptied = _next_chunk(launch, worker, workers, emptied)
        due = rows_due(private, i64(totals[CHUNKS]) if number >= 0 else 0)
        for matrix in (w_in, w_out):
            merge(matrix, private, due)
        if number < 0 or i64(totals[CHUNKS]) % CHUNKS_IN_A_TURN == 0:
            exchange(architecture.combiner, worker)
        if number < 0:
            break
        start = launch.starts[number]
        stop = min(start + launch.chunk_size, len(text.tokens))
        count, filled, known = draw_examples(text, examples, launch.key, start, stop)
        for place in range(filled):
            word = min(examples.words[u64(place)], text.words - 1)
            rows[u64(place)], rates[u64(place)] = own_row(private, word), entry(weights.rates, word)
        # The architecture asks for the later rows.
        for place in range(min(filled, text.left + text.right + LOOK_AHEAD + 1)):
            prefetch(w_in, rows[u64(place)])

        alpha = launch.alphas[number]
        slope = (launch.alphas[number + 1] - alpha) / count
        chunk = Chunk(worker, private, examples, count, launch.reuse, rows, rates, filled - 1, alpha, slope)
        cost, trained = train_on(architecture, weights, loss, chunk, text.right)
        if alpha > 0:
            settle(architecture.combiner, worker)
        totals[LOSS] += cost
        totals[EXAMPLES] += trained
        totals[WORDS] += known
        totals[CHUNKS] += 1
    finish(loss, w_out, worker)


work = Kernel(_work)

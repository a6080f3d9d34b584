"""The loop of a worker: it takes chunks, hands them to the architecture, and merges its private rows.

Workers run side by side, Hogwild-style.
"""

from typing import Any

from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.randomness import random_bits
from fastcbow.kernels.simd.rows import row
from fastcbow.kernels.simd.scalars import COUNTER_SPACING, fetch_and_add, own_buffers, smaller

from .examples import ExampleSource, draw_reach, entry, form_windows, repeat_rate, subsample
from .interface import (
    BATCH_ROWS,
    CHUNKS,
    EXAMPLES,
    LONGEST_RUN,
    LOSS,
    WORDS,
    Chunk,
    Launch,
    Weights,
    Workspace,
    assist,
    finish,
    merge_positions,
    train_chunk,
)
from .private_rows import MERGE_INTERVAL, PrivateRows, merge, own_row, rows_due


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
    weights: Weights, architecture: Any, loss: Any, text: ExampleSource, launch: Launch, space: Workspace
) -> None:
    """One thread's part of a launch."""
    w_in, w_out, workers = weights.w_in, weights.w_out, len(space.totals)
    # Numbers go by arrival, so a thread that assists knows that worker 0 is already running.
    worker = fetch_and_add(launch.taken, workers * COUNTER_SPACING, 1)
    if worker >= workers:
        assist(loss, w_out, worker)
        return
    examples, totals = own_buffers(space.examples, worker), space.totals[worker]
    corrections = row(space.vectors, worker * BATCH_ROWS)
    private = PrivateRows(text.words + 2 * weights.private_rows * worker, weights.private_rows)

    emptied = i64(0)
    for _ in range(launch.limit):
        number, emptied = _next_chunk(launch, worker, workers, emptied)
        tokens_done = i64(totals[CHUNKS]) * launch.chunk_size if number >= 0 else 0
        due = rows_due(private, tokens_done)
        for matrix in (w_in, w_out):
            merge(matrix, private, due, 1.0)
        if tokens_done % MERGE_INTERVAL == 0:
            merge_positions(architecture.combiner, worker)
        if number < 0:
            break
        start = launch.starts[number]
        stop = smaller(start + launch.chunk_size, len(text.tokens))
        begin, last, end, lines, known = subsample(text, examples, launch.key, start, stop)
        for place in range(begin, end):
            word = examples.words[place]
            examples.rows[place], examples.rates[place] = own_row(private, word), entry(weights.rates, word)
        # A batch's examples miss each other's updates, which overshoots where they share many words.
        long_runs = len(space.streams) > 1 and repeat_rate(examples.words, begin, end) < launch.most_repeats
        run, seed = LONGEST_RUN if long_runs else 1, random_bits(random_bits(launch.key + u64(start)))
        count = form_windows(text, examples, begin, last, lines, seed, long_runs)
        left, right = draw_reach(text, seed) if long_runs else (text.left, text.right)
        left, right = smaller(left, end - begin), smaller(right, end - begin)

        alpha = launch.alphas[number]
        slope, hidden = (launch.alphas[number + 1] - alpha) / count, row(corrections, 4)
        chunk = Chunk(
            seed, worker, private, examples, count, left, right, launch.reuse, alpha, slope, space.streams, run, hidden,
            corrections,
        )  # fmt: skip
        cost, trained = train_chunk(architecture, weights, loss, chunk)
        totals[LOSS] += cost
        totals[EXAMPLES] += trained
        totals[WORDS] += known
        totals[CHUNKS] += 1
    finish(loss, w_out, worker)


work = Kernel(_work)

"""The loop of a worker: it takes chunks, hands them to the architecture, and merges its private rows.

Workers run side by side without locks (Hogwild).
"""

from typing import Any

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel
from fastcbow.kernels.randomness import random_bits
from fastcbow.kernels.simd.scalars import COUNTER_SPACING, fetch_and_add, smaller
from fastcbow.kernels.structs import Struct

from .chunk import LONGEST_RUN, Chunk, Examples
from .private_rows import ALL_ROWS, ALWAYS_MERGED, PrivateRows
from .subsampling import ExampleSource
from .windows import draw_radius, form_windows, repeat_rate
from .word_table import WordTable

LOSS, EXAMPLES, WORDS, CHUNKS = range(4)  # the entries of a worker's `totals`
_NO_CHUNK = -1


class Worker(Struct):
    """What one thread trains with."""

    architecture: Any  # a Cbow or a SkipGram
    examples: Examples
    input_rows: PrivateRows  # of W
    output_rows: PrivateRows  # of W'
    input_rates: WordTable  # float32: how fast each row of W learns, or 0 if it is frozen
    totals: np.ndarray  # float64 (4,)

    def train(self, launch: "Launch", number: int) -> None:
        """Train on the launch's chunk of this number, and add to `totals`."""
        text = launch.text
        examples = self.examples
        start = launch.starts[number]
        kept = text.subsample(examples, launch.key, start, smaller(start + launch.chunk_size, text.length))
        for place in range(kept.begin, kept.end):
            examples.rows[place] = self.input_rows.row_of(examples.words[place])
            examples.rates[place] = self.input_rates.of(examples.words[place])

        # A batch's examples miss each other's updates, which overshoots where they share many words.
        has_long_runs = (
            launch.streams > 1 and repeat_rate(examples.words, kept.begin, kept.end) < launch.most_repeats
        )
        seed = random_bits(random_bits(launch.key + u64(start)))
        radius = draw_radius(text, seed) if has_long_runs else 0
        count = form_windows(text, examples, kept, seed, radius)
        reach = smaller(radius, kept.end - kept.begin) if has_long_runs else kept.end - kept.begin
        chunk = Chunk(
            seed=seed,
            examples=count,
            left=smaller(reach, text.left),
            right=smaller(reach, text.right),
            streams=launch.streams,
            run=LONGEST_RUN if has_long_runs else 1,
            reuse=launch.reuse,
            first_alpha=launch.alphas[number],
            alpha_step=(launch.alphas[number + 1] - launch.alphas[number]) / count,
        )

        loss, trained = self.architecture.train(chunk)
        self.totals[LOSS] += loss
        self.totals[EXAMPLES] += trained
        self.totals[WORDS] += kept.known
        self.totals[CHUNKS] += 1

    def merge(self, intervals: int) -> None:
        """Merge the private rows that are due after so many intervals, or all of them for 0.

        Twice as many are due every second interval, four times as many every fourth, and so on. Words'
        frequencies fall as 1 / rank, so all rows see about as many updates between their merges.
        """
        due = ALWAYS_MERGED * (intervals & -intervals) if intervals else ALL_ROWS
        self.input_rows.merge(due)
        self.output_rows.merge(due)
        self.architecture.merge()


class Launch(Struct):
    """Chunks to train on, in order. Worker w has the queue of the numbers w, w + worker_count, and so on."""

    workers: list[Worker]
    worker_count: int
    text: ExampleSource
    chunk_count: int
    starts: np.ndarray  # int64 (chunk_count,): each chunk's first position
    chunk_size: int
    alphas: np.ndarray  # float64 (chunk_count + 1,): at the start of each chunk, and after the last
    key: np.uint64
    streams: int
    reuse: int  # how many examples a drawn negative serves
    most_repeats: float  # the `repeat_rate` of a chunk from which on its runs are single examples
    merge_interval: int  # in chunks
    taken: (
        np.ndarray
    )  # int64 counters: the chunks that have left each queue, and then the threads that arrived
    limit: int  # the most chunks that a worker takes before it returns, its rows unmerged

    def next_chunk(self, worker: int) -> int:
        """Take a chunk from the worker's own queue, or else from another's, so that a slow core holds nobody up."""
        for turn in range(self.worker_count):
            queue = (worker + turn) % self.worker_count
            number = queue + self.worker_count * fetch_and_add(self.taken, queue * COUNTER_SPACING, 1)
            if number < self.chunk_count:
                return number
        return _NO_CHUNK


def _work(launch: Launch) -> None:
    """Do one thread's part of a launch."""
    # Numbers go by arrival, so a thread that assists knows that worker 0 is already running.
    thread = fetch_and_add(launch.taken, launch.worker_count * COUNTER_SPACING, 1)
    if thread >= launch.worker_count:
        launch.workers[0].architecture.loss.assist(thread)
        return
    worker = launch.workers[thread]
    for _ in range(launch.limit):
        number = launch.next_chunk(thread)
        done = 0 if number == _NO_CHUNK else i64(worker.totals[CHUNKS])
        if done % launch.merge_interval == 0:
            worker.merge(done // launch.merge_interval)
        if number == _NO_CHUNK:
            break
        worker.train(launch, number)
    worker.architecture.loss.finish()


work = Kernel(_work, vectorize=False)

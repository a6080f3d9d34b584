"""A model's weights in the kernels' layout, with everything that a launch needs."""

import dataclasses
import time
from collections.abc import Iterator

import numpy as np

from fastcbow.corpus.vocabulary import Indexed, keep_probabilities
from fastcbow.kernels.randomness import stream_key
from fastcbow.kernels.simd.matrix import aligned_zeros
from fastcbow.kernels.simd.scalars import COUNTER_SPACING
from fastcbow.kernels.training.chunk import GROUP
from fastcbow.kernels.training.softmax import Softmax
from fastcbow.kernels.training.subsampling import ExampleSource
from fastcbow.kernels.training.word_table import word_table
from fastcbow.kernels.training.worker import CHUNKS, Launch, Worker, work
from fastcbow.network import Network
from fastcbow.system.machine import usable_cores

from .adjustments import NO_ADJUSTMENTS, Adjustments
from .architectures import Inputs, new_architecture
from .buffers import buffer, new_examples, new_slots
from .layout import SharedMatrix
from .losses import Outputs, new_losses
from .sharing import TOKENS_BETWEEN_MERGES, private_rows
from .sizes import chunk_size
from .tables import INPUT_SHARE, trains_in_batches, word_rates
from .threads import run_on_threads

SLICE_SECONDS = 0.2  # Python sees Ctrl-C only between launches
_CHUNKS_FOR_A_WORKER = 64
_TOKENS_FOR_NUMBAS_POOL = (
    200_000_000  # over all epochs; a shorter run would notice the time to compile its driver
)


@dataclasses.dataclass
class Totals:
    """Sums over the chunks that have been trained."""

    loss: float = 0.0
    examples: int = 0
    words: int = 0

    @property
    def mean_loss(self) -> float:
        return self.loss / self.examples if self.examples else 0.0


class Engine:
    """Trains a copy of a network's weights, which it shows as `w_in`, `w_out` and `matrices`.

    threads: the most threads to use.
    tokens: the length of the corpus, which decides how many threads can be of use.
    frozen: the ids of the words whose rows of W must not move.
    chunk: the tokens in a chunk, if not the usual number.
    shares_input_with: an engine for the same words and corpus, whose W this one trains in place of a copy.
    """

    most_repeats = 0.025  # language stays below it, and walks on a sparse graph are above

    def __init__(
        self,
        network: Network,
        threads: int,
        tokens: int,
        frozen: np.ndarray | None = None,
        chunk: int | None = None,
        adjustments: Adjustments = NO_ADJUSTMENTS,
        shares_input_with: "Engine | None" = None,
    ) -> None:
        adjustments.check(len(network.counts))
        self._options = network.options
        self._is_long_run = tokens * self._options.epochs >= _TOKENS_FOR_NUMBAS_POOL
        self.chunk_size = chunk or chunk_size(network)
        self.trains_in_batches = trains_in_batches(network)
        keep = keep_probabilities(network.counts, self._options.sample)
        if adjustments.keep_chances is not None:
            keep = np.minimum(adjustments.keep_chances, 1)
        self._keep = word_table(np.round(keep * 2**31).astype(np.uint32))

        workers = max(1, min(threads, tokens // self.chunk_size // _CHUNKS_FOR_A_WORKER))
        if self._options.loss == "softmax":
            workers = 1
        private = private_rows(network, keep, tokens, workers)
        self.input: SharedMatrix = (
            shares_input_with.input if shares_input_with else SharedMatrix(network.w_in, workers, private)
        )
        self._output = SharedMatrix(network.w_out, workers, private)
        self._positions = SharedMatrix(network.w_positions, workers, len(network.w_positions) * (workers > 1))
        self.w_in = self.input.values
        self.w_out = self._output.values
        self.matrices = [self.w_in, self.w_out, self._positions.values]

        self.workers = self._new_workers(network, workers, threads, frozen, adjustments)
        self.loss = self.workers[0].architecture.loss
        self.threads = workers
        if isinstance(self.loss, Softmax):
            # Threads meet after every example, so one without a core would stall the rest.
            self.threads = min(self.loss.shards, usable_cores())
        self._taken = aligned_zeros(((workers + 1) * COUNTER_SPACING,), np.int64)
        self._chunks_in_a_slice = workers

    def _new_workers(
        self, network: Network, count: int, threads: int, frozen: np.ndarray | None, adjustments: Adjustments
    ) -> list[Worker]:
        rates = word_rates(network, INPUT_SHARE)
        if adjustments.input_rates is not None:
            rates *= adjustments.input_rates
        if frozen is not None:
            rates[frozen] = 0
        input_rates = word_table(rates)
        inputs = Inputs(
            options=self._options,
            w_in=self.input,
            positions=self._positions,
            chunk_size=self.chunk_size,
            sums_context=adjustments.sums_context,
        )
        examples = [new_examples(self.chunk_size, self._options.window) for _ in range(count)]
        outputs = [
            Outputs(
                w_out=self._output.rows_of(worker),
                slots=new_slots(self.chunk_size, self._options.vector_size),
                w_in=self.input.matrix,
            )
            for worker in range(count)
        ]
        losses = new_losses(network, adjustments, outputs, threads)
        return [
            Worker(
                architecture=new_architecture(inputs, worker, examples[worker], losses[worker]),
                examples=examples[worker],
                input_rows=self.input.rows_of(worker),
                output_rows=outputs[worker].w_out,
                input_rates=input_rates,
                totals=buffer(CHUNKS + 1, np.float64),
            )
            for worker in range(count)
        ]

    def text(self, text: Indexed) -> ExampleSource:
        """Check a corpus's words, and return it as `launch` takes it."""
        if text.word_of.max() > len(self.w_in):
            raise ValueError("a token's word is outside the model's vocabulary")
        return ExampleSource(
            tokens=text.tokens,
            length=len(text.tokens),
            word_of=text.word_of,
            words=len(self.w_in),
            keep=self._keep,
            left=self._options.window[0],
            right=self._options.window[1],
            shrinks_windows=bool(self._options.shrink_windows),
            min_divisor=self._options.min_divisor,
        )

    def compile(self, text: ExampleSource) -> None:
        """Make or load the machine code, so that the first launch takes no longer than the others."""
        self._run(self._new_launch(text, np.zeros(0), np.zeros(1), np.uint64(0)), Totals())

    def launch(
        self, text: ExampleSource, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64, totals: Totals
    ) -> None:
        """Train on these chunks, with the rate going from one of `alphas` to the next, and add to `totals`."""
        self._run(self._new_launch(text, chunks, alphas, key), totals)

    def _new_launch(
        self, text: ExampleSource, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64
    ) -> Launch:
        starts = chunks.astype(np.int64) * self.chunk_size
        if len(alphas) != len(starts) + 1 or (starts < 0).any() or (starts >= text.length).any():
            raise ValueError("a chunk is outside the corpus")
        return Launch(
            workers=self.workers,
            worker_count=len(self.workers),
            text=text,
            chunk_count=len(starts),
            starts=starts,
            chunk_size=self.chunk_size,
            alphas=np.ascontiguousarray(alphas, np.float64),
            key=np.uint64(key),
            streams=GROUP if self.trains_in_batches else 1,
            reuse=self._options.negative_reuse if alphas.any() else 1,  # a loss alone needs fresh negatives
            most_repeats=float(self.most_repeats),
            merge_interval=max(1, TOKENS_BETWEEN_MERGES // self.chunk_size),
            taken=self._taken,
            limit=len(starts) + 1,
        )

    def _run(self, launch: Launch, totals: Totals) -> None:
        self._reset_counters(totals)
        run_on_threads(work, launch, self.threads, may_use_pool=self._is_long_run)
        loss, examples, words = np.sum([worker.totals[:CHUNKS] for worker in self.workers], axis=0).tolist()
        totals.loss = loss
        totals.examples = int(examples)
        totals.words = int(words)

    def _reset_counters(self, totals: Totals) -> None:
        self._taken[:] = 0
        for worker in self.workers:
            worker.totals[:] = 0
        # Adding on to the old sum keeps its bits the same wherever an epoch is cut into launches.
        self.workers[0].totals[:CHUNKS] = dataclasses.astuple(totals)
        if isinstance(self.loss, Softmax):
            self.loss.counters[:] = 0

    def slices(self, chunks: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the chunks in portions that the caller takes about SLICE_SECONDS to launch."""
        while len(chunks):
            portion = chunks[: self._chunks_in_a_slice]
            chunks = chunks[len(portion) :]
            started = time.perf_counter()
            yield portion
            fitting = len(portion) * SLICE_SECONDS / max(time.perf_counter() - started, 1e-6)
            self._chunks_in_a_slice = max(len(self.workers), int(min(fitting, 8 * self._chunks_in_a_slice)))

    def mean_loss(self, text: ExampleSource) -> float:
        """Return the loss of training at the rate 0. Every call draws the same examples."""
        totals = Totals()
        key = stream_key(self._options.seed)
        for chunks in self.slices(np.arange(-(-text.length // self.chunk_size))):
            self.launch(text, chunks, np.zeros(len(chunks) + 1), key, totals)
        if not totals.examples:
            raise ValueError("subsampling leaves no examples of the held-out text; use a longer one")
        return totals.mean_loss


def mean_loss(network: Network, text: Indexed, threads: int) -> float:
    """Return a network's loss of training on a text."""
    engine = Engine(network, threads, len(text.tokens))
    return engine.mean_loss(engine.text(text))

"""A model's weights in the kernels' layout, with everything that a launch needs."""

import dataclasses
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastcbow.corpus.vocabulary import Indexed, keep_probabilities
from fastcbow.kernels.randomness import stream_key
from fastcbow.kernels.simd.matrix import Matrix, aligned_zeros
from fastcbow.kernels.simd.scalars import COUNTER_SPACING
from fastcbow.kernels.training.cbow import Cbow
from fastcbow.kernels.training.contexts import Average, WeightedByPosition
from fastcbow.kernels.training.examples import Examples, ExampleSource
from fastcbow.kernels.training.interface import BATCH_ROWS, CHUNKS, Launch, Weights, Workspace
from fastcbow.kernels.training.skipgram import SkipGram
from fastcbow.kernels.training.softmax import Softmax
from fastcbow.kernels.training.windows import AHEAD, BLANKS
from fastcbow.kernels.training.worker import work
from fastcbow.network.network import Network, initial_position_weights

from .adjustments import NO_ADJUSTMENTS, Adjustments
from .sizes import chunk_size
from .tables import (
    INPUT_SHARE,
    for_each_worker,
    new_loss,
    shortened,
    streams_for,
    trains_in_batches,
    word_rates,
)
from .threads import run_on_threads

SLICE_SECONDS = 0.2  # Python sees Ctrl-C only between launches
_MOST_PRIVATE_FLOATS = 1 << 19
_CHUNKS_FOR_A_WORKER = 64
_UPDATES_FOR_A_PRIVATE_ROW = 2000  # for each other worker; a rarer row would learn too late what they know
_OTHER_THAN_INT32: dict[str, Any] = {
    "words": np.uint32,
    "rows": np.uint32,
    "rates": np.float32,
    "shares": np.float32,
}


@dataclasses.dataclass
class Totals:
    loss: float = 0.0
    examples: int = 0
    words: int = 0

    @property
    def mean_loss(self) -> float:
        return self.loss / self.examples if self.examples else 0.0


class Engine:
    """`tokens` is the length of the corpus, which decides how many threads can be of use."""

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
        self._adjustments = adjustments
        options, counts = network.options, network.counts
        words, size = len(counts), options.vector_size
        self._options, self.chunk_size = options, chunk or chunk_size(network)
        keep = keep_probabilities(counts, options.sample)
        if adjustments.keep_chances is not None:
            keep = np.minimum(adjustments.keep_chances, 1)
        self._keep = shortened(np.round(keep * 2**31).astype(np.uint32))

        useful = max(1, min(threads, tokens // self.chunk_size // _CHUNKS_FOR_A_WORKER))
        streams = streams_for(network)
        self.trains_in_batches = trains_in_batches(network)
        self.loss, self.workers, self.threads = new_loss(
            network, streams, self.chunk_size, useful, threads, adjustments
        )

        updates = counts * keep * (options.epochs * tokens / counts.sum())
        most = _MOST_PRIVATE_FLOATS // max(128, size)
        hot = np.count_nonzero(updates[:most] >= _UPDATES_FOR_A_PRIVATE_ROW * (self.workers - 1))
        private = int(hot) if self.workers > 1 else 0
        rates = word_rates(network, INPUT_SHARE)
        if adjustments.input_rates is not None:
            rates *= adjustments.input_rates
        if frozen is not None:
            rates[frozen] = 0
        w_in, w_out = (Matrix(words + 2 * private * self.workers, size) for _ in range(2))
        if shares_input_with is not None:
            w_in = shares_input_with.weights.w_in
        self.w_in, self.w_out = w_in.values[:words], w_out.values[: len(network.w_out)]
        if shares_input_with is None:
            self.w_in[:] = network.w_in
        self.w_out[:] = network.w_out
        positions = Matrix(len(network.w_positions) * (1 + 2 * self.workers), size)
        self.matrices = [self.w_in, self.w_out, positions.values[: len(network.w_positions)]]
        self.matrices[2][:] = network.w_positions
        self.weights: Weights = Weights(w_in, w_out, shortened(rates), options.weight_decay, private)
        self._architecture = self._new_architecture(positions)

        places = self.chunk_size + sum(options.window) + AHEAD
        kinds = dict.fromkeys(Examples._fields, np.int32) | _OTHER_THAN_INT32
        examples = Examples(*(for_each_worker(self.workers, places, kind) for kind in kinds.values()))
        totals = for_each_worker(self.workers, CHUNKS + 1, np.float64)
        vectors = Matrix(BATCH_ROWS * self.workers, size)
        self.space = Workspace(examples, vectors, totals, streams)
        self._taken = aligned_zeros(((self.workers + 1) * COUNTER_SPACING,), np.int64)
        self._slice = self.workers

    def _new_architecture(self, positions: Matrix) -> Cbow | SkipGram:
        options, exact = self._options, self._options.gradient == "exact"
        if options.architecture == "skipgram":
            room = -(-self.chunk_size // 16) * 16  # whole batches
            return SkipGram(room, for_each_worker(self.workers, room, np.int32))
        if not options.position_weights:
            return Cbow(Average(exact or self._adjustments.sums_context, not self._adjustments.sums_context))
        (left, right), norm = options.window, float(np.linalg.norm(initial_position_weights(options.window)))
        taps = min(6, 4, key=lambda count: -max(left, right) % count)  # whichever leaves fewer unused
        rows = BLANKS + 2 * (max(left, right) + taps)
        padded = Matrix(self.workers * rows, options.vector_size)
        shape = left, left + right, self.workers > 1
        return Cbow(WeightedByPosition(exact, padded, rows, tuple(range(taps)), positions, *shape, norm))

    def text(self, text: Indexed) -> ExampleSource:
        if text.word_of.max() > len(self.w_in):
            raise ValueError("a token's word is outside the model's vocabulary")
        windows = *self._options.window, self._options.shrink_windows, self._options.min_divisor
        return ExampleSource(text.tokens, text.word_of, len(self.w_in), self._keep, *windows)

    def arguments(
        self, text: ExampleSource, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64
    ) -> tuple[Any, ...]:
        """Reset the counters for a launch, and return what the kernel takes."""
        starts = chunks.astype(np.int64) * self.chunk_size
        if len(alphas) != len(starts) + 1 or (starts < 0).any() or (starts >= len(text.tokens)).any():
            raise ValueError("a chunk is outside the corpus")
        self._taken[:], self.space.totals[:] = 0, 0
        if isinstance(self.loss, Softmax):
            self.loss.counters[:] = 0
        # A loss alone is measured on fresh negatives.
        reuse = self._options.negative_reuse if alphas.any() else 1
        no_limit = len(starts) + 1
        launch = Launch(starts, self.chunk_size, alphas, key, reuse, self._taken, no_limit, self.most_repeats)
        return self.weights, self._architecture, self.loss, text, launch, self.space

    def compile(self, text: ExampleSource) -> None:
        run_on_threads(work, self.threads, self.arguments(text, np.zeros(0), np.zeros(1), np.uint64(0)))

    def launch(
        self, text: ExampleSource, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64, totals: Totals
    ) -> None:
        """Train on these chunks, with the rate going from one of `alphas` to the next, and add to `totals`."""
        arguments = self.arguments(text, chunks, alphas, key)
        # Adding on to the old sum keeps its bits the same wherever an epoch is cut into launches.
        self.space.totals[0, :CHUNKS] = dataclasses.astuple(totals)
        run_on_threads(work, self.threads, arguments)
        loss, examples, words = self.space.totals[:, :CHUNKS].sum(axis=0).tolist()
        totals.loss, totals.examples, totals.words = loss, int(examples), int(words)

    def slices(self, chunks: np.ndarray) -> Iterator[np.ndarray]:
        """The chunks in portions that the caller takes about SLICE_SECONDS to launch."""
        while len(chunks):
            started, portion, chunks = time.perf_counter(), chunks[: self._slice], chunks[self._slice :]
            yield portion
            fitting = len(portion) * SLICE_SECONDS / max(time.perf_counter() - started, 1e-6)
            self._slice = max(self.workers, int(min(fitting, 8 * self._slice)))

    def mean_loss(self, text: ExampleSource) -> float:
        """The loss of training at the rate 0. Every call draws the same examples."""
        totals, key = Totals(), stream_key(self._options.seed)
        for chunks in self.slices(np.arange(-(-len(text.tokens) // self.chunk_size))):
            self.launch(text, chunks, np.zeros(len(chunks) + 1), key, totals)
        if not totals.examples:
            raise ValueError("subsampling leaves no examples of the held-out text; use a longer one")
        return totals.mean_loss


def mean_loss(network: Network, text: Indexed, threads: int) -> float:
    engine = Engine(network, threads, len(text.tokens))
    return engine.mean_loss(engine.text(text))

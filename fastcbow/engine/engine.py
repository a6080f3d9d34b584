"""A model's weights in the kernels' layout, with everything that a launch needs."""

import dataclasses
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..corpus.vocabulary import keep_probabilities
from ..kernels import cbow
from ..kernels.cbow import CHUNKS, Launch, Weights, Workspace
from ..kernels.contexts import Average, WeightedByPosition
from ..kernels.examples import Text
from ..kernels.matrix import Matrix, aligned_zeros, padded_width
from ..kernels.memory import COUNTER_SPACING
from ..kernels.randomness import stream_key
from ..machine import usable_cores, usable_memory
from ..options import Options
from . import losses
from .threads import compile_for_threads, run_on_threads

if TYPE_CHECKING:
    from ..model import Model

SLICE_SECONDS = 0.2  # Python sees Ctrl-C only between launches
_MOST_PRIVATE_FLOATS = 1 << 19
_CHUNKS_FOR_A_WORKER = 64
_UPDATES_FOR_A_PRIVATE_ROW = 2000  # for each other worker; a rarer row would learn too late what they know
_FLOATS_FOR_A_SHARD = 1 << 16


def check_memory(words: int, size: int) -> None:
    """W and W', and the copy of one of them that exporting makes."""
    needed, usable = 3 * 4 * words * padded_width(size), usable_memory()
    if needed > usable:
        raise MemoryError(
            f"{words:,} words of size {size:,} need {needed / 1e9:,.1f} GB of memory, and there are "
            f"{usable / 1e9:,.1f} GB; raise min_count, or lower max_final_vocab or vector_size"
        )


def chunk_size(options: Options, words: int) -> int:
    """The tokens in one piece of work: few enough to take a small part of a second.

    Chunks are visited in random order, and smaller ones mix topics better, which improves the vectors.
    Checkpoints count in chunks, so a change here needs a new version of their format.
    """
    rows = (
        sum(options.window)
        + {"softmax": words, "negative": options.negative, "hierarchical": 0}[options.loss]
    )
    return 1 << min(9, max(1, 2**28 // (rows * options.vector_size)).bit_length() - 1)


def initial_position_weights(window: tuple[int, int]) -> np.ndarray:
    """A column of P: near places start with more weight. A mean above 1 makes W learn faster."""
    nearness = np.abs(np.r_[-window[0] : 0, 1 : window[1] + 1]) ** -0.5
    return (2.5 * nearness / nearness.mean()).astype(np.float32)


def _for_each_worker(workers: int, length: int, dtype: type[np.generic], *more: int) -> np.ndarray:
    return aligned_zeros((workers, padded_width(length) + 2 * COUNTER_SPACING, *more), dtype)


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

    def __init__(self, model: "Model", threads: int, tokens: int, frozen: np.ndarray | None = None) -> None:
        options, counts = model.options, model.vocabulary.counts
        words, size = len(counts), options.vector_size
        self._options, self.chunk_size = options, chunk_size(options, words)
        keep = keep_probabilities(counts, options.sample)
        self._keep = np.append(np.round(keep * 2**31), 0).astype(np.uint32)

        self.loss: Any
        if options.loss == "softmax":
            # Threads meet after every example, so one without a core of its own would stall the rest.
            self.workers = 1
            self.threads = max(1, min(threads, usable_cores(), words * size // _FLOATS_FOR_A_SHARD))
            self.loss = losses.softmax(words, size, self.threads)
        else:
            self.workers = self.threads = max(
                1, min(threads, tokens // self.chunk_size // _CHUNKS_FOR_A_WORKER)
            )
            if options.loss == "negative":
                self.loss = losses.negative_sampling(counts, options, self.workers)
            else:
                self.loss = losses.hierarchical_softmax(model._tree, self.workers)

        updates = counts * keep * (options.epochs * tokens / counts.sum())
        most = _MOST_PRIVATE_FLOATS // max(128, size)
        hot = np.count_nonzero(updates[:most] >= _UPDATES_FOR_A_PRIVATE_ROW * (self.workers - 1))
        private = int(hot) if self.workers > 1 else 0
        rates = np.ones(words, np.float32)
        if frozen is not None:
            rates[frozen] = 0
        w_in, w_out = (Matrix(words + 2 * private * self.workers, size) for _ in range(2))
        self.w_in, self.w_out = w_in.values[:words], w_out.values[: len(model._w_out)]
        self.w_in[:], self.w_out[:] = model._w_in, model._w_out
        places, exact = len(model._w_positions), options.gradient == "exact"
        positions = Matrix(places * (1 + 2 * self.workers), size)
        positions.values[:places] = model._w_positions
        self.matrices = [self.w_in, self.w_out, positions.values[:places]]
        self._combiner: Any = Average(exact)
        if places:
            norm = float(np.linalg.norm(initial_position_weights(options.window)))
            self._combiner = WeightedByPosition(
                exact, positions, options.window[0], places, self.workers > 1, norm
            )
        self.weights = Weights(w_in, w_out, rates, options.weight_decay, private)

        length = self.chunk_size + sum(options.window) + 2
        self._space = Workspace(
            words=_for_each_worker(self.workers, length, np.uint32),
            bits=_for_each_worker(self.workers, length, np.uint64),
            line_stops=_for_each_worker(self.workers, self.chunk_size + 1, np.int64),
            windows=_for_each_worker(self.workers, self.chunk_size + 1, np.int64, 3),
            rows=_for_each_worker(self.workers, length, np.uint32),
            rates=_for_each_worker(self.workers, length, np.float32),
            totals=_for_each_worker(self.workers, CHUNKS + 1, np.float64),
        )
        self._taken = aligned_zeros(((self.workers + 1) * COUNTER_SPACING,), np.int64)
        self._slice = self.workers

    def text(self, tokens: np.ndarray, word_of: np.ndarray) -> Text:
        if word_of.max() >= len(self._keep):
            raise ValueError("a token's word is outside the model's vocabulary")
        return Text(tokens, word_of, self._keep, *self._options.window, self._options.shrink_windows)

    def arguments(
        self, text: Text, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64
    ) -> tuple[Any, ...]:
        """Reset the counters for a launch, and return what the kernel takes."""
        starts = chunks.astype(np.int64) * self.chunk_size
        if len(alphas) != len(starts) + 1 or (starts < 0).any() or (starts >= len(text.tokens)).any():
            raise ValueError("a chunk is outside the corpus")
        self._taken[:], self._space.totals[:] = 0, 0
        if self._options.loss == "softmax":
            self.loss.counters[:] = 0
        launch = Launch(starts, self.chunk_size, alphas, key, self._taken, len(starts) + 1)
        return self.weights, self._combiner, self.loss, text, launch, self._space

    def compile(self, text: Text) -> None:
        compile_for_threads(
            cbow.work, self.threads, self.arguments(text, np.zeros(0), np.zeros(1), np.uint64(0))
        )

    def launch(
        self, text: Text, chunks: np.ndarray, alphas: np.ndarray, key: np.uint64, totals: Totals
    ) -> None:
        """Train on these chunks, with the rate going from one of `alphas` to the next, and add to `totals`."""
        arguments = self.arguments(text, chunks, alphas, key)
        # Adding on to the old sum keeps its bits the same wherever an epoch is cut into launches.
        self._space.totals[0, :CHUNKS] = dataclasses.astuple(totals)
        run_on_threads(cbow.work, self.threads, arguments)
        loss, examples, words = self._space.totals[:, :CHUNKS].sum(axis=0).tolist()
        totals.loss, totals.examples, totals.words = loss, int(examples), int(words)

    def slices(self, chunks: np.ndarray) -> Iterator[np.ndarray]:
        """The chunks in portions that the caller takes about SLICE_SECONDS to launch."""
        while len(chunks):
            started, portion, chunks = time.perf_counter(), chunks[: self._slice], chunks[self._slice :]
            yield portion
            fitting = len(portion) * SLICE_SECONDS / max(time.perf_counter() - started, 1e-6)
            self._slice = max(self.workers, int(min(fitting, 8 * self._slice)))

    def mean_loss(self, text: Text) -> float:
        """The loss of training at the rate 0. Every call draws the same examples."""
        totals, key = Totals(), stream_key(self._options.seed)
        for chunks in self.slices(np.arange(-(-len(text.tokens) // self.chunk_size))):
            self.launch(text, chunks, np.zeros(len(chunks) + 1), key, totals)
        if not totals.examples:
            raise ValueError("subsampling leaves no examples of the held-out text; use a longer one")
        return totals.mean_loss

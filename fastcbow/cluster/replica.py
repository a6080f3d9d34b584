"""The tasks of a round, which run on the workers. Each one's result depends on its arguments alone."""

import dataclasses
import itertools
import threading
import time
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from distributed import get_worker

from fastcbow.corpus.folder import map_tokens
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals
from fastcbow.kernels.training.merging import merge_changes, take_change
from fastcbow.network import Network
from fastcbow.options import Options
from fastcbow.training.position import RunPosition
from fastcbow.training.rounds import RoundWork, launches

from .folder import Journal, Patch, read_arrays, size_of, snapshot_of, stop_if_removed
from .workers import threads_here

# A replica finishes one section of its share before it starts the next, so it needs no more of the corpus in
# memory. A section is blocks from all over the share, to mix topics; systems read and map 2 MB at a time.
_BLOCK_TOKENS, _BLOCKS_PER_SECTION = 1 << 19, 16


class Shares:
    """Each replica keeps to one stretch of the corpus, its share."""

    def __init__(self, position: RunPosition, replicas: int) -> None:
        self._replicas, self.length = replicas, -(-len(position.done) // replicas)  # in chunks
        self._block = -(-_BLOCK_TOKENS // position.chunk_size)
        self._sections = -(-self.length // (self._block * _BLOCKS_PER_SECTION))  # in a share

    def section_of(self, chunks: np.ndarray) -> np.ndarray:
        owners, places = np.divmod(chunks, self.length)
        return owners * self._sections + places // self._block % self._sections

    def queues(self, position: RunPosition) -> list[np.ndarray]:
        """Each replica's chunks for the rest of the epoch, section by section."""
        remaining, sections = position.remaining(), self._sections
        stops = np.cumsum(np.bincount(remaining // self.length, minlength=self._replicas))
        random = np.random.default_rng([position.options.seed, position.epoch, sections])
        turns = np.concatenate([k * sections + random.permutation(sections) for k in range(self._replicas)])
        return np.split(remaining[np.argsort(turns[self.section_of(remaining)], kind="stable")], stops[:-1])


@dataclasses.dataclass(frozen=True)
class JobPlan:
    """What stays the same for a whole job. The large tables are in the working folder."""

    journal: Journal
    shares: Shares
    options: Options
    shapes: tuple[tuple[int, ...], ...]
    token_file: Path
    chunk_size: int
    threads: int  # or -1 for each worker's own


@dataclasses.dataclass(frozen=True)
class RoundResult:
    totals: Totals
    worker: str
    seconds: float  # in the training kernel
    bytes_sent: int  # to the mergers of the other ranges


class _WorkerState:
    """A process's engine and its copy of the merged weights. The replicas that it hosts take turns."""

    def __init__(self, plan: JobPlan) -> None:
        counts, tree, self._word_of, frozen = read_arrays(plan.journal.folder / "tables")
        self._plan, self._section, self.lock = plan, -1, threading.Lock()
        tokens = self._mapped()
        w_in, w_out, w_positions = (np.zeros(shape, np.float32) for shape in plan.shapes)
        network = Network(plan.options, counts, tree, w_in, w_out, w_positions)
        share = len(tokens.tokens) // plan.journal.ranges
        self.engine = Engine(network, threads_here(plan.threads), share, frozen, plan.chunk_size)
        self._text = self.engine.text(tokens)
        self.engine.compile(self._text)
        self.merged = network.matrices
        self.rounds: int | None = None  # that `merged` includes; between turns, the engine holds the same

    def _mapped(self) -> Indexed:
        with self._plan.token_file.open("rb") as file:
            return Indexed(map_tokens(file), self._word_of)

    def train(self, work: RoundWork) -> Totals:
        sections, totals = self._plan.shares.section_of(work.chunks), Totals()
        for start, stop in itertools.pairwise(np.flatnonzero(np.diff(sections, prepend=-1, append=-1))):
            # Dask counts a mapping's pages as the worker's memory, and a new mapping lets go of them.
            if sections[start] != self._section:
                self._text, self._section = self.engine.text(self._mapped()), sections[start]
            part = RoundWork(work.chunks[start:stop], work.alphas[start : stop + 1], work.key)
            for _ in launches(self.engine, self._text, part, totals):
                stop_if_removed(self._plan.journal.folder)
        return totals


_states: weakref.WeakValueDictionary[Path, _WorkerState] = weakref.WeakValueDictionary()
_building = threading.Lock()


class WorkerHandle:
    """A task's result that keeps a worker's state alive, so that Dask frees it even if the client is killed."""

    def __init__(self, plan: JobPlan) -> None:
        self.plan = plan
        self.held: _WorkerState | None = None

    def state(self) -> _WorkerState:
        with _building:
            folder = self.plan.journal.folder
            state = self.held = _states[folder] = _states.get(folder) or _WorkerState(self.plan)
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerHandle, (self.plan,)


def threads_of(handle: WorkerHandle) -> int:
    return handle.state().engine.threads


def train(number: int, work: RoundWork, rounds: int, handle: WorkerHandle, *latest: Patch) -> list[Any]:
    """The next round of the replica with this number: its patch for each range, then its `RoundResult`."""
    journal, state = handle.plan.journal, handle.state()
    with state.lock:
        # Both stay unset if the task fails: the weights are then half changed, and Dask's frames keep the handle.
        has, state.rounds, handle.held = state.rounds, None, None
        copies = state.engine.matrices, state.merged
        for copy in copies:
            journal.catch_up(copy, has, rounds, latest)
        if snapshot_of(rounds + 1) == rounds > 0:
            journal.write_snapshot(rounds, number, state.merged)

        started = time.perf_counter()
        totals = state.train(work)
        seconds = time.perf_counter() - started

        ranges = ([journal.range_of(copy, part) for copy in copies] for part in range(journal.ranges))
        patches = [list(map(take_change, trained, merged)) for trained, merged in ranges]
        state.rounds, handle.held = rounds, state
    sent = sum(map(size_of, patches)) - size_of(patches[number])
    return [*patches, RoundResult(totals, get_worker().address, seconds, sent)]


def merge(journal: Journal, number: int, part: int, *patches: Patch) -> int:
    """Merge all replicas' patches of one range into the journal, and return the result's size."""
    merged = list(map(merge_changes, zip(*patches, strict=True)))
    journal.write_patch(number, part, merged)
    return size_of(merged)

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
from fastcbow.training.rounds import RoundWork, launches

from .folder import read_arrays, stop_if_removed
from .journal import Journal, Patch, size_of, snapshot_of
from .shares import Shares
from .workers import threads_here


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
    """What the client hears of one replica's round."""

    totals: Totals
    worker: str
    seconds: float  # in the training kernel
    bytes_sent: int  # to the mergers of the other ranges


class _WorkerState:
    """A process's engine and its copy of the merged weights. The replicas that it hosts take turns."""

    def __init__(self, plan: JobPlan) -> None:
        counts, tree, self._word_of, frozen, *rate_factors = read_arrays(plan.journal.folder / "tables")
        self.lock = threading.Lock()
        self._plan = plan
        self._section = -1  # the one that is being trained
        tokens = self._mapped()
        w_in, w_out, w_positions = (np.zeros(shape, np.float32) for shape in plan.shapes)
        network = Network(plan.options, counts, tree, w_in=w_in, w_out=w_out, w_positions=w_positions)
        network.rate_factors = rate_factors[0] if rate_factors else None
        share = len(tokens.tokens) // plan.journal.ranges
        self.engine = Engine(
            network, threads_here(plan.threads), tokens=share, frozen=frozen, chunk=plan.chunk_size
        )
        self._text = self.engine.text(tokens)
        self.engine.compile(self._text)
        self.merged = network.matrices
        self.rounds: int | None = None  # that `merged` includes; between turns, the engine holds the same

    def _mapped(self) -> Indexed:
        with self._plan.token_file.open("rb") as file:
            return Indexed(map_tokens(file), self._word_of)

    def train(self, work: RoundWork) -> Totals:
        """Train the engine on the work, one section's chunks at a time."""
        sections = self._plan.shares.section_of(work.chunks)
        totals = Totals()
        for start, stop in itertools.pairwise(np.flatnonzero(np.diff(sections, prepend=-1, append=-1))):
            # Dask counts a mapping's pages as the worker's memory, and a new mapping lets go of them.
            if sections[start] != self._section:
                self._text = self.engine.text(self._mapped())
                self._section = sections[start]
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
        """Return this process's state for the job, which is made on first use."""
        folder = self.plan.journal.folder
        with _building:
            state = _states.get(folder) or _WorkerState(self.plan)
            _states[folder] = state
            self.held = state
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerHandle, (self.plan,)


def threads_of(handle: WorkerHandle) -> int:
    """Make the worker ready to train, and return its number of threads."""
    return handle.state().engine.threads


def train(number: int, work: RoundWork, rounds: int, handle: WorkerHandle, *latest: Patch) -> list[Any]:
    """Train the replica with this number for one round, after so many `rounds`.

    `latest` has the merged patches of the round before. Returns its own patch for each range, and then its
    `RoundResult`, in one list that Dask can take apart.
    """
    journal = handle.plan.journal
    state = handle.state()
    with state.lock:
        has = state.rounds
        # Both stay unset if the task fails: the weights are then half changed, and Dask's frames keep the handle.
        state.rounds = None
        handle.held = None
        journal.catch_up(state.engine.matrices, has, rounds, latest)
        journal.catch_up(state.merged, has, rounds, latest)
        if snapshot_of(rounds + 1) == rounds > 0:
            journal.write_snapshot(rounds, number, state.merged)

        started = time.perf_counter()
        totals = state.train(work)
        seconds = time.perf_counter() - started

        patches = []
        for part in range(journal.ranges):
            trained = journal.range_of(state.engine.matrices, part)
            merged = journal.range_of(state.merged, part)
            patches.append(list(map(take_change, trained, merged)))
        state.rounds = rounds
        handle.held = state
    sent = sum(map(size_of, patches)) - size_of(patches[number])
    return [*patches, RoundResult(totals, worker=get_worker().address, seconds=seconds, bytes_sent=sent)]


def merge(journal: Journal, number: int, part: int, *patches: Patch) -> int:
    """Merge all replicas' patches of one range into the journal, and return the result's size."""
    merged = list(map(merge_changes, zip(*patches, strict=True)))
    journal.write_patch(number, part, merged)
    return size_of(merged)

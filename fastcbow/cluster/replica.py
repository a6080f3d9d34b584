"""The tasks of a round, which run on the workers. Each one's result depends on its arguments alone."""

import contextlib
import dataclasses
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from distributed import get_worker

from fastcbow.corpus.folder import map_tokens
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals
from fastcbow.kernels.training.changes import adasum, difference
from fastcbow.network import Network
from fastcbow.options import Options

from .folder import read_arrays, stop_if_removed, write_arrays
from .journal import Follower, Journal, Patch, Version, changes_in, patch_of, size_of
from .workers import threads_here


@dataclasses.dataclass(frozen=True)
class Plan:
    """What stays the same for a whole job. The large tables are in the working folder."""

    journal: Journal
    options: Options
    shapes: tuple[tuple[int, ...], ...]
    token_file: Path
    chunk_size: int
    threads: int  # or -1 for each worker's own

    def write_tables(self, network: Network, word_of: np.ndarray, frozen: np.ndarray) -> None:
        write_arrays(self.journal.folder / "tables", [network.counts, network.tree, word_of, frozen])


@dataclasses.dataclass(frozen=True)
class Lesson:
    """One replica's work in one round."""

    replica: int
    start: Version
    takes_snapshot: bool
    chunks: np.ndarray
    alphas: tuple[float, float]  # at the start and the end
    key: np.uint64


@dataclasses.dataclass(frozen=True)
class Outcome:
    totals: Totals
    worker: str
    seconds: float  # in the training kernel
    bytes_sent: int  # to the mergers of the other ranges


class _Workbench:
    """A process's engine and its copy of the merged weights. The replicas that it hosts take turns."""

    def __init__(self, plan: Plan) -> None:
        counts, tree, word_of, frozen = read_arrays(plan.journal.folder / "tables")
        with plan.token_file.open("rb") as file:
            tokens = map_tokens(file)
        network = Network(plan.options, counts, tree, *(np.zeros(shape, np.float32) for shape in plan.shapes))
        share = len(tokens) // plan.journal.ranges
        self.engine = Engine(network, threads_here(plan.threads), share, frozen, plan.chunk_size)
        self.text = self.engine.text(Indexed(tokens, word_of))
        self.engine.compile(self.text)
        self.merged = Follower(plan.journal, network.matrices)
        self.lock = threading.Lock()


_workbenches: weakref.WeakValueDictionary[Path, _Workbench] = weakref.WeakValueDictionary()
_building = threading.Lock()


class Seat:
    """A task's result that keeps the workbench alive, so that Dask frees it even if the client is killed."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._workbench: _Workbench | None = None

    def workbench(self) -> _Workbench:
        with _building:
            folder = self.plan.journal.folder
            bench = self._workbench = _workbenches[folder] = _workbenches.get(folder) or _Workbench(self.plan)
        return bench

    @contextlib.contextmanager
    def turn(self) -> Iterator[_Workbench]:
        bench = self.workbench()
        try:
            with bench.lock:
                yield bench
        except Exception:
            self._workbench = None  # Dask's own frames keep a failed task's arguments
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return Seat, (self.plan,)


def take_seat(plan: Plan) -> Seat:
    seat = Seat(plan)
    seat.workbench()
    return seat


def threads_at(seat: Seat) -> int:
    return seat.workbench().engine.threads


def train(lesson: Lesson, seat: Seat, *latest: Patch) -> list[Any]:
    """The replica's patch for each range of rows, then its `Outcome`."""
    journal, totals = seat.plan.journal, Totals()
    with seat.turn() as bench:
        engine = bench.engine
        bench.merged.catch_up(lesson.start, list(latest))
        if lesson.takes_snapshot:
            journal.write_snapshot(lesson.start.rounds, lesson.replica, bench.merged.matrices)
        for own, merged in zip(engine.matrices, bench.merged.matrices, strict=True):
            own[:] = merged

        started, alphas = time.perf_counter(), np.linspace(*lesson.alphas, len(lesson.chunks) + 1)
        for chunks in engine.slices(lesson.chunks):
            stop_if_removed(journal.folder)
            engine.launch(bench.text, chunks, alphas[: len(chunks) + 1], lesson.key, totals)
            alphas = alphas[len(chunks) :]
        seconds = time.perf_counter() - started

        patches = []
        for part in range(journal.ranges):
            after, before = journal.rows(engine.matrices, part), journal.rows(bench.merged.matrices, part)
            patches.append(patch_of(list(map(difference, after, before))))
    sent = sum(map(size_of, patches)) - size_of(patches[lesson.replica])
    return [*patches, Outcome(totals, get_worker().address, seconds, sent)]


def merge(journal: Journal, number: int, part: int, *patches: Patch) -> int:
    """Merge all replicas' patches of one range into the journal, and return the result's size."""
    merged = patch_of([adasum(list(changes)) for changes in zip(*map(changes_in, patches), strict=True)])
    journal.write_patch(number, part, merged)
    return size_of(merged)

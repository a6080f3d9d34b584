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
from fastcbow.kernels.training.examples import Text
from fastcbow.network import Network
from fastcbow.options import Options
from fastcbow.training.patches import Patch, merge_patches, range_of, size_of, take_patch
from fastcbow.training.rounds import Lesson, Schedule

from .folder import read_arrays, stop_if_removed, write_arrays
from .journal import Follower, Journal, Version
from .workers import threads_here


@dataclasses.dataclass(frozen=True)
class Plan:
    """What stays the same for a whole job. The large tables are in the working folder."""

    journal: Journal
    schedule: Schedule
    options: Options
    shapes: tuple[tuple[int, ...], ...]
    token_file: Path
    chunk_size: int
    threads: int  # or -1 for each worker's own

    def write_tables(self, network: Network, word_of: np.ndarray, frozen: np.ndarray) -> None:
        write_arrays(self.journal.folder / "tables", [network.counts, network.tree, word_of, frozen])


@dataclasses.dataclass(frozen=True)
class Outcome:
    totals: Totals
    worker: str
    seconds: float  # in the training kernel
    bytes_sent: int  # to the mergers of the other ranges


class _Workbench:
    """A process's engine and its copy of the merged weights. The replicas that it hosts take turns."""

    def __init__(self, plan: Plan) -> None:
        counts, tree, self._word_of, frozen = read_arrays(plan.journal.folder / "tables")
        self._token_file, self._section = plan.token_file, -1
        tokens = self._mapped()
        network = Network(plan.options, counts, tree, *(np.zeros(shape, np.float32) for shape in plan.shapes))
        share = len(tokens.tokens) // plan.journal.ranges
        self.engine = Engine(network, threads_here(plan.threads), share, frozen, plan.chunk_size)
        self._text = self.engine.text(tokens)
        self.engine.compile(self._text)
        # Between turns, the engine holds the merged weights as well.
        self.merged = network.matrices
        self.follower = Follower(plan.journal, self.merged, self.engine.matrices)
        self.lock = threading.Lock()

    def _mapped(self) -> Indexed:
        with self._token_file.open("rb") as file:
            return Indexed(map_tokens(file), self._word_of)

    def text_for(self, section: int) -> Text:
        """Dask counts a mapping's pages as the worker's memory, and every system lets go of them with it."""
        if section != self._section:
            self._text, self._section = self.engine.text(self._mapped()), section
        return self._text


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
        with bench.lock:
            try:
                yield bench
            except BaseException:
                bench.follower.forget()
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


def train(
    number: int, lesson: Lesson, start: Version, takes_snapshot: bool, seat: Seat, *latest: Patch
) -> list[Any]:
    """The patch of the replica with this number for each range of rows, then its `Outcome`."""
    journal, totals = seat.plan.journal, Totals()
    with seat.turn() as bench:
        bench.follower.catch_up(start, list(latest))
        if takes_snapshot:
            journal.write_snapshot(start.rounds, number, bench.merged)

        started = time.perf_counter()
        for _ in seat.plan.schedule.launches(lesson, bench.engine, bench.text_for, totals):
            stop_if_removed(journal.folder)
        seconds = time.perf_counter() - started

        patches = [
            take_patch(
                *(range_of(copy, part, journal.ranges) for copy in (bench.engine.matrices, bench.merged))
            )
            for part in range(journal.ranges)
        ]
    sent = sum(map(size_of, patches)) - size_of(patches[number])
    return [*patches, Outcome(totals, get_worker().address, seconds, sent)]


def merge(journal: Journal, number: int, part: int, *patches: Patch) -> int:
    """Merge all replicas' patches of one range into the journal, and return the result's size."""
    merged = merge_patches(patches)
    journal.write_patch(number, part, merged)
    return size_of(merged)

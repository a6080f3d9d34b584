"""The workers of a Dask cluster as one job uses them: who is there, who does what, and what went wrong."""

import collections
import concurrent.futures
import contextlib
import functools
import itertools
import operator
import time
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, Scheduler, get_worker
from distributed.comm import CommClosedError

from fastcbow.system.machine import usable_cores
from fastcbow.system.threads import ThreadPool

from .checks import check_storage, check_versions

_TIMEOUT = "distributed.comm.timeouts.connect"
_TIMEOUTS_TO_WAIT = 10  # a job under way has more to lose, so it waits this many timeouts for workers
_POLL_SECONDS = 1
_MAX_RETRIES = 2  # in one wait, for tasks that Dask blames for the deaths of workers


def timeout() -> float:
    """Return the seconds for which Dask is set to wait for a connection."""
    return dask.utils.parse_timedelta(dask.config.get(_TIMEOUT))


def threads_here(asked: int) -> int:
    """Resolve the option `workers` inside a task, where -1 means the threads that Dask gave this worker."""
    return min(get_worker().state.nthreads, usable_cores()) if asked == -1 else asked


@contextlib.contextmanager
def connected(given: Any, resumable: bool) -> Iterator[Client]:
    """Give a client for a `Client` or an address, and turn a cluster's failures into built-in exceptions."""
    cure = (
        "run the same again with --resume (resume=True in Python)"
        if resumable
        else "run again, with a checkpoint folder so that a job can be resumed"
    )
    with _connect(given) if isinstance(given, str) else contextlib.nullcontext(given) as client:
        if client.asynchronous:
            raise ValueError("client is asynchronous, and training blocks; pass an ordinary Client")
        if client.status != "running":
            raise ConnectionError(f"client is {client.status}; connect a new Client to a running scheduler")
        address = client.scheduler.address
        try:
            yield client
        except KilledWorker as error:
            raise ChildProcessError(
                f"workers died again and again on one task, lastly {error.last_worker.address}, most likely for "
                f"want of memory; give each more with dask worker --memory-limit, then {cure}"
            ) from error
        except Exception as error:
            if client.status == "running" and not isinstance(error, CommClosedError | CancelledError):
                raise
            raise ConnectionError(
                f"the scheduler at {address} went away or cancelled the job; once it is back, {cure}"
            ) from error


def _connect(address: str) -> Any:
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise ConnectionError(
            f"no Dask scheduler answered at {address} within {timeout():g} s; "
            "check the address, or start one with: dask scheduler"
        ) from error
    except ValueError as error:
        raise ValueError(f"{address!r} is not a scheduler's address, such as tcp://10.0.0.1:8786") from error


def _run_task(task: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return task(*arguments)
    except Exception as error:
        # A failed task's frames keep their arrays until a garbage collection, which an idle worker may never run.
        traceback.clear_frames(error.__traceback__)
        raise


def _restart_tasks(job: str, retry: bool, dask_scheduler: Scheduler) -> None:
    """Start a job's tasks that Dask never would. This runs on the scheduler.

    A task that found no worker at all waits for the one it prefers, though it allows others. And when many workers
    die together, a task is handed from one to the next, and then blamed for their deaths.
    """
    ours = {key: task.state for key, task in dask_scheduler.tasks.items() if job in task.group.name}
    stranded = [key for key, state in ours.items() if state == "no-worker"]
    dask_scheduler.transitions(dict.fromkeys(stranded, "processing"), f"fastcbow-{time.time()}")
    if retry:
        dask_scheduler.stimulus_retry([key for key, state in ours.items() if state == "erred"])


def assigned(before: list[str], present: Iterable[str]) -> list[str]:
    """Return a worker's address for each share, given the one that it had before.

    A share stays with its worker, whose system has that part of the corpus in its cache, unless that makes a
    round longer than it need be.
    """
    loads = collections.Counter(dict.fromkeys(sorted(present), 0))
    most = -(-len(before) // len(loads))
    addresses = list(before)
    moving = []
    for share, address in enumerate(before):
        if address in loads and loads[address] < most:
            loads[address] += 1
        else:
            moving.append(share)
    for share in moving:
        addresses[share] = min(loads, key=loads.__getitem__)
        loads[addresses[share]] += 1
    return addresses


class Workers:
    """Hands a job's tasks to workers, and waits for their results while workers come and go.

    The work is cut into a fixed number of shares, so that the result does not depend on who does them.
    """

    def __init__(self, client: Any, folder: Path, files: list[str], shares: int | None) -> None:
        self.folder = folder
        self._client = client
        self._files = files
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self._job = folder.name[-16:]  # random, and part of each task's key
        self._numbers = itertools.count()
        self._present: set[str] = set()
        self._check_present(timeout())
        self.addresses = [""] * (shares or len(self._present))  # of each share's worker
        self.refresh()

    def _check_present(self, seconds: float) -> None:
        """Wait for at least one worker, and check those that are new."""
        deadline = time.monotonic() + seconds
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                address = self._client.scheduler.address
                raise TimeoutError(
                    f"the cluster has had no workers for {seconds:g} s; start some with: dask worker {address}"
                )
            time.sleep(0.1)
        if new := [address for address in threads if address not in self._present]:
            check_versions(self._client, new)
            check_storage(self._client, new, self.folder, self._files, timeout())
        self._present = set(threads)

    def refresh(self) -> None:
        """Take note of the workers that have joined or left, and move shares where that is needed."""
        self._check_present(_TIMEOUTS_TO_WAIT * timeout())
        self.addresses = assigned(self.addresses, self._present)

    def submit(self, address: str, task: Callable[..., Any], *futures: Any) -> Future:
        """Start `task(*futures)` on this worker, or on another if it dies.

        Dask searches arguments for futures, so bind all others to the task beforehand.
        """
        run = functools.partial(_run_task, task)
        future = self._client.submit(
            run, *futures, key=self._key(task), workers=[address], allow_other_workers=True
        )
        self._futures.add(future)
        return future

    def each(self, task: Callable[..., Any], *arguments: Iterable[Any]) -> list[Future]:
        """Start a task for each share, which takes that share's item of each of the arguments."""
        return [
            self.submit(address, functools.partial(task, *items))
            for address, *items in zip(self.addresses, *arguments, strict=False)
        ]

    def items(self, address: str, sequence: Future, length: int) -> list[Future]:
        """Take a result apart where it lies, so that each item travels alone."""
        keys = [self._key(operator.getitem) for _ in range(length)]
        futures = self._client.map(
            operator.getitem,
            [sequence] * length,
            range(length),
            key=keys,
            workers=[address],
            allow_other_workers=True,
        )
        self._futures.update(futures)
        return futures

    def _key(self, task: Callable[..., Any]) -> tuple[str, int]:
        name = dask.utils.funcname(task).strip("_").replace("_", "-")
        return f"fastcbow-{name}-{self._job}", next(self._numbers)

    def result(self, future: Future) -> Any:
        """Wait for one task, as `results` does."""
        return self.results([future])[0]

    def results(self, futures: list[Future]) -> list[Any]:
        """Wait for these tasks, and start again those that Dask has given up after the deaths of workers."""
        for _ in range(_MAX_RETRIES):
            try:
                return self._gathered(futures)
            except KilledWorker:
                self._recover(retry=True)
                time.sleep(_POLL_SECONDS)  # for the futures to hear of it
        return self._gathered(futures)

    def _gathered(self, futures: list[Future]) -> list[Any]:
        """Fetch results in a thread, and watch the cluster meanwhile.

        Fetching blocks if a result has died with its worker, and giving it a timeout would cancel later fetches.
        """
        pool = ThreadPool(1)
        answer = pool.submit(self._client.gather, futures)
        pool.shutdown(wait=False)
        while not concurrent.futures.wait([answer], _POLL_SECONDS).done:
            self._recover(retry=False)
        return answer.result()

    def _recover(self, retry: bool) -> None:
        self._check_present(_TIMEOUTS_TO_WAIT * timeout())
        if retry or not self._present >= set(self.addresses):
            self._client.run_on_scheduler(_restart_tasks, self._job, retry)

    def release(self) -> None:
        """Drop all tasks and results, also those that a traceback still refers to."""
        for future in list(self._futures):
            future.release()

"""A program that trains in every way that a host program might. Its test runs it under each threading layer."""

import gc
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numba

import fastcbow
from tests.samples import topic_lines, topic_purity

TEXT = [" ".join(line) for line in topic_lines(6000)]


def train(_=None):
    return fastcbow.train(TEXT, preset="classic", vector_size=16, sample=0, workers=2, epochs=2)


def resources():
    gc.collect()
    process = Path("/proc/self")
    pages = int((process / "statm").read_text().split()[1])
    return (
        pages,
        *(len(list((process / part).iterdir())) for part in ("fd", "task")),
        threading.active_count(),
    )


@numba.njit(parallel=True)
def parallel_sum(count):
    total = 0
    for k in numba.prange(count):
        total += k
    return total


def in_a_forked_child(function, argument):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(function, argument).result()


def own_sum(count):
    return parallel_sum(count)


def main():
    models = [train(), fastcbow.train(TEXT, preset="classic", vector_size=16, sample=0, progress=True)]
    assert multiprocessing.get_start_method(allow_none=True) is None
    if "fork" in multiprocessing.get_all_start_methods():
        assert in_a_forked_child(own_sum, 10) == 45
    assert parallel_sum(10) == 45  # from here on, the program's own pool is running
    with ThreadPoolExecutor(2) as threads:
        others = threads.map(train, range(2))
        models += [train(), *others]
    for method in set(multiprocessing.get_all_start_methods()) - {"forkserver"}:
        with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as processes:
            models += processes.map(train, range(2))
            assert processes.submit(topic_purity, models[0].vectors).result() == 1
    assert all(topic_purity(model.vectors) == 1 for model in models)

    if Path("/proc/self").exists():
        for _ in range(20):
            train()
        pages, *handles = resources()
        for _ in range(100):
            train()
        assert resources()[0] - pages < 2500  # 10 MB; one training takes more than that
        assert all(now <= before for now, before in zip(resources()[1:], handles, strict=True))
    print(numba.threading_layer())


if __name__ == "__main__":
    main()

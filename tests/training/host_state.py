"""A program that uses fastcbow from several threads at once, and prints what that changed in its process."""

import csv
import gc
import locale
import logging
import multiprocessing
import os
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# What other libraries do when they are imported, such as adding filters for their own warnings, is theirs.
import numba  # noqa: F401
import numpy as np
import scipy.linalg
import scipy.sparse  # noqa: F401
import threadpoolctl

import fastcbow
from fastcbow.gensim import Word2Vec
from tests.samples import topic_lines, write_lines

LINES = topic_lines(1500, words=40)


def state():
    root = logging.getLogger()
    return {
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "BLAS threads": {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
        "warnings": (list(warnings.filters), warnings.showwarning),
        "environment": dict(os.environ),
        "logging": (root.level, list(root.handlers), logging.getLogger("fastcbow").level),
        "CSV limit": csv.field_size_limit(),
        "NumPy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tobytes()),
        "random": random.getstate(),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "interpreter": (list(sys.path), sys.getrecursionlimit(), sys.getswitchinterval(), sys.excepthook),
        "streams": (sys.stdout, sys.stderr),
        "folder and locale": (Path.cwd(), locale.setlocale(locale.LC_ALL)),
        "threads": threading.active_count(),
    }


def use(folder):
    folder.mkdir()
    table = folder / "table.csv"
    table.write_text("id,text\n" + "".join(f"{k},{' '.join(line)}\n" for k, line in enumerate(LINES)))
    model = fastcbow.train(
        table, preset="quality", epochs=1, workers=2, checkpoint=folder / "run", progress=True
    )
    model.embed(["a1 a2", "b1 b2"])
    model.recommend(["a1"])
    for name in ("v.txt", "v.csv"):
        model.vectors.save(folder / name)
        fastcbow.Vectors.load(folder / name).most_similar("a1")
    fastcbow.train(write_lines(folder / "text.txt", LINES), preset="documents", epochs=1, vector_size=16)
    Word2Vec(LINES, epochs=1, workers=2).wv.most_similar("a1")


def main(folder):
    gc.set_threshold(701, 11, 12)
    before = state()
    with ThreadPoolExecutor(2) as threads:
        others = threads.map(use, [folder / "first", folder / "second"])
        use(folder / "main")
        list(others)
    after = state()
    print("changed:", [(name, before[name], after[name]) for name in before if before[name] != after[name]])


if __name__ == "__main__":
    main(Path(sys.argv[1]))

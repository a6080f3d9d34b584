"""How well each loss predicts an unseen novel, and the exact softmax's speed beside NumPy."""

import os
import subprocess
import sys

import numpy as np

import fastcbow

from .data import ROOT, WORKERS, Data
from .tables import Table

EPOCHS = 2


def _numpy_rate(words: int) -> float:
    """Return NumPy's examples a second, with the faster number of BLAS threads."""
    command = [sys.executable, ROOT / "bench" / "numpy_softmax.py", str(words)]
    return max(
        float(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}))
        for threads in (1, WORKERS)
    )


def losses(data: Data) -> Table:
    *five, unseen = data.novels()
    seen = [paragraph for novel in five for paragraph in novel]
    rows = []
    for loss in ("negative", "hierarchical", "softmax"):
        model = fastcbow.train(seen, preset="classic", loss=loss, sample=0, epochs=EPOCHS, workers=WORKERS)
        last = model.history[-1]
        rows.append([loss, f"{model.perplexity(unseen):.0f}", f"{last.words / last.seconds:,.0f}"])
    vocabulary = model.vocabulary
    numpy_rate = _numpy_rate(len(vocabulary))
    rows[-1][-1] += f" ({last.words / last.seconds / numpy_rate:.1f}x NumPy)"
    rows.append(["softmax in NumPy", "-", f"{numpy_rate:,.0f}"])

    # As in `perplexity`, a known word counts if its paragraph has another.
    known = (
        [vocabulary.index(word) for word in model.tokenize(text) if word in vocabulary] for text in unseen
    )
    shares = (
        vocabulary.counts[np.concatenate([ids for ids in known if len(ids) > 1])] / vocabulary.counts.sum()
    )
    rows.append(["word counts alone", f"{np.exp(-np.log(shares).mean()):.0f}", "-"])
    runs = f"{len(vocabulary):,} words. Runs: 1, of {EPOCHS} epochs."
    return Table(["loss", "perplexity", "examples a second"], rows, runs)

"""Train on five of Austen's novels, predict the sixth, and write the table into docs/model.md.

python -m bench.austen [--alphas 0.05,0.1,0.2]
"""

import argparse
import lzma

import numpy as np

import fastcbow
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.options.model import SOFTMAX_ALPHA

from .pages import DOCS, put_table

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alphas", default="0.05,0.1,0.2", help="the learning rates to try for softmax")
    text = lzma.decompress((DOCS.parent / "corpora" / "austen.txt.xz").read_bytes()).decode()
    seen, unseen = (part.splitlines() for part in text.split("\nSENSE AND SENSIBILITY\n"))
    rows = []
    alphas = map(float, parser.parse_args().alphas.split(","))
    softmaxes = [{"loss": "softmax", "alpha": alpha} for alpha in alphas]
    in_order = {"loss": "softmax", "position_weights": True, "window": 2}
    for options in [*softmaxes, {}, {"loss": "hierarchical"}, in_order]:
        model = fastcbow.train(seen, sample=0, workers=1, **options)
        default = " (its default)" if options.get("alpha") in (None, SOFTMAX_ALPHA) else ""
        neighbours = ", ".join(word for word, _ in model.vectors.most_similar("sister", topn=5))
        rows.append(
            [
                model.options.loss + (", with position weights and window 2" if options is in_order else ""),
                f"{model.options.alpha}{default}",
                f"{model.perplexity(unseen):.0f}",
                neighbours,
            ]
        )
        print(rows[-1], flush=True)
    vocabulary = model.vocabulary
    lines = (
        [vocabulary.index(word) for word in BUILT_IN["words"](line) if word in vocabulary] for line in unseen
    )
    ids = [word for line in lines if len(line) > 1 for word in line]
    by_counts = np.exp(-np.log(vocabulary.counts[ids] / vocabulary.counts.sum()).mean())
    rows.append(["word counts alone", "", f"{by_counts:.0f}", ""])
    put_table("model.md", "austen", ["loss", "alpha", "perplexity", 'nearest to "sister"'], rows)

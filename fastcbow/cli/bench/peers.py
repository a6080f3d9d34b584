"""A whole job by gensim or fastText, which prints the seconds of its phases as JSON.

It runs as a script, so that they do not pay for importing fastcbow: `peers.py SYSTEM CORPUS OUTPUT OPTIONS`.
"""

import json
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

_NAMED_AS_IN_GENSIM = (
    "vector_size",
    "min_count",
    "max_final_vocab",
    "sample",
    "ns_exponent",
    "alpha",
    "min_alpha",
    "epochs",
    "seed",
    "workers",
    "shrink_windows",
)


def _gensim(corpus: str, output: str, options: dict[str, Any]) -> dict[str, float]:
    from gensim.models import Word2Vec

    hierarchical = options["loss"] == "hierarchical"
    model = Word2Vec(
        sg=int(options["architecture"] == "skipgram"),
        window=max(options["window"]),
        hs=int(hierarchical),
        negative=0 if hierarchical else options["negative"],
        **{name: options[name] for name in _NAMED_AS_IN_GENSIM},
    )
    started = perf_counter()
    model.build_vocab(corpus_file=corpus)
    read = perf_counter()
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=model.epochs)
    trained = perf_counter()
    model.wv.save_word2vec_format(output)
    return {"reading": read - started, "training": trained - read, "writing": perf_counter() - trained}


def _fasttext(corpus: str, output: str, options: dict[str, Any]) -> dict[str, float]:
    import fasttext

    started = perf_counter()
    model = fasttext.train_unsupervised(
        corpus,
        model=options["architecture"],
        minn=0,
        maxn=0,
        bucket=0,
        verbose=0,
        dim=options["vector_size"],
        loss={"negative": "ns", "hierarchical": "hs", "softmax": "softmax"}[options["loss"]],
        lr=options["alpha"],
        ws=max(options["window"]),
        epoch=options["epochs"],
        minCount=options["min_count"],
        neg=options["negative"],
        t=options["sample"] or 1,
        thread=options["workers"],
    )
    trained = perf_counter()  # with reading, which fastText does not time apart
    # Its Python module has no export; these are the digits that its command line writes.
    row = " %.5g" * options["vector_size"] + "\n"
    with Path(output).open("w", encoding="utf-8") as file:
        file.write(f"{len(model.words)} {options['vector_size']}\n")
        for word, vector in zip(model.words, model.get_input_matrix(), strict=True):
            file.write(word + row % tuple(vector.tolist()))
    return {"training": trained - started, "writing": perf_counter() - trained}


PEERS = {"gensim": _gensim, "fasttext": _fasttext}

if __name__ == "__main__":
    system, corpus, output, options = sys.argv[1:]
    print(json.dumps(PEERS[system](corpus, output, json.loads(options))))

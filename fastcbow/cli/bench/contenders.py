"""One whole job by fastcbow or a peer. This module is the program that the benchmark starts."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from fastcbow.cli.messages import collecting_rarely

_NAMED_AS_IN_GENSIM = (
    "vector_size", "min_count", "max_final_vocab", "sample", "ns_exponent", "alpha", "min_alpha", "epochs",
    "seed", "workers", "shrink_windows",
)  # fmt: skip


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, phase: str) -> None:
        now = time.perf_counter()
        self.seconds[phase], self._last = now - self._last, now


def _fastcbow(source: str | list[list[str]], output: str, options: dict[str, Any], clock: _Clock) -> int:
    """Under the settings of `fastcbow train`."""
    with collecting_rarely():
        from fastcbow.api import run
        from fastcbow.engine.threads import numbas_pool

        with numbas_pool():
            result = run(source, {**options, "progress": False})
        clock.lap("training")
        clock.seconds |= result.seconds
        options["epochs"] = result.model.options.epochs
        result.model.vectors.save(output)
    return result.tokens


def _gensim(source: str | list[list[str]], output: str, options: dict[str, Any], clock: _Clock) -> int:
    from gensim.models import Word2Vec

    tree = options["loss"] == "hierarchical"
    model = Word2Vec(
        sg=int(options["architecture"] == "skipgram"),
        window=max(options["window"]),
        hs=int(tree),
        negative=0 if tree else options["negative"],
        **{name: options[name] for name in _NAMED_AS_IN_GENSIM},
    )
    corpus = {"corpus_file" if isinstance(source, str) else "corpus_iterable": source}
    clock.lap("importing")
    model.build_vocab(**corpus)
    clock.lap("reading")
    totals = {"total_words": model.corpus_total_words, "total_examples": model.corpus_count}
    model.train(**corpus, **totals, epochs=model.epochs)
    clock.lap("training")
    if options["export"] == "sum":  # not an option of gensim's, so done by hand, with W kept beside it
        model.wv.save_word2vec_format(str(Path(output).with_suffix(".input.bin")), binary=True)
        model.wv.vectors = sum(matrix - matrix.mean(axis=0) for matrix in (model.wv.vectors, model.syn1neg))
    model.wv.save_word2vec_format(output)
    return int(model.corpus_total_words)


def _drop_in(source: str | list[list[str]], output: str, options: dict[str, Any], clock: _Clock) -> int:
    from fastcbow.gensim import patch

    with patch():
        return _gensim(source, output, options, clock)


def _fasttext(source: str | list[list[str]], output: str, options: dict[str, Any], clock: _Clock) -> int:
    import fasttext

    clock.lap("importing")
    model = fasttext.train_unsupervised(
        source, model=options["architecture"], minn=0, maxn=0, bucket=0, verbose=0, dim=options["vector_size"],
        loss={"negative": "ns", "hierarchical": "hs", "softmax": "softmax"}[options["loss"]],
        lr=options["alpha"], ws=max(options["window"]), epoch=options["epochs"], minCount=options["min_count"],
        neg=options["negative"], t=options["sample"] or 1, thread=options["workers"],
    )  # fmt: skip
    clock.lap("training")  # with reading, which fastText does not time apart
    # Its Python module has no export; these are the digits that its command line writes.
    row = " %.5g" * options["vector_size"] + "\n"
    with Path(output).open("w", encoding="utf-8") as file:
        file.write(f"{len(model.words)} {options['vector_size']}\n")
        for word, vector in zip(model.words, model.get_input_matrix(), strict=True):
            file.write(word + row % tuple(vector.tolist()))
    return 0


def main(system: str, corpus: str, output: str, options: dict[str, Any], as_lists: bool) -> None:
    clock = _Clock()
    source: str | list[list[str]] = corpus
    if as_lists:
        with Path(corpus).open(encoding="utf-8") as file:
            source = [line.split() for line in file]
        clock.lap("making lists")
    contender = {"fastcbow": _fastcbow, "gensim": _gensim, "drop-in": _drop_in, "fasttext": _fasttext}[system]
    tokens = contender(source, output, options, clock)
    clock.lap("writing")
    print(json.dumps({"tokens": tokens, "options": options, "seconds": clock.seconds}))


if __name__ == "__main__":
    try:
        main(**json.loads(sys.argv[1]))
    except (ValueError, OSError, MemoryError, FloatingPointError, RuntimeError) as error:
        sys.exit(str(error))

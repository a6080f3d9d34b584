"""The three methods that replace gensim's, and when they leave the work to those."""

import collections
import dataclasses
import time
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from gensim.models.word2vec import LineSentence, Word2Vec

from fastcbow.system.progress import log

from . import corpora

if TYPE_CHECKING:
    from .trainer import Trainer

SMALLEST_JOB = 2_000_000  # examples. gensim takes about a second for these, and compiling takes several.
_EXAMPLES_FOR_A_WORD = 4  # with fewer, copying the weights would take longer than training

# No longer called, so a model that has its own must be left to gensim.
_BYPASSED = (
    "_scan_vocab", "_do_train_job", "_do_train_epoch", "_job_producer", "_worker_loop", "_worker_loop_corpusfile",
)  # fmt: skip
NEEDED = (
    *_BYPASSED,
    "scan_vocab",
    "_train_epoch",
    "_train_epoch_corpusfile",
    "_get_next_alpha",
    "_log_epoch_end",
)
_GENSIMS = {name: getattr(Word2Vec, name) for name in NEEDED if hasattr(Word2Vec, name)}


@dataclasses.dataclass
class _Kept:
    """What lasts from the scan to the last epoch. In the model itself it would be saved with it."""

    encoded: corpora.Encoded | None = None
    trainer: "Trainer | None" = None
    falls_back: bool = False


_kept: "weakref.WeakKeyDictionary[Any, _Kept]" = weakref.WeakKeyDictionary()


def _overridden(model: Any) -> str | None:
    return next(
        (n for n in _BYPASSED if getattr(getattr(model, n), "__func__", None) is not _GENSIMS[n]), None
    )


def _examples(model: Any, words: float) -> float:
    return words * (model.epochs or 1) * (model.window if model.sg else 1)


def scan_vocab(
    model: Any, corpus_iterable: Any = None, corpus_file: Any = None, *more: Any, **options: Any
) -> tuple[int, int]:
    corpus = LineSentence(corpus_file) if corpus_file else corpus_iterable
    is_ours = not (model.max_vocab_size or _overridden(model))  # that limit prunes in the middle of the scan
    if type(corpus) in (list, tuple) and corpus and isinstance(corpus[0], str):
        is_ours = False  # gensim's scan warns of text that was not split
    is_worth_it = is_ours and _examples(model, corpora.words_in(corpus) or 0) >= SMALLEST_JOB
    if is_worth_it and (encoded := corpora.encoded_once(corpus, model.workers)):
        _kept[model] = _Kept(encoded)
        model.raw_vocab = collections.defaultdict(
            int, zip(encoded.keys, encoded.counts.tolist(), strict=True)
        )
        return encoded.words, encoded.rows
    return _GENSIMS["scan_vocab"](model, corpus_iterable, corpus_file, *more, **options)


def _new_trainer(model: Any, corpus: Any, total_examples: int | None, total_words: int | None) -> "Trainer":
    """A ValueError says why the engine cannot do it."""
    if name := _overridden(model):
        raise ValueError(f"{type(model).__name__} has its own {name}")
    if not (model.sg or model.cbow_mean):
        raise ValueError("cbow_mean is 0")
    in_a_row = model.corpus_total_words / model.corpus_count if model.corpus_count else 0
    words = corpora.words_in(corpus) or total_words or (total_examples or 0) * (in_a_row or 20)
    if SMALLEST_JOB and _examples(model, words) < max(SMALLEST_JOB, _EXAMPLES_FOR_A_WORD * len(model.wv)):
        raise ValueError("the job is so small that gensim is done sooner")
    from .trainer import Trainer  # loads Numba

    return Trainer(model, max(1, int(words)))


def _epoch(
    model: Any,
    corpus: Iterable[Any],
    by_gensim: Callable[[], tuple[int, int, int]],
    is_file: bool,
    cur_epoch: int = 0,
    total_examples: int | None = None,
    total_words: int | None = None,
    callbacks: Iterable[Any] = (),
    **_: Any,
) -> tuple[int, int, int]:
    """Returns the words trained on, the words read, and the number of jobs."""
    started, kept = time.perf_counter(), _kept.pop(model, _Kept())
    if cur_epoch == 0:
        kept = _Kept(kept.encoded)
    # A callback may change anything: weights, options or the corpus.
    if not kept.falls_back and (kept.trainer is None or callbacks):
        try:
            kept.trainer = None  # frees its memory first
            kept.trainer = _new_trainer(model, corpus, total_examples, total_words)
        except ValueError as reason:
            log.info("gensim trains this model itself: %s.", reason)
            kept = _Kept(falls_back=True)
        else:
            kept.encoded = corpora.encoded_once(corpus, model.workers, kept.encoded)
    if kept.trainer is None:
        result = by_gensim()
    else:
        rows = words = trained = 0
        for block in [kept.encoded] if kept.encoded else corpora.blocks(corpus):
            before, size = (rows, block.rows) if total_examples else (words, block.words)
            total = total_examples or total_words or 1
            trained += kept.trainer.train(model, block, cur_epoch, before / total, (before + size) / total)
            rows, words = rows + block.rows, words + block.words
        kept.trainer.hand_back(model)
        result, seconds = (trained, words, 1), time.perf_counter() - started
        model.total_train_time += seconds
        model._log_epoch_end(cur_epoch, rows, total_examples, words, total_words, trained, seconds, is_file)
    if cur_epoch + 1 < model.epochs:
        _kept[model] = kept
    return result


def _train_epoch(model: Any, data_iterable: Any, **options: Any) -> tuple[int, int, int]:
    return _epoch(
        model,
        data_iterable,
        lambda: _GENSIMS["_train_epoch"](model, data_iterable, **options),
        False,
        **options,
    )


def _train_epoch_corpusfile(model: Any, corpus_file: Any, **options: Any) -> tuple[int, int, int]:
    def by_gensim() -> tuple[int, int, int]:
        return _GENSIMS["_train_epoch_corpusfile"](model, corpus_file, **options)

    if not options.get("total_words"):
        return by_gensim()  # which refuses that
    return _epoch(model, LineSentence(corpus_file), by_gensim, True, **options)


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    method.__name__: method for method in (scan_vocab, _train_epoch, _train_epoch_corpusfile)
}

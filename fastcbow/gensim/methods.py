"""The methods that replace gensim's, and when they leave the work to those."""

import collections
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models.word2vec import LineSentence, Word2Vec, logger

from fastcbow.system.machine import usable_cores
from fastcbow.system.progress import log

from . import corpora

if TYPE_CHECKING:
    from .trainer import Trainer

SMALLEST_JOB = 2_000_000  # examples. gensim takes about a second for these, and compiling takes several.
_EXAMPLES_PER_WORD = 4  # with fewer, copying the weights would take longer than training

# No longer called, so a model that has its own must be left to gensim.
_BYPASSED = ("_do_train_job", "_do_train_epoch", "_job_producer", "_worker_loop", "_worker_loop_corpusfile")
_EPOCHS = ("_train_epoch", "_train_epoch_corpusfile")
NEEDED = (
    *_BYPASSED,
    *_EPOCHS,
    "_scan_vocab",
    "make_cum_table",
    "_get_next_alpha",
    "_log_progress",
    "_log_epoch_end",
)
_GENSIMS = {name: getattr(Word2Vec, name) for name in NEEDED if hasattr(Word2Vec, name)}

Counts = tuple[int, int, int]  # the words trained on, the words read, and the number of jobs


class _State:
    """What lasts from the scan to the last epoch. In the model itself it would be saved with it.

    Threads that train one model at the same time share its trainer, and so its weights.
    """

    def __init__(self) -> None:
        self.lock, self.epochs_under_way, self.is_decided = threading.Lock(), 0, False
        self.trainer: Trainer | None = None  # None where gensim trains
        self.encoded: dict[int, corpora.Encoded | None] = {}  # by thread


_states: "weakref.WeakKeyDictionary[Any, _State]" = weakref.WeakKeyDictionary()


def _overridden(model: Any, names: Iterable[str], methods: dict[str, Any]) -> str | None:
    return next((n for n in names if getattr(getattr(model, n), "__func__", None) is not methods[n]), None)


def _examples(model: Any, words: float) -> float:
    return words * (model.epochs or 1) * (model.window if model.sg else 1)


def _threads(model: Any) -> int:
    """With `workers=-1`, gensim itself would train nothing."""
    if model.workers < 1:
        model.workers = usable_cores()
    return min(model.workers, usable_cores())


def _scan_vocab(model: Any, sentences: Any, progress_per: int, trim_rule: Any) -> tuple[int, int]:
    # max_vocab_size prunes in the middle of the scan, and gensim's scan warns of text that was not split.
    is_unsplit = type(sentences) in (list, tuple) and sentences and isinstance(sentences[0], str)
    is_ours = not (model.max_vocab_size or is_unsplit or _overridden(model, _BYPASSED, _GENSIMS))
    is_worth_it = is_ours and _examples(model, corpora.words_in(sentences) or 0) >= SMALLEST_JOB
    if is_worth_it and (encoded := corpora.encoded_once(sentences, _threads(model))):
        _states.setdefault(model, _State()).encoded[threading.get_ident()] = encoded
        model.raw_vocab = collections.defaultdict(
            int, zip(encoded.keys, encoded.counts.tolist(), strict=True)
        )
        line = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
        logger.info(line, encoded.rows, encoded.words, len(encoded.keys))
        return encoded.words, encoded.rows
    return _GENSIMS["_scan_vocab"](model, sentences, progress_per, trim_rule)


def _cumulative_shares(model: Any) -> np.ndarray:
    sums = np.cumsum(model.wv.expandos["count"][: len(model.wv)] ** float(model.ns_exponent))
    return sums / sums[-1]


def make_cum_table(model: Any, domain: int = 2**31 - 1) -> None:
    """gensim's table for drawing negative samples, without its loop over the words."""
    if len(model.wv.expandos.get("count", ())) >= len(model.wv) > 0:
        model.cum_table = np.rint(_cumulative_shares(model) * domain).astype(np.uint32)
    else:
        _GENSIMS["make_cum_table"](model, domain)


def _has_usual_cum_table(model: Any) -> bool:
    table = model.cum_table
    if not len(table) == len(model.wv.expandos.get("count", ())) == len(model.wv):
        return False
    return bool(np.abs(table - _cumulative_shares(model) * table[-1]).max() <= 2)


def _new_trainer(model: Any, corpus: Any, total_examples: int | None, total_words: int | None) -> "Trainer":
    """A ValueError says why the engine cannot do it."""
    if name := _overridden(model, _BYPASSED, _GENSIMS):
        raise ValueError(f"{type(model).__name__} has its own {name}")
    threads = _threads(model)
    if not (model.sg or model.cbow_mean):
        raise ValueError("cbow_mean is 0")
    per_row = (model.corpus_total_words or 0) / model.corpus_count if model.corpus_count else 0
    words = corpora.words_in(corpus) or total_words or (total_examples or 0) * (per_row or 20)
    if SMALLEST_JOB and _examples(model, words) < max(SMALLEST_JOB, _EXAMPLES_PER_WORD * len(model.wv)):
        raise ValueError("the job is so small that gensim is done sooner")
    if model.negative and not _has_usual_cum_table(model):
        raise ValueError("its cum_table does not follow its counts")
    from .trainer import Trainer  # loads Numba

    return Trainer(model, max(1, int(words)), threads)


def _epoch(
    model: Any,
    corpus: Iterable[Any],
    by_gensim: Callable[[], Counts],
    epoch: int,
    totals: tuple[int | None, int | None],
    callbacks: Iterable[Any],
    report_delay: float,
    is_file: bool,
) -> Counts:
    state, thread = _states.setdefault(model, _State()), threading.get_ident()
    # Between epochs, a callback or a subclass may change anything: weights, options or the corpus.
    may_differ = epoch == 0 or callbacks or _overridden(model, _EPOCHS, REPLACEMENTS)
    with state.lock:
        if not state.epochs_under_way and (
            epoch == 0 or not state.is_decided or (state.trainer and may_differ)
        ):
            state.trainer, state.is_decided = None, True  # frees its memory first
            try:
                state.trainer = _new_trainer(model, corpus, *totals)
            except ValueError as reason:
                log.info("gensim trains this model itself: %s.", reason)
        state.epochs_under_way += 1
    try:
        if state.trainer is None:
            return by_gensim()
        if may_differ or thread not in state.encoded:
            state.encoded[thread] = corpora.encoded_once(corpus, _threads(model), state.encoded.get(thread))
        blocks = [encoded] if (encoded := state.encoded[thread]) else corpora.blocks(corpus)
        return _train_on(model, state.trainer, blocks, epoch, *totals, report_delay, is_file)
    finally:
        with state.lock:
            state.epochs_under_way -= 1
            if epoch + 1 >= model.epochs:
                state.encoded.pop(thread, None)
                if not state.epochs_under_way:
                    state.trainer, state.is_decided = None, False


def _train_on(
    model: Any,
    trainer: "Trainer",
    blocks: Iterable[corpora.Encoded],
    epoch: int,
    total_examples: int | None,
    total_words: int | None,
    report_delay: float,
    is_file: bool,
) -> Counts:
    """One epoch, with gensim's own lines in the log."""
    started, next_report, total = time.perf_counter(), report_delay, total_examples or total_words or 1
    done = np.zeros(3, np.int64)  # rows, words, and the words that subsampling keeps
    try:
        for block in blocks:
            sizes = np.array([block.rows, block.words, trainer.kept_words(model, block)])
            start, stop = (counts[0 if total_examples else 1] / total for counts in (done, done + sizes))
            for share in trainer.train(model, block, epoch, start, stop):
                if (seconds := time.perf_counter() - started) >= next_report:
                    rows, words, kept = done + share * sizes
                    progress = rows, total_examples, words, total_words, kept, seconds
                    model._log_progress(None, queue.Queue(), epoch, *progress)
                    next_report = seconds + report_delay
            done += sizes
    finally:
        trainer.copy_weights_to(model)
    (rows, words, kept), seconds = done.tolist(), time.perf_counter() - started
    model.total_train_time += seconds
    model._log_epoch_end(epoch, rows, total_examples, words, total_words, kept, seconds, is_file)
    return kept, words, 1


def _train_epoch(
    model: Any,
    data_iterable: Any,
    cur_epoch: int = 0,
    total_examples: int | None = None,
    total_words: int | None = None,
    queue_factor: int = 2,
    report_delay: float = 1.0,
    callbacks: Iterable[Any] = (),
) -> Counts:
    totals, errors = (total_examples, total_words), []

    def rows() -> Iterator[Any]:
        """gensim hangs if one of its threads fails: on a row that is an array, or on an error in the iterable."""
        try:
            yield from (list(row) if hasattr(row, "__array__") else row for row in data_iterable)
        except Exception as error:
            errors.append(error)

    def by_gensim() -> Counts:
        given = data_iterable if _overridden(model, ["_job_producer"], _GENSIMS) else rows()
        counts = _GENSIMS["_train_epoch"](
            model, given, cur_epoch, *totals, queue_factor, report_delay, callbacks
        )
        if errors:
            raise errors[0]
        return counts

    return _epoch(model, data_iterable, by_gensim, cur_epoch, totals, callbacks, report_delay, False)


def _train_epoch_corpusfile(
    model: Any,
    corpus_file: Any,
    cur_epoch: int = 0,
    total_examples: int | None = None,
    total_words: int | None = None,
    callbacks: Iterable[Any] = (),
    **options: Any,
) -> Counts:
    path, totals = os.fspath(corpus_file), (total_examples, total_words)  # gensim hangs on a Path

    def by_gensim() -> Counts:
        return _GENSIMS["_train_epoch_corpusfile"](model, path, cur_epoch, *totals, callbacks, **options)

    if not total_words:
        return by_gensim()  # which refuses that
    return _epoch(model, LineSentence(path), by_gensim, cur_epoch, totals, callbacks, 1.0, True)


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    method.__name__: method for method in (_scan_vocab, make_cum_table, _train_epoch, _train_epoch_corpusfile)
}

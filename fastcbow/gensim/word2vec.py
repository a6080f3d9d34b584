"""The methods that replace gensim's, when they leave the work to those, and the class and the patch that use them."""

import collections
import contextlib
import copy
import functools
import inspect
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import gensim
import numpy as np
from gensim.models.word2vec import LineSentence, logger
from gensim.models.word2vec import Word2Vec as Original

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
_VOCABULARY = ("_scan_vocab", "prepare_vocab", "make_cum_table")
_CALLED = ("_get_next_alpha", "_log_progress", "_log_epoch_end")
_ORIGINALS: dict[str, Any] = {
    name: getattr(Original, name, None) for name in _BYPASSED + _EPOCHS + _VOCABULARY + _CALLED
}

Counts = tuple[int, int, int]  # the words trained on, the words read, and the number of jobs


class _State:
    """What lasts from the scan to the last epoch. In the model itself it would be saved with it.

    Threads that train one model at the same time share its trainer, and so its weights.
    """

    def __init__(self) -> None:
        self.lock, self.epochs_under_way, self.is_decided = threading.Lock(), 0, False
        self.trainer: Trainer | None = None  # None where gensim trains
        self.encoded: dict[int, corpora.EncodedRows | None] = {}  # by thread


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
    is_ours = not (model.max_vocab_size or is_unsplit or _overridden(model, _BYPASSED, _ORIGINALS))
    is_worth_it = is_ours and _examples(model, corpora.estimated_words(sentences) or 0) >= SMALLEST_JOB
    if is_worth_it and (encoded := corpora.encode_whole(sentences, _threads(model))):
        _states.setdefault(model, _State()).encoded[threading.get_ident()] = encoded
        counts = zip(encoded.keys, encoded.counts.tolist(), strict=True)
        model.raw_vocab = collections.defaultdict(int, counts)
        line = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"
        logger.info(line, encoded.rows, encoded.words, len(encoded.keys))
        return encoded.words, encoded.rows
    return _ORIGINALS["_scan_vocab"](model, sentences, progress_per, trim_rule)


@functools.wraps(Original.prepare_vocab)
def prepare_vocab(model: Any, *arguments: Any, **options: Any) -> Any:
    """gensim's, which spends most of its time checking the same array's type for each word."""
    wv, checked = model.wv, model.wv.set_vecattr

    def set_vecattr(key: Any, name: str, value: Any) -> None:
        if len(values := wv.expandos.get(name, ())) == len(wv.index_to_key):
            values[wv.get_index(key)] = value
        else:
            checked(key, name, value)

    wv.set_vecattr = set_vecattr
    try:
        return _ORIGINALS["prepare_vocab"](model, *arguments, **options)
    finally:
        del wv.set_vecattr


def _cumulative_shares(model: Any) -> np.ndarray:
    sums = np.cumsum(model.wv.expandos["count"][: len(model.wv)] ** float(model.ns_exponent))
    return sums / sums[-1]


def make_cum_table(model: Any, domain: int = 2**31 - 1) -> None:
    """gensim's table for drawing negative samples, without its loop over the words."""
    if len(model.wv.expandos.get("count", ())) >= len(model.wv) > 0:
        model.cum_table = np.rint(_cumulative_shares(model) * domain).astype(np.uint32)
    else:
        _ORIGINALS["make_cum_table"](model, domain)


def _has_usual_cum_table(model: Any) -> bool:
    table = model.cum_table
    if not len(table) == len(model.wv.expandos.get("count", ())) == len(model.wv):
        return False
    return bool(np.abs(table - _cumulative_shares(model) * table[-1]).max() <= 2)


def _new_trainer(model: Any, corpus: Any, call: SimpleNamespace) -> "Trainer":
    """A ValueError says why the engine cannot do it."""
    if name := _overridden(model, _BYPASSED, _ORIGINALS):
        raise ValueError(f"{type(model).__name__} has its own {name}")
    threads = _threads(model)
    if not (model.sg or model.cbow_mean):
        raise ValueError("cbow_mean is 0")
    per_row = (model.corpus_total_words or 0) / model.corpus_count if model.corpus_count else 0
    words = (
        corpora.estimated_words(corpus) or call.total_words or (call.total_examples or 0) * (per_row or 20)
    )
    if SMALLEST_JOB and _examples(model, words) < max(SMALLEST_JOB, _EXAMPLES_PER_WORD * len(model.wv)):
        raise ValueError("the job is so small that gensim is done sooner")
    if model.negative and not _has_usual_cum_table(model):
        raise ValueError("its cum_table does not follow its counts")
    from .trainer import Trainer  # loads Numba

    return Trainer(model, max(1, int(words)), threads)


def _arguments_of(call: functools.partial[Counts]) -> SimpleNamespace:
    """Under the names, and with the defaults, of gensim's own method."""
    bound = inspect.signature(call.func).bind(*call.args, **call.keywords)
    bound.apply_defaults()
    return SimpleNamespace(**{"corpus_file": None, "report_delay": 1.0} | bound.arguments)


def _epoch(
    model: Any, corpus: Iterable[Any], call: SimpleNamespace, by_gensim: Callable[[], Counts]
) -> Counts:
    state, thread = _states.setdefault(model, _State()), threading.get_ident()
    # Between epochs, a callback or a subclass may change anything: weights, options or the corpus.
    may_differ = call.cur_epoch == 0 or call.callbacks or _overridden(model, _EPOCHS, _REPLACEMENTS)
    with state.lock:
        is_stale = call.cur_epoch == 0 or not state.is_decided or (state.trainer and may_differ)
        if is_stale and not state.epochs_under_way:
            state.trainer, state.is_decided = None, True  # frees its memory first
            try:
                state.trainer = _new_trainer(model, corpus, call)
            except ValueError as reason:
                log.info("gensim trains this model itself: %s.", reason)
        state.epochs_under_way += 1
    try:
        if state.trainer is None:
            return by_gensim()
        if may_differ or thread not in state.encoded:
            state.encoded[thread] = corpora.encode_whole(corpus, _threads(model), state.encoded.get(thread))
        encoded = state.encoded[thread]
        return state.trainer.epoch(model, [encoded] if encoded else corpora.blocks(corpus), call)
    finally:
        with state.lock:
            state.epochs_under_way -= 1
            if call.cur_epoch + 1 >= model.epochs:
                state.encoded.pop(thread, None)
                if not state.epochs_under_way:
                    state.trainer, state.is_decided = None, False


def _train_epoch(model: Any, data_iterable: Any, *more: Any, **options: Any) -> Counts:
    errors = []

    def rows() -> Iterator[Any]:
        """gensim hangs if one of its threads fails: on a row that is an array, or on an error in the iterable."""
        try:
            yield from (list(row) if hasattr(row, "__array__") else row for row in data_iterable)
        except Exception as error:
            errors.append(error)

    given = data_iterable if _overridden(model, ["_job_producer"], _ORIGINALS) else rows()
    by_gensim = functools.partial(_ORIGINALS["_train_epoch"], model, given, *more, **options)
    counts = _epoch(model, data_iterable, _arguments_of(by_gensim), by_gensim)
    if errors:
        raise errors[0]
    return counts


def _train_epoch_corpusfile(model: Any, corpus_file: Any, *more: Any, **options: Any) -> Counts:
    path = os.fspath(corpus_file)  # gensim hangs on a Path
    by_gensim = functools.partial(_ORIGINALS["_train_epoch_corpusfile"], model, path, *more, **options)
    if not (call := _arguments_of(by_gensim)).total_words:
        return by_gensim()  # which refuses that
    return _epoch(model, LineSentence(path), call, by_gensim)


_REPLACEMENTS = {name: globals()[name] for name in _VOCABULARY + _EPOCHS}


def _replacements() -> dict[str, Any]:
    if missing := [name for name in _ORIGINALS if not hasattr(Original, name)]:
        warnings.warn(
            f"gensim {gensim.__version__} has no Word2Vec.{missing[0]}, so gensim trains at its own speed; "
            "upgrade fastcbow, or install gensim 4.3.3 to 4.4",
            stacklevel=3,
        )
        return {}
    return _REPLACEMENTS


class Word2Vec(Original):
    """`gensim.models.Word2Vec`, with its scan of the vocabulary and its epochs done by fastcbow."""

    @classmethod
    def load(cls, *arguments: Any, **options: Any) -> Any:
        """Open a model that this class or gensim's saved, to continue training at speed."""
        model = super().load(*arguments, **options)
        if type(model) is Original:
            model.__class__ = Word2Vec
        return model

    def __reduce_ex__(self, protocol: Any) -> Any:
        """What is saved must open where only gensim is installed."""
        if type(self) is Word2Vec:
            return object.__new__, (Original,), vars(self)
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> "Word2Vec":
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, copies: dict[int, Any]) -> "Word2Vec":
        copies[id(self)] = twin = object.__new__(type(self))
        twin.__dict__.update(copy.deepcopy(vars(self), copies))
        return twin


for _name, _method in _replacements().items():
    setattr(Word2Vec, _name, _method)


class _Patch(contextlib.ExitStack):
    def undo(self) -> None:
        self.close()


def patch() -> _Patch:
    """Make gensim's own `Word2Vec` train as ours does, also in libraries that have imported it already.

    To end that, call `undo()` on the result, or use it in a `with` block.
    """
    undoing = _Patch()
    for name, method in _replacements().items():
        undoing.callback(setattr, Original, name, getattr(Original, name))
        setattr(Original, name, method)
    return undoing

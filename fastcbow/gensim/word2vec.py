"""gensim's `Word2Vec`. The methods that do much work are written in the modules beside this one."""

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from fastcbow.system.files import PathLike
from fastcbow.vectors.formats.gensim_reading import WORD2VEC

from . import predicting, scanning, tables, training, vocabulary, weights
from .callbacks import CallbackAny2Vec
from .checks import checked_corpus, refuse_private_methods
from .keyedvectors import KeyedVectors
from .logs import logger
from .presets import Preset
from .saveload import SaveLoad
from .scanning import TrimRule
from .sentences import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from .unsaved import fixed_corpus

__all__ = ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]  # as in gensim's module

Constructor = TypeVar("Constructor", bound=Callable[..., None])


def _noting_given_names(constructor: Constructor) -> Constructor:
    """Let a constructor find the names of the arguments that it was given in `self._given_names`.

    A preset fills in only the others, and a value alone does not show whether it is a default.
    """
    names = list(inspect.signature(constructor).parameters)[1:]

    @functools.wraps(constructor)
    def wrapper(self: Any, *arguments: Any, **options: Any) -> None:
        self._given_names = {*names[: len(arguments)], *options}
        constructor(self, *arguments, **options)

    return cast(Constructor, wrapper)


class _ClassOnlyMethod(classmethod):
    """Refuses `model.load(path)`, which looks as if it would fill `model` and does not."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is not None:
            raise AttributeError(
                "load returns a new model, so call it on the class: model = Word2Vec.load(path)"
            )
        return super().__get__(instance, owner)


class Word2Vec(SaveLoad, gensim_class=WORD2VEC):
    """Trains word vectors, with the interface and the defaults of gensim 4. The vectors are in `wv`.

    Given a corpus, the constructor builds the vocabulary and trains. Otherwise call `build_vocab` and `train`.

    sentences: lists of tokens, in anything that can be read several times. A token is any hashable value.
    corpus_file: in place of `sentences`, the path of a text file with a sentence on each line.
    vector_size: the numbers in each vector.
    alpha, min_alpha: the learning rate at the start and at the end.
    window: the context words on each side.
    min_count: leave out words that occur less often.
    max_vocab_size: while counting, drop rare words whenever there are more than this many, to save memory.
    sample: subsample words that are more frequent than this share. 0 keeps all.
    seed: with `workers=1`, the same seed gives the same vectors.
    workers: the threads, up to the number of cores. -1 takes all cores.
    sg: 1 for skip-gram, 0 for CBOW.
    hs: 1 for hierarchical softmax.
    negative: the negative samples for each example. 0 turns negative sampling off.
    ns_exponent: negatives are drawn by their count to this power.
    cbow_mean: 1 averages the context's vectors, and 0 adds them up.
    epochs: the passes over the corpus.
    null_word: add the word "\\0" to the vocabulary.
    trim_rule: a function of (word, count, min_count) that returns `RULE_KEEP`, `RULE_DISCARD` or
        `RULE_DEFAULT`, from `fastcbow.gensim.utils`. It is not stored.
    sorted_vocab: put the most frequent words first.
    compute_loss: add up the loss, for `get_latest_training_loss`.
    callbacks: instances of `CallbackAny2Vec`. They are not stored.
    comment: anything to store with the model.
    max_final_vocab: raise `min_count` until at most this many words are left.
    shrink_windows: draw each example's window from 1 to `window`.
    batch_words: a text of fewer words trains at one learning rate for a whole epoch.
    hashfxn: accepted for gensim's sake, and ignored.
    preset: one of fastcbow's recipes: "quality", "fast", "items" or "classic". It chooses the options that you
        do not give, and `wv` holds its exported vectors.

    Raises a TypeError if the corpus cannot be read several times, and a RuntimeError if no word is frequent enough.
    """

    syn1: np.ndarray  # the output weights of hierarchical softmax
    syn1neg: np.ndarray  # and of negative sampling
    _given_names: set[str]
    _preset: Preset | None = None

    @_noting_given_names
    def __init__(
        self,
        sentences: Iterable[Iterable[Hashable]] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        preset: str | None = None,
    ) -> None:
        given_names = vars(self).pop("_given_names")
        self.vector_size = int(vector_size)
        self.layer1_size = self.vector_size
        self.alpha = float(alpha)
        self.min_alpha = float(min_alpha)
        self.window = int(window)
        self.shrink_windows = bool(shrink_windows)
        self.sg = int(sg)
        self.hs = int(hs)
        self.negative = int(negative)
        self.ns_exponent = ns_exponent
        self.cbow_mean = int(cbow_mean)
        self.sample = sample
        self.epochs = epochs
        self.seed = seed
        self.workers = int(workers)
        self.compute_loss = bool(compute_loss)
        self.min_count = min_count
        self.max_vocab_size = max_vocab_size
        self.max_final_vocab = max_final_vocab
        self.sorted_vocab = sorted_vocab
        self.null_word = null_word
        self.hashfxn = hashfxn
        self.batch_words = batch_words
        self.comment = comment
        if preset is not None:
            self._preset = Preset.start(preset, self, given_names)
        self._start_untrained()

        if sentences is not None or corpus_file is not None:
            may_change_corpus = callbacks or type(self) is not Word2Vec
            with contextlib.nullcontext() if may_change_corpus else fixed_corpus(self):
                self._build_and_train(sentences, corpus_file, trim_rule, callbacks)
        elif trim_rule is not None or callbacks:
            logger.warning(
                "Without a corpus, trim_rule and callbacks are ignored; pass them to build_vocab and train."
            )
        self.add_lifecycle_event("created", params=str(self))

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        refuse_private_methods(cls, cls.__name__)

    def _start_untrained(self) -> None:
        if not hasattr(self, "wv"):  # a subclass may bring its own
            self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)  # factors of each word's learning rate; one serves all
        self.random = np.random.RandomState(self.seed)
        self.raw_vocab: dict[Any, int] | None = None
        self.cum_table: np.ndarray | None = None
        self.corpus_count = 0
        self.corpus_total_words = 0
        self.train_count = 0
        self.total_train_time = 0.0
        self.running_training_loss = 0.0
        self.min_alpha_yet_reached = self.alpha

    def _build_and_train(
        self, sentences: Any, corpus_file: Any, trim_rule: TrimRule | None, callbacks: Sequence[Any]
    ) -> None:
        checked_corpus(sentences, corpus_file, passes=self.epochs + 1)
        self.build_vocab(corpus_iterable=sentences, corpus_file=corpus_file, trim_rule=trim_rule)
        self.train(
            corpus_iterable=sentences,
            corpus_file=corpus_file,
            total_examples=self.corpus_count,
            total_words=self.corpus_total_words,
            epochs=self.epochs,
            compute_loss=self.compute_loss,
            callbacks=callbacks,
        )

    @property
    def preset(self) -> str | None:
        """The name of the model's preset, or None if it trains as gensim does."""
        return self._preset.options.preset if self._preset else None

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={self.alpha}>"

    # The vocabulary

    def build_vocab(
        self,
        corpus_iterable: Iterable[Iterable[Hashable]] | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        """Count a corpus's words, choose the vocabulary, and make untrained weights for it.

        corpus_iterable: lists of tokens. They are read once.
        corpus_file: in place of those, the path of a text file with a sentence on each line.
        update: add the new words to the vocabulary, and keep the weights. Otherwise the model starts anew.
        progress_per: the sentences between lines of progress in the log.
        keep_raw_vocab: keep the counts of all words in `raw_vocab`.
        trim_rule: as for the constructor.
        kwargs: passed on to `prepare_vocab`.

        Raises a TypeError unless exactly one corpus is given, and a RuntimeError if there is nothing to update.
        """
        checked_corpus(corpus_iterable, corpus_file, passes=1)
        self.corpus_total_words, self.corpus_count = self.scan_vocab(
            corpus_iterable=corpus_iterable,
            corpus_file=corpus_file,
            progress_per=progress_per,
            trim_rule=trim_rule,
        )
        self._prepare(update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **kwargs)
        self.add_lifecycle_event("build_vocab", update=update, trim_rule=str(trim_rule))

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Do what `build_vocab` does, with counts that you have already.

        word_freq: each word's count.
        corpus_count: the number of sentences, if you know it.
        keep_raw_vocab, trim_rule, update: as for `build_vocab`.
        """
        self.raw_vocab = dict(word_freq)
        self.corpus_count = corpus_count or 0
        logger.info("the given counts have %i word types", len(self.raw_vocab))
        self._prepare(update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule)

    def _prepare(self, update: bool, **options: Any) -> None:
        report = self.prepare_vocab(update=update, **options)
        self.estimate_memory(vocab_size=report["num_retained_words"])
        if not options.get("dry_run"):
            self.prepare_weights(update=update)

    def prepare_weights(self, update: bool = False) -> None:
        """Make untrained weights for all words, or with `update` for the new ones. It ends `build_vocab`."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Share another model's vocabulary, and start with untrained weights. Neither may add words afterwards."""
        self.wv = KeyedVectors(self.vector_size)
        self.wv.index_to_key = other_model.wv.index_to_key
        self.wv.key_to_index = other_model.wv.key_to_index
        self.wv.expandos = other_model.wv.expandos
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.cum_table = other_model.cum_table
        self.corpus_count = other_model.corpus_count
        self.init_weights()

    scan_vocab = scanning.scan_vocab
    prepare_vocab = vocabulary.prepare_vocab
    add_null_word = vocabulary.add_null_word
    create_binary_tree = tables.create_binary_tree
    make_cum_table = tables.make_cum_table
    init_weights = weights.init_weights
    update_weights = weights.update_weights
    estimate_memory = weights.estimate_memory

    # Training and predicting

    train = training.train
    predict_output_word = predicting.predict_output_word
    score = predicting.score

    def get_latest_training_loss(self) -> float:
        """Return the loss, summed over the latest call of `train` so far. It needs `compute_loss=True`."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        """Compute the vectors' lengths, or with `replace` scale all vectors to length 1. It is deprecated."""
        warnings.warn(
            "init_sims is not needed; use wv.get_vector(key, norm=True)", DeprecationWarning, stacklevel=2
        )
        if replace:
            self.wv.unit_normalize_all()
        self.wv.fill_norms()

    # Saving and converting

    @_ClassOnlyMethod
    def load(cls: Any, /, fname: Any, mmap: str | None = None, rethrow: bool = False) -> Any:
        """Open a model that `save` wrote, here or in gensim 4, to use or train further.

        No code from the file is run.

        fname: a path or URL, compressed if it ends in ".gz" or ".bz2", or an open binary file.
        mmap: "r" maps the arrays that have files of their own. Training copies them, and leaves the files alone.
        rethrow: accepted for gensim's sake, and ignored.

        A saved `Doc2Vec` or `FastText` gives an object with only its vectors, in `wv` and `dv`.
        Raises an AttributeError for a file of vectors alone, and a ValueError for one that cannot be read.
        """
        loaded = super().load(fname, mmap)
        if isinstance(loaded, KeyedVectors):
            raise AttributeError(f"{fname} holds only vectors, and no model; open it with KeyedVectors.load")
        return loaded

    def to_gensim(self) -> Any:
        """Return one of gensim's own `Word2Vec` that shares these weights. It needs gensim to be installed."""
        import gensim.models

        if gensim.models.Word2Vec is Word2Vec:  # `patch` stands in for gensim
            return self
        converted = object.__new__(gensim.models.Word2Vec)
        vars(converted).update(self.__getstate__(), wv=self.wv.to_gensim())
        return converted

    def __getstate__(self) -> dict[str, Any]:
        """Return the attributes as gensim's class has them, with any preset as plain data."""
        attributes = dict(vars(self))
        preset = attributes.pop("_preset", None)
        return attributes | preset.stored(self) if preset else attributes

    def _saved_attributes(self) -> dict[str, Any]:
        # Both libraries make the table anew, and neither trains with the function.
        return self.__getstate__() | {"cum_table": None, "hashfxn": hash}

    def _restore(self, attributes: dict[str, Any]) -> None:
        attributes = dict(attributes)
        attributes.pop("load", None)  # gensim's guard against `model.load`
        attributes.setdefault("shrink_windows", True)  # gensim 4.0 lacks it
        if preset := Preset.take_from(attributes):
            self._preset = preset
        vars(self).update(attributes)
        if not isinstance(self.wv, KeyedVectors):
            self.wv = KeyedVectors.from_gensim(self.wv)
        has_counts = len(self.wv) > 0 and "count" in self.wv.expandos
        if attributes.get("cum_table") is None and self.negative and has_counts:
            self.make_cum_table()

    __setstate__ = _restore

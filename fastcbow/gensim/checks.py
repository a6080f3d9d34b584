"""What `Word2Vec` refuses before it starts, with the types of error that gensim raises."""

import numbers
import types
from collections.abc import Iterable
from typing import Any

from fastcbow.system.files import compression_suffix

from .blocks import is_local_file
from .saveload import SaveLoad
from .sentences import LineSentence

# gensim's Word2Vec calls these while it counts and trains. Nothing here would call them.
PRIVATE_METHODS = (
    "_check_corpus_sanity",
    "_check_training_sanity",
    "_clear_post_train",
    "_do_train_epoch",
    "_do_train_job",
    "_get_next_alpha",
    "_get_thread_working_mem",
    "_job_producer",
    "_log_epoch_end",
    "_log_epoch_progress",
    "_log_progress",
    "_log_train_end",
    "_raw_word_count",
    "_scan_vocab",
    "_train_epoch",
    "_train_epoch_corpusfile",
    "_worker_loop",
    "_worker_loop_corpusfile",
)
_SAVING_METHODS = ("_load_specials", "_save_specials", "_smart_save")


def refuse_private_methods(model_or_class: object, class_name: str) -> None:
    """Raise a TypeError if it has one of gensim's private methods, which would be ignored."""
    for name in PRIVATE_METHODS + _SAVING_METHODS:
        if hasattr(model_or_class, name):
            raise TypeError(
                f"{class_name} overrides {name}, a private method of gensim's that fastcbow's Word2Vec never "
                "calls; use callbacks or override a public method, or subclass gensim's own Word2Vec"
            )


def checked_corpus(corpus_iterable: Any, corpus_file: Any, passes: int) -> Any:
    """Return the sentences of whichever was given, if they can be read so many times."""
    if (corpus_iterable is None) == (corpus_file is None):
        raise TypeError(
            "give the corpus either as an iterable of sentences or as corpus_file, and not as both"
        )
    if corpus_file is not None:
        if not is_local_file(corpus_file):
            raise TypeError(
                f"corpus_file must be the path of a file, and there is none at {corpus_file!r:.200}"
            )
        if compression_suffix(corpus_file):
            raise TypeError("corpus_file must not be compressed; pass LineSentence(path) as the sentences")
        return LineSentence(corpus_file)
    if not isinstance(corpus_iterable, Iterable):
        raise TypeError(f"the sentences must be an iterable of lists of tokens, not {corpus_iterable!r:.60}")
    if isinstance(corpus_iterable, types.GeneratorType) and passes > 1:
        raise TypeError(
            f"a generator can be read once, and this needs {passes} passes; pass a list, or an object whose "
            "__iter__ starts anew"
        )
    return corpus_iterable


def check_training(model: Any, epochs: Any, total_examples: Any, total_words: Any) -> None:
    """Raise an error if the model is not ready to train, or if an argument of `train` is missing."""
    if isinstance(model, SaveLoad):  # of our class, and not gensim's
        refuse_private_methods(model, "this model")
    if not isinstance(epochs, numbers.Integral) or epochs < 1:
        raise ValueError(
            f"train needs epochs of at least 1, not {epochs!r}; the usual is epochs=model.epochs"
        )
    if not model.wv.key_to_index:
        raise RuntimeError(
            "you must first build vocabulary before training the model; if you did, no word occurs "
            f"min_count={model.min_count} times"
        )
    if not len(model.wv.vectors):
        raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights()")
    if total_examples is None and total_words is None:
        raise ValueError(
            "train needs total_examples or total_words, to lower the learning rate on the way; for the corpus "
            "of build_vocab, pass total_examples=model.corpus_count"
        )
    if not model.hs and not model.negative:
        raise ValueError("with hs=0 and negative=0 there is nothing to train; set hs=1, or negative above 0")

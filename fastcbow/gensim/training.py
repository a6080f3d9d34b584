"""`Word2Vec.train`. It also serves gensim's own class, under `patch`."""

from collections.abc import Iterable, Sequence
from typing import Any

from .checks import check_training, checked_corpus
from .logs import logger
from .unsaved import unsaved_state_of


def train(
    model: Any,
    corpus_iterable: Iterable[Any] | None = None,
    corpus_file: Any = None,
    total_examples: int | None = None,
    total_words: int | None = None,
    epochs: int | None = None,
    start_alpha: float | None = None,
    end_alpha: float | None = None,
    word_count: int = 0,
    queue_factor: int = 2,
    report_delay: float = 1.0,
    compute_loss: bool = False,
    callbacks: Sequence[Any] = (),
) -> tuple[int, int]:
    """Train the weights on a corpus. Words that are not in the vocabulary are skipped.

    corpus_iterable, corpus_file: the corpus, as for `build_vocab`. Give one of them.
    total_examples, total_words: how many sentences or words it has. Give one of them, so that the learning
        rate can fall evenly. For the corpus of `build_vocab` they are `corpus_count` and `corpus_total_words`.
    epochs: the passes over the corpus. It must be given, and is usually `model.epochs`.
    start_alpha, end_alpha: the first and the last learning rate. They replace `alpha` and `min_alpha`.
    word_count, queue_factor: accepted for gensim's sake, and ignored.
    report_delay: the seconds between lines of progress in the log.
    compute_loss: add up the loss, for `get_latest_training_loss`.
    callbacks: instances of `CallbackAny2Vec`.

    Returns the number of words that survive subsampling on average, and the number that were read.
    Raises a RuntimeError if there is no vocabulary, a ValueError if a number is missing, and a TypeError if
    the corpus cannot be read so often. After a Ctrl-C, the model has the weights that training had reached.
    """
    check_training(model, epochs, total_examples, total_words)
    corpus = checked_corpus(corpus_iterable, corpus_file, passes=epochs or 1)
    from .loop import GensimLoop  # loads Numba

    with unsaved_state_of(model).lock:
        model.alpha = start_alpha or model.alpha
        model.min_alpha = end_alpha or model.min_alpha
        model.epochs = epochs
        model.compute_loss = compute_loss
        model.running_training_loss = 0.0
        _warn_of_likely_mistakes(model)
        loop = GensimLoop(
            model,
            corpus,
            total_sentences=total_examples,
            total_words=total_words,
            report_delay=report_delay,
            callbacks=callbacks,
        )
        return loop.train()


def _warn_of_likely_mistakes(model: Any) -> None:
    if model.hs and model.negative:
        logger.warning(
            "Both hierarchical softmax and negative sampling are activated. To train only one, set hs=0 or "
            "negative=0."
        )
    if model.alpha > model.min_alpha_yet_reached:
        logger.warning("Effective 'alpha' higher than previous training cycles")

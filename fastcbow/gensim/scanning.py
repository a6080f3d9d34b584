"""Counting the words of a corpus."""

import collections
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from .blocks import is_in_memory
from .logs import logger
from .sentences import LineSentence
from .unsaved import encode_and_keep
from .utils import RULE_DISCARD, RULE_KEEP

TrimRule = Callable[[Any, int, int], int | None]

_PROGRESS_LINE = "PROGRESS: at sentence #%i, processed %i words, keeping %i word types"


def scan_vocab(
    model: Any,
    corpus_iterable: Iterable[Any] | None = None,
    corpus_file: Any = None,
    progress_per: int = 10_000,
    workers: int | None = None,
    trim_rule: TrimRule | None = None,
) -> tuple[int, int]:
    """Count each word of a corpus into `raw_vocab`. This is the first step of `build_vocab`.

    The parameters are those of `build_vocab`, and `workers` is ignored.
    Returns the number of words and the number of sentences.
    """
    logger.info("collecting all words and their counts")
    corpus: Any = corpus_iterable if corpus_file is None else LineSentence(corpus_file)
    # max_vocab_size asks for little memory, and its result depends on the counts after each sentence.
    block = None if model.max_vocab_size else encode_and_keep(model, corpus)
    if block is None:
        words, sentences = _count_by_sentence(model, corpus, progress_per, trim_rule)
    else:
        if is_in_memory(corpus):
            _warn_if_not_split(next(iter(corpus), None))
        model.raw_vocab = collections.defaultdict(int, zip(block.keys, block.counts.tolist(), strict=True))
        words = block.words
        sentences = block.sentences
        logger.info(_PROGRESS_LINE, sentences, words, len(block.keys))
    logger.info(
        "collected %i word types from a corpus of %i raw words and %i sentences",
        len(model.raw_vocab),
        words,
        sentences,
    )
    return words, sentences


def _count_by_sentence(
    model: Any, corpus: Iterable[Any], progress_per: int, trim_rule: TrimRule | None
) -> tuple[int, int]:
    counts: collections.Counter[Hashable] = collections.Counter()
    words = 0
    sentences = 0
    min_count = 1  # of the words that survive the next pruning
    for sentence in corpus:
        if sentences == 0:
            _warn_if_not_split(sentence)
        if sentences % progress_per == 0:
            logger.info(_PROGRESS_LINE, sentences, words, len(counts))
        counts.update(iter(sentence))  # a dict would be taken for counts
        words += len(sentence)
        sentences += 1
        if model.max_vocab_size and len(counts) > model.max_vocab_size:
            before = len(counts)
            counts = collections.Counter(kept_words(counts, min_count, trim_rule))
            logger.info(
                "to save memory, dropped %i words with a count below %i", before - len(counts), min_count
            )
            min_count += 1
    model.raw_vocab = collections.defaultdict(int, counts)
    return words, sentences


def _warn_if_not_split(sentence: object) -> None:
    if isinstance(sentence, str):
        logger.warning(
            "Each 'sentences' item should be a list of words (usually unicode strings). The first is a string, "
            "so its characters will be the words."
        )


def kept_words(counts: dict[Any, int], min_count: int, trim_rule: TrimRule | None) -> dict[Any, int]:
    """Return the words that the rule keeps, with their counts. Where it does not decide, `min_count` does."""
    if trim_rule is None:
        return {word: count for word, count in counts.items() if count >= min_count}
    kept = {}
    for word, count in counts.items():
        answer = trim_rule(word, count, min_count)
        if answer == RULE_KEEP or (answer != RULE_DISCARD and count >= min_count):
            kept[word] = count
    return kept

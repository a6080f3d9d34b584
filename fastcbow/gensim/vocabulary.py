"""From the counts of a scan to the vocabulary, with each word's chance of surviving subsampling."""

import collections
import itertools
from typing import Any

import numpy as np

from .logs import logger
from .presets import preset_of
from .scanning import TrimRule, kept_words

CERTAIN = 2**32 - 1  # the `sample_int` of a word that is always kept
_NULL_WORD = "\0"
# Subsampling starts at words that have this many times the threshold's count.
_FIRST_SAMPLED = (3 + 5**0.5) / 2


def prepare_vocab(
    model: Any,
    update: bool = False,
    keep_raw_vocab: bool = False,
    trim_rule: TrimRule | None = None,
    min_count: int | None = None,
    sample: float | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Choose the vocabulary from `raw_vocab`. This is the second step of `build_vocab`.

    update, keep_raw_vocab, trim_rule: as for `build_vocab`.
    min_count, sample: use these in place of the model's own.
    dry_run: only report what would happen.

    Returns the counts `drop_unique`, `retain_total`, `downsample_unique`, `downsample_total` and
    `num_retained_words`.
    """
    if update and not len(model.wv.vectors):
        raise RuntimeError("there is no vocabulary to update yet; call build_vocab without update=True first")
    raw_vocab = model.raw_vocab
    min_count = min_count or model.min_count
    model.effective_min_count = max(min_count, _count_that_fits(raw_vocab, model.max_final_vocab))
    logger.info("Updating model with new vocabulary" if update else "Creating a fresh vocabulary")
    kept = kept_words(raw_vocab, model.effective_min_count, trim_rule)
    _record_choice(model, kept)

    if not dry_run:
        if not update:
            model.min_count = min_count
            model.sample = sample or model.sample
            _clear_words(model)
        _add_words(model.wv, kept, raw_vocab)
        if preset := preset_of(model):
            preset.fit_to_corpus(model)

    counts = np.array([*kept.values()], np.float64)
    chances = _keep_chances(counts, sample or model.sample)
    report = {
        "drop_unique": len(raw_vocab) - len(kept),
        "retain_total": sum(kept.values()),
        "downsample_unique": int(np.count_nonzero(chances < 1)),
        "downsample_total": int(counts @ chances),
        "num_retained_words": len(kept),
    }
    _record_subsampling(model, sample or model.sample, report)

    if not dry_run:
        rows = [*map(model.wv.key_to_index.__getitem__, kept)]
        model.wv.expandos["sample_int"][rows] = chances * CERTAIN
        if not keep_raw_vocab:
            model.raw_vocab = collections.defaultdict(int)
        _build_tables(model, sorts=model.sorted_vocab and not update)
    return report


def add_null_word(model: Any) -> None:
    """Add the word "\\0", which gensim's `Doc2Vec` uses for padding."""
    if _NULL_WORD not in model.wv.key_to_index:
        _add_words(model.wv, [_NULL_WORD], {_NULL_WORD: 1})


def _count_that_fits(raw_vocab: dict[Any, int], most_words: int | None) -> int:
    """Return the lowest `min_count` that leaves at most so many words."""
    if most_words is None:
        return 0
    if len(raw_vocab) <= most_words:
        return 1
    return sorted(raw_vocab.values(), reverse=True)[most_words] + 1


def _clear_words(model: Any) -> None:
    if preset := preset_of(model):
        preset.forget_training()
    wv = model.wv
    wv.index_to_key = []
    wv.key_to_index = {}
    wv.expandos = {}
    wv.vectors = np.zeros((0, wv.vector_size), np.float32)
    wv.norms = None


def _add_words(wv: Any, words: Any, counts: dict[Any, int]) -> None:
    """Append those of the words that are new. Then add `counts` to the counts of all words that `wv` has."""
    new_words = [word for word in words if word not in wv.key_to_index]
    wv.key_to_index.update(zip(new_words, itertools.count(len(wv.index_to_key))))
    wv.index_to_key.extend(new_words)

    counted = [word for word in counts if word in wv.key_to_index]
    more = np.array([counts[word] for word in counted] or 0)
    wv.allocate_vecattrs(["count", "sample_int"], [more.dtype.type, np.uint32])
    totals = wv.expandos["count"]
    totals[[wv.key_to_index[word] for word in counted]] += more.astype(totals.dtype)


def _keep_chances(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """Return the chance that subsampling keeps each word. A `sample` of 1 or more is a count, not a share."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * _FIRST_SAMPLED)
    with np.errstate(divide="ignore", invalid="ignore"):  # a given count may be 0
        ratios = threshold / counts
    return np.fmin(np.sqrt(ratios) + ratios, 1)


def _build_tables(model: Any, sorts: bool) -> None:
    if sorts:
        model.wv.sort_by_descending_frequency()
    if model.null_word:
        model.add_null_word()
    if model.hs:
        model.create_binary_tree()
    if model.negative:
        model.make_cum_table()


def _record_choice(model: Any, kept: dict[Any, int]) -> None:
    rule = f"effective_min_count={model.effective_min_count}"
    distinct = _share(len(kept), len(model.raw_vocab))
    model.add_lifecycle_event("prepare_vocab", msg=f"{rule} retains {len(kept)} unique words ({distinct})")
    words = sum(kept.values())
    running = _share(words, sum(model.raw_vocab.values()))
    model.add_lifecycle_event("prepare_vocab", msg=f"{rule} leaves {words} word corpus ({running})")


def _record_subsampling(model: Any, sample: float | None, report: dict[str, Any]) -> None:
    logger.info("sample=%g downsamples %i most-common words", sample or 0, report["downsample_unique"])
    words = report["downsample_total"]
    share = _share(words, report["retain_total"])
    model.add_lifecycle_event(
        "prepare_vocab", msg=f"downsampling leaves estimated {words} word corpus ({share})"
    )


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.2%} of original {whole}, drops {whole - part}"

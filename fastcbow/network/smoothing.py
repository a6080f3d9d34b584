"""The spelling step of the export: a word's vector learns from the other forms of that word.

Spelling proposes pairs (spelling.py), and usage decides which of them count. The idea of rules is from
Soricut and Och (2015), "Unsupervised Morphology Induction Using Word Embeddings".
"""

import numpy as np

from fastcbow.system.blas import one_blas_thread
from fastcbow.system.threads import ThreadPool

from .rows import add_rows, normalise, row_blocks, row_products
from .spelling import Pairs

# Which pairs count. Each pair of numbers is a range, over which a weight rises from 0 to 1.
_MIN_RULE_PAIRS = 3
_RULE_PRIOR = 5  # a rule's means count this many more pairs, with zeros
_SIMILARITY = (0.2, 1.1)  # as a multiple of what is typical of the corpus
_LEAST_WEIGHT = 0.1  # weaker pairs would cost time and change nothing
_MEAN_COSINE = (0, 0.03)  # of all pairs; it is 0 for ids, whose spelling says nothing

# What is asked of a pair if one of its words is well known: its rule explains it, or it is clearly alike.
_WELL_KNOWN_COUNT = (0, 100)
_OFFSET_AGREEMENT = (0.2, 0.7)  # as a multiple of the mean of the rule's pairs
_CLEAR_COSINE = (0.3, 0.55)
_RULE_SUPPORT = (0, 3)  # the weight of the rule's other pairs

# What is asked if both words are known: that they are more alike than chance makes any two.
_KNOWN_COUNT = (0, 50)
_ABOVE_CHANCE_COSINE = (0.1, 0.28)

# How far a word moves.
_RELIABLE_COUNT = 10  # a partner that occurs so often has half a say
_PARTNER_PRIOR = 0.5  # the weight of a partner of zeros, so that doubtful ones move a word less
_STEP = 2.0  # of a rare word
_STEP_COUNT = 200  # from this count on, the step falls with the count's root
_OFFSET_SCALE = 2.0  # above 1, so that a word's forms stay apart

# A list of neighbours is crowded if half of it is the word's own forms.
_LIST_LENGTH = 10
_CHECKED_LISTS = 1000  # of the most frequent words
_LISTED_WORDS = 10_000  # the most frequent ones, among which neighbours are sought
_MOST_ADDED_CROWDING = 0.06  # the share of lists that the step may crowd
_PULLS = (1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2)  # tried in this order


def smooth_by_word_forms(unit: np.ndarray, pairs: Pairs, counts: np.ndarray, strength: float) -> None:
    """Add to each row what the word's other forms predict for it: their vectors plus their rules' offsets.

    `unit` has centred rows of length 1, and changes in place. Rare words move most.
    """
    pairs, weights = _weighted_pairs(unit, pairs, counts)
    if not len(weights):
        return

    # Each pair serves both of its words.
    ids = np.concatenate([pairs.first, pairs.second])
    partners = np.concatenate([pairs.second, pairs.first])
    rules = np.tile(pairs.rules, 2)
    shares = np.tile(weights, 2) * counts[partners] / (counts[partners] + _RELIABLE_COUNT)
    steps = _STEP * np.sqrt(_STEP_COUNT / (_STEP_COUNT + counts))
    shares *= (steps / (np.bincount(ids, shares, len(unit)) + _PARTNER_PRIOR))[ids]
    offset_shares = _OFFSET_SCALE * shares * np.repeat([1, -1], len(weights))

    pulls = np.zeros_like(unit)
    frequent = slice(_LISTED_WORDS)
    with ThreadPool(1) as pool:
        pulled = pool.submit(add_rows, pulls, ids, unit, partners, shares)
        totals = np.bincount(pairs.rules, weights)
        offsets = _summed_offsets(unit, pairs, weights / (totals + _RULE_PRIOR)[pairs.rules])
        shifted = unit[frequent].copy()
        is_frequent = ids < _LISTED_WORDS
        add_rows(shifted, ids[is_frequent], offsets, rules[is_frequent], offset_shares[is_frequent])
    pulled.result()
    pull = _strongest_pull(unit[frequent], shifted, pulls[frequent], ids, partners)

    pulls *= np.float32(strength * pull)
    unit += pulls
    add_rows(unit, ids, offsets, rules, strength * offset_shares)


def _ramp(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """Return 0 below the limits, 1 above them, and a straight line between."""
    low, high = limits
    return np.clip((values - low) / (high - low), 0, 1)


def _weighted_pairs(unit: np.ndarray, pairs: Pairs, counts: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """Return the pairs that usage confirms, and how surely each is two forms of one word, up to 1."""
    pairs = pairs.where(np.bincount(pairs.rules)[pairs.rules] >= _MIN_RULE_PAIRS)
    cosines = row_products(unit, pairs.first, pairs.second)
    weights = _likeness(pairs, cosines)

    is_alike = weights >= _LEAST_WEIGHT
    pairs = pairs.where(is_alike)
    weights = weights[is_alike]
    weights *= _trust(unit, pairs, cosines[is_alike], weights, counts)
    is_kept = weights >= _LEAST_WEIGHT
    return pairs.where(is_kept), weights[is_kept]


def _likeness(pairs: Pairs, cosines: np.ndarray) -> np.ndarray:
    """Weigh each pair by how alike in use its words are, and those of its rule. "police" and "policy" get 0."""
    rule_means = np.bincount(pairs.rules, cosines) / (np.bincount(pairs.rules) + _RULE_PRIOR)
    of_rule = np.maximum(rule_means, 0)[pairs.rules]
    if not of_rule.any():
        return of_rule
    typical = np.average(of_rule, weights=of_rule)  # it grows with the corpus, as vectors get less noisy
    similarities = np.sqrt(np.maximum(cosines, 0) * of_rule) / typical
    return _ramp(cosines.mean(), _MEAN_COSINE) * _ramp(similarities, _SIMILARITY)


def _trust(
    unit: np.ndarray, pairs: Pairs, cosines: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return factors that drop false kin, such as the town "bath" and "bathing", or "berlin" and "bern".

    A rare word's vector is noisy, so its pairs get the benefit of the doubt. A frequent word's must prove
    themselves.
    """
    support = np.bincount(pairs.rules, weights)[pairs.rules] - weights
    agreement = _offset_agreement(unit, pairs, cosines, weights, support)
    proof = np.maximum(_ramp(agreement, _OFFSET_AGREEMENT), _ramp(cosines, _CLEAR_COSINE))
    proof *= _ramp(support, _RULE_SUPPORT)
    higher_count = np.maximum(counts[pairs.first], counts[pairs.second])
    doubt_of_rule = _ramp(higher_count, _WELL_KNOWN_COUNT) * (1 - proof)

    lower_count = np.minimum(counts[pairs.first], counts[pairs.second])
    doubt_of_likeness = _ramp(lower_count, _KNOWN_COUNT) * (1 - _ramp(cosines, _ABOVE_CHANCE_COSINE))
    return (1 - doubt_of_rule) * (1 - doubt_of_likeness)


def _offset_agreement(
    unit: np.ndarray, pairs: Pairs, cosines: np.ndarray, weights: np.ndarray, support: np.ndarray
) -> np.ndarray:
    """Return how far each pair's difference goes along that of its rule's other pairs. The rule's mean is 1."""
    sums = _summed_offsets(unit, pairs, weights)
    products = np.empty(len(weights))
    for block in row_blocks(len(weights), 3 * unit.shape[1]):
        differences = unit.take(pairs.first[block], axis=0)
        differences -= unit.take(pairs.second[block], axis=0)
        products[block] = np.einsum("ij,ij->i", differences, sums.take(pairs.rules[block], axis=0))
    products -= weights * (2 - 2 * cosines)  # the pair's own part of the sum
    products /= support + _RULE_PRIOR
    means = np.bincount(pairs.rules, weights * products) / np.bincount(pairs.rules, weights)
    return products / np.maximum(means, 1e-3)[pairs.rules]


def _summed_offsets(unit: np.ndarray, pairs: Pairs, weights: np.ndarray) -> np.ndarray:
    """Return for each rule the weighted sum of its first words' rows minus its second words'."""
    sums = np.zeros((pairs.rules.max(initial=-1) + 1, unit.shape[1]), np.float32)
    words = np.concatenate([pairs.first, pairs.second])
    add_rows(sums, np.tile(pairs.rules, 2), unit, words, np.concatenate([weights, -weights]))
    return sums


def _strongest_pull(
    plain: np.ndarray, shifted: np.ndarray, pulls: np.ndarray, ids: np.ndarray, partners: np.ndarray
) -> float:
    """Return how much of `pulls` can be added to `shifted` before it crowds too many more lists than `plain` has.

    English bears all of it. In Korean a noun has a dozen forms, which would push all other neighbours out.
    """
    lists = min(_CHECKED_LISTS, len(plain))
    is_listed = (ids < lists) & (partners < len(plain))
    ids = ids[is_listed]
    partners = partners[is_listed]
    allowed = _MOST_ADDED_CROWDING * lists + _crowded_lists(plain, ids, partners)
    for pull in _PULLS:
        if _crowded_lists(normalise(shifted + np.float32(pull) * pulls), ids, partners) <= allowed:
            break
    return pull


def _crowded_lists(unit: np.ndarray, ids: np.ndarray, partners: np.ndarray) -> int:
    """Count the words of `ids` whose nearest neighbours are at least half their own `partners`."""
    half = _LIST_LENGTH // 2
    cosines = row_products(unit, ids, partners)
    order = np.lexsort([-cosines, ids])
    words, starts, forms = np.unique(ids[order], return_index=True, return_counts=True)
    words = words[forms >= half]
    # The form that makes the half is in the list if few enough words are nearer. The word itself is one.
    needed = cosines[order][starts[forms >= half] + half - 1]
    nearer = np.zeros(len(words), np.int64)
    queries = unit[words]
    with one_blas_thread():
        for block in row_blocks(len(unit), max(len(words), 1)):
            is_nearer = unit[block] @ queries.T > needed + 1e-5
            nearer += is_nearer.sum(axis=0, dtype=np.int32)
    return int(np.count_nonzero(nearer <= _LIST_LENGTH))

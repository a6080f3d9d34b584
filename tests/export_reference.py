"""The exports in plain NumPy, word by word."""

import unicodedata
from collections import Counter

import numpy as np


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def rules_of(words):
    """For each pair of endings, the pairs of words that differ by it."""
    spelt = [unicodedata.normalize("NFD", word).lower()[:40] for word in words]
    splits = [
        (k, w[:at], w[at:]) for k, w in enumerate(spelt) for at in range(max(3, len(w) - 8), len(w) + 1)
    ]
    uses, stems, rules = Counter(ending for *_, ending in splits), {}, {}
    for word, stem, ending in splits:
        if uses[ending] >= 4:
            for other in stems.setdefault(stem, [])[:8]:
                (one, first), (two, second) = sorted([other, (ending + ">", word)])
                if one[0] != two[0]:
                    rules.setdefault((one, two), []).append((first, second))
            stems[stem].append((ending + ">", word))
    return list(rules.values())


def smoothed(vectors, words, counts, spelling):
    rules = rules_of(words)
    cosines = [np.array([vectors[a] @ vectors[b] for a, b in pairs]) for pairs in rules]
    means = [max(each.sum() / (len(each) + 5), 0) for each in cosines]
    typical = np.average(means, weights=np.multiply(means, [len(pairs) for pairs in rules]))
    meaningful = np.clip(np.concatenate(cosines).mean() / 0.03, 0, 1)
    predictions, totals = np.zeros_like(vectors), np.full(len(vectors), 0.5)
    for pairs, each, mean in zip(rules, cosines, means, strict=True):
        weights = meaningful * np.interp(np.sqrt(np.maximum(each, 0) * mean) / typical, [0.55, 1.3], [0, 1])
        offset = 2 * weights @ [vectors[a] - vectors[b] for a, b in pairs] / (weights.sum() + 5)
        for (a, b), weight in zip(pairs, weights, strict=True):
            for word, partner, sign in (a, b, 1), (b, a, -1):
                share = weight * counts[partner] / (counts[partner] + 10 + 0.2 * counts[word])
                predictions[word] += share * (vectors[partner] + sign * offset)
                totals[word] += share
    steps = 1.8 * spelling * np.sqrt(200 / (200 + counts))
    return unit(vectors + (steps / totals)[:, None] * predictions)


def exported(w_in, w_out, words, counts, export, spelling):
    size, vectors = w_in.shape[1], w_in
    first, second = (matrix - matrix.mean(axis=0) for matrix in (w_in, w_out))
    if export == "joint":
        both = np.c_[unit(first), 1.1 * unit(second)]
        _, spreads, axes = np.linalg.svd(both * (counts[:, None] + 1) ** 0.25, full_matrices=False)
        vectors = (both @ axes.T * (spreads**2) ** -0.15)[:, : size - 1]
    if export == "sum":
        vectors = (first / first.std() + 2 * second / second.std()) / size**0.5
    if export == "joint" or spelling:
        vectors = unit(unit(vectors) - unit(vectors).mean(axis=0))
    if spelling:
        vectors = smoothed(vectors, words, counts, spelling)
    return np.c_[vectors, 0.6 * (counts / (counts + 50) - 0.5)] if export == "joint" else vectors

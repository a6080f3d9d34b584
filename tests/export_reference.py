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
    uses = Counter(ending for *_, ending in splits)
    stems = {}
    rules = {}
    for word, stem, ending in splits:
        if uses[ending] >= 4:
            for other in stems.setdefault(stem, [])[:8]:
                (one, first), (two, second) = sorted([other, (ending + ">", word)])
                if one[0] != two[0]:
                    rules.setdefault((one, two), []).append((first, second))
            stems[stem].append((ending + ">", word))
    return list(rules.values())


def ramp(value, low, high):
    return np.interp(value, [low, high], [0, 1])


def likeness(vectors, rules):
    """For each rule, its pairs' weights by how alike in use they are."""
    cosines = [np.array([vectors[a] @ vectors[b] for a, b in pairs]) for pairs in rules]
    means = [max(each.sum() / (len(each) + 5), 0) for each in cosines]
    typical = np.average(means, weights=np.multiply(means, [len(pairs) for pairs in rules]))
    meaningful = ramp(np.concatenate(cosines).mean(), 0, 0.03)
    return [
        meaningful * ramp(np.sqrt(np.maximum(each, 0) * mean) / typical, 0.2, 1.1)
        for each, mean in zip(cosines, means, strict=True)
    ]


def trusted(vectors, counts, pairs, weights):
    """One rule's weights, less the doubts about words that have evidence of their own."""
    differences = np.array([vectors[a] - vectors[b] for a, b in pairs])
    others = [np.delete(np.arange(len(pairs)), k) for k in range(len(pairs))]
    supports = [weights[rest].sum() for rest in others]
    products = [
        difference @ (weights[rest] @ differences[rest]) / (support + 5)
        for difference, rest, support in zip(differences, others, supports, strict=True)
    ]
    usual = max(np.average(products, weights=weights), 1e-3)
    result = []
    for (a, b), weight, product, support in zip(pairs, weights, products, supports, strict=True):
        cosine = vectors[a] @ vectors[b]
        rarer, commoner = sorted([counts[a], counts[b]])
        proof = max(ramp(product / usual, 0.2, 0.7), ramp(cosine, 0.3, 0.55)) * ramp(support, 0, 3)
        weight *= 1 - ramp(commoner, 0, 100) * (1 - proof)
        weight *= 1 - ramp(rarer, 0, 50) * (1 - ramp(cosine, 0.1, 0.28))
        result.append(weight)
    return np.array(result)


def smoothed(vectors, words, counts, spelling):
    """For a language whose lists do not get crowded."""
    rules = [pairs for pairs in rules_of(words) if len(pairs) >= 3]
    predictions = np.zeros_like(vectors)
    totals = np.full(len(vectors), 0.5)
    for pairs, alike in zip(rules, likeness(vectors, rules), strict=True):
        pairs = [pair for pair, weight in zip(pairs, alike, strict=True) if weight >= 0.1]
        if not pairs:
            continue
        weights = trusted(vectors, counts, pairs, alike[alike >= 0.1])
        weights[weights < 0.1] = 0
        offset = 2 * weights @ [vectors[a] - vectors[b] for a, b in pairs] / (weights.sum() + 5)
        for (a, b), weight in zip(pairs, weights, strict=True):
            for word, partner, sign in [(a, b, 1), (b, a, -1)]:
                share = weight * counts[partner] / (counts[partner] + 10)
                predictions[word] += share * (vectors[partner] + sign * offset)
                totals[word] += share
    steps = 2 * spelling * np.sqrt(200 / (200 + counts))
    return unit(vectors + (steps / totals)[:, None] * predictions)


def exported(w_in, w_out, words, counts, export, spelling):
    size = w_in.shape[1]
    vectors = w_in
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

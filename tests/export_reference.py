"""The equations of docs/export.md in plain NumPy, word by word."""

import numpy as np


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def place(gram, id_bits):
    """N-grams of one length take their turns in the order of this hash."""
    mixed = 0
    for character in gram:
        mixed = (mixed + ord(character)) * 0x9E3779B97F4A7C15 % 2**64
        mixed ^= mixed >> 29
    return (mixed << id_bits) % 2**64


def groups(words, length):
    owners = {}
    for number, word in enumerate(f"<{word[:40]}>" for word in words):
        for gram in {word[at : at + length] for at in range(len(word) - length + 1)}:
            owners.setdefault(gram, []).append(number)
    in_order = sorted(owners, key=lambda gram: place(gram, len(words).bit_length()))
    return [owners[gram] for gram in in_order if len(owners[gram]) > 1]


def coherence(vectors, group):
    return np.mean([vectors[a] @ vectors[b] for a in group for b in group if a != b])


def with_kin(vectors, shared, counts, spelling):
    vectors = unit(unit(vectors) - unit(vectors).mean(axis=0))
    cosines = [coherence(vectors, group) for group in shared]
    kin, trust = np.zeros_like(vectors), np.zeros(len(vectors))
    for group, cosine in zip(shared, cosines, strict=True):
        for word in group:
            kin[word] += max(cosine, 0) ** 2 * (vectors[group].sum(axis=0) - vectors[word]) / (len(group) + 2)
            trust[word] += max(cosine, 0) ** 2
    strength = spelling * np.clip(np.mean(cosines) / 0.05, 0, 1) * np.sqrt(100 / (100 + counts))
    return vectors + (strength / np.maximum(trust, 1e-6))[:, None] * kin


def with_fit(vectors, shared, counts, spelling):
    say = (counts + 1) / (counts + 31)
    say /= say.mean()
    fit = np.zeros_like(vectors)
    for group in shared:
        fit[group] += say[group] @ (vectors[group] - fit[group]) / (say[group].sum() + 30)
    alike = np.mean([coherence(vectors, group) for group in shared])
    strength = 2.2 * spelling * np.clip(alike / 0.05, 0, 1) * np.sqrt(200 / (200 + counts))
    return unit(vectors + strength[:, None] * fit)


def exported(w_in, w_out, words, counts, export, spelling):
    shared = [group for length in (6, 5, 4, 3) for group in groups(words, length)]
    size, vectors = w_in.shape[1], w_in
    if export == "joint":
        weights = np.sqrt(counts + 1)
        first, second = (unit(matrix - matrix.mean(axis=0)) for matrix in (w_in, w_out))
        both = np.c_[first, 1.1 * second]
        _, spreads, axes = np.linalg.svd(both * np.sqrt(weights)[:, None], full_matrices=False)
        vectors = unit((both @ axes.T * (spreads**2) ** -0.15)[:, : size - 1])
        vectors = unit(vectors - vectors.mean(axis=0))
        return np.c_[with_fit(vectors, shared, counts, spelling), 0.6 * (counts / (counts + 50) - 0.5)]
    if export == "sum":
        first, second = (matrix - matrix.mean(axis=0) for matrix in (w_in, w_out))
        vectors = (first / first.std() + 2 * second / second.std()) / size**0.5
    return with_kin(vectors, shared, counts, spelling) if spelling else vectors

"""The model in plain NumPy and float64: the oracle for every kernel.

W is V x N and W' is N x V, as in docs/model.md. A loss maps (W', h) to (E, e), where e is dE/du.
"""

import numpy as np


def softmax(target):
    def loss(w_out, h):
        u = w_out.T @ h
        y = np.exp(u - u.max())
        y /= y.sum()
        e = y.copy()
        e[target] -= 1
        return u.max() + np.log(np.exp(u - u.max()).sum()) - u[target], e

    return loss


def decisions(columns, labels, offset=0):
    def loss(w_out, h):
        u = w_out[:, columns].T @ h + offset
        e = np.zeros(w_out.shape[1])
        np.add.at(e, columns, np.exp(-np.logaddexp(0, -u)) - labels)
        return np.logaddexp(0, np.where(labels, -u, u)).sum(), e

    return loss


def negative_sampling(target, negatives, offset=0):
    others = [word for word in negatives if word != target]
    return decisions([target, *others], np.array([1] + [0] * len(others)), offset)


def hierarchical(target, tree):
    nodes, labels, child = [], [], ~target
    while child != 0:
        ((child, side),) = np.argwhere(tree == child)
        nodes.append(child)
        labels.append(side)
    return decisions(nodes, np.array(labels))


def gradients(w_in, w_out, context, loss, positions=1.0):
    """E, dE/dW, dE/dW' and dE/dP for one example. `positions` are the rows of P for the context's places."""
    h = (positions * w_in[context]).mean(axis=0)
    value, e = loss(w_out, h)
    d_in, hidden_error = np.zeros_like(w_in), w_out @ e
    np.add.at(d_in, context, positions * hidden_error / len(context))
    return value, d_in, np.outer(h, e), w_in[context] * hidden_error / len(context)


def learn(w_out, hidden, losses, alpha, rates=1):
    """Forward passes of some examples from one W', and then their updates, one example after another.

    Returns their E, and their corrections, -alpha dE/dh, each with W' from before its own update.
    """
    passes = [loss(w_out, h) for h, loss in zip(hidden, losses, strict=True)]
    corrections = []
    for h, (_, e) in zip(hidden, passes, strict=True):
        corrections.append(-alpha * w_out @ e)
        w_out -= alpha * rates * np.outer(h, e)
    return [value for value, _ in passes], corrections


def learn_in_groups(w_out, hidden, targets, negatives, alpha, rates, offset):
    """Like `learn`, for groups of four that share their negatives. A target of None is no example.

    A group updates one column of W' after another: its members' targets, and then its negatives.
    """
    hidden = np.array(hidden)
    scores = hidden @ w_out + offset
    total = 0
    corrections = np.zeros_like(hidden)
    for first in range(0, len(targets), 4):
        members = [k for k in range(first, min(first + 4, len(hidden))) if targets[k] is not None]
        columns = [(targets[k], 1, [k]) for k in members]
        columns += [(word, 0, [k for k in members if targets[k] != word]) for word in negatives[first]]
        for column, label, deciding in columns:
            u = scores[deciding, column]
            total += np.logaddexp(0, -u if label else u).sum()
            e = np.exp(-np.logaddexp(0, -u)) - label
            corrections[deciding] -= alpha * np.outer(e, w_out[:, column])
            w_out[:, column] -= alpha * rates[column] * (e @ hidden[deciding])
    return [total], list(corrections)


def cbow_batches(count, streams, run):
    """The numbers of a chunk's examples, as a table for each batch with a column for each stream."""
    table = np.arange(-(-count // streams) * streams).reshape(streams, -1).T
    return [table[first : first + run] for first in range(0, len(table), run)]


def word_rates(targets, boost, loss):
    """The factors of alpha for the rows of W and the columns of W'."""
    relative = (targets + 30) / 1000
    return relative ** (-boost * 2 / 3), relative**-boost if loss == "negative" else 1


def negatives(table, seed, slots, count, reuse, group):
    """For each slot, its group's negatives. Only the first groups draw."""
    pool = min(slots // group, max(16, -(-slots // reuse)))
    drawn = [
        [_noise_word(table, random_bits(seed + k * count + n + 1)) for n in range(count)] for k in range(pool)
    ]
    return [drawn[slot // group % pool] for slot in range(slots)]


def random_bits(counter):
    """SplitMix64."""
    z = counter * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def below(bits, limit):
    return bits % 2**32 * limit >> 32


def _noise_word(table, bits):
    scaled = (bits >> 32) * len(table)
    first, length, alias_first, alias_length, threshold = table[scaled >> 32].tolist()
    return (
        first + below(bits, length) if scaled % 2**32 < threshold else alias_first + below(bits, alias_length)
    )


def kept_words(lines, keep, key):
    """For each line of word ids, where None is an unknown word, the (position, word) that subsampling keeps."""
    position = 0
    for line in lines:
        yield [
            (at, word)
            for at, word in enumerate(line, position)
            if word is not None and random_bits(key + at) >> 33 < keep[word] * 2**31
        ]
        position += len(line) + 1


def examples(kept, positions, window, shrink, seed, one_radius):
    """(words before, words after, target) for the kept words at these positions."""
    count = 0
    for line in kept:
        words = [word for _, word in line]
        for k in (k for k, (at, _) in enumerate(line) if at in positions):
            bits = seed if one_radius else random_bits(seed - count - 1)
            radius = 1 + below(bits, max(window)) if shrink else max(window)
            left, right = (min(radius, side) for side in window)
            before, after = words[max(0, k - left) : k], words[k + 1 : k + 1 + right]
            if before or after:
                count += 1
                yield before, after, words[k]

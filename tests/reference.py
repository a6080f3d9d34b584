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


def decisions(columns, labels):
    def loss(w_out, h):
        u = w_out[:, columns].T @ h
        e = np.zeros(w_out.shape[1])
        np.add.at(e, columns, np.exp(-np.logaddexp(0, -u)) - labels)
        return np.logaddexp(0, np.where(labels, -u, u)).sum(), e

    return loss


def negative_sampling(target, negatives):
    others = [word for word in negatives if word != target]
    return decisions([target, *others], np.array([1] + [0] * len(others)))


def hierarchical(target, tree):
    nodes, labels, child = [], [], ~target
    while child != 0:
        ((child, side),) = np.argwhere(tree == child)
        nodes.append(child)
        labels.append(side)
    return decisions(nodes, np.array(labels))


def gradients(w_in, w_out, context, loss):
    """E, dE/dW and dE/dW' for one example."""
    h = w_in[context].mean(axis=0)
    value, e = loss(w_out, h)
    d_in = np.zeros_like(w_in)
    np.add.at(d_in, context, w_out @ e / len(context))
    return value, d_in, np.outer(h, e)


def step(w_in, w_out, context, loss, alpha, exact_gradient=True):
    value, d_in, d_out = gradients(w_in, w_out, context, loss)
    w_in -= alpha * d_in * (1 if exact_gradient else len(context))
    w_out -= alpha * d_out
    return value


def random_bits(counter):
    """SplitMix64."""
    z = counter * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def below(bits, limit):
    return bits % 2**32 * limit >> 32


def noise_word(table, bits):
    scaled = (bits >> 32) * len(table)
    first, length, alias_first, alias_length, threshold = table[scaled >> 32].tolist()
    return (
        first + below(bits, length) if scaled % 2**32 < threshold else alias_first + below(bits, alias_length)
    )


def examples(lines, keep, window, shrink, key):
    """(position, context, target, bits) for lines of word ids, where None is a word outside the vocabulary."""
    position, (left, right) = 0, window
    for line in lines:
        drawn = [(position + k, word, random_bits(key + position + k)) for k, word in enumerate(line)]
        kept = [
            (at, word, bits)
            for at, word, bits in drawn
            if word is not None and bits >> 33 < keep[word] * 2**31
        ]
        words = [word for _, word, _ in kept]
        for k, (at, word, bits) in enumerate(kept):
            radius = 1 + below(bits, max(window)) if shrink else max(window)
            context = words[max(0, k - min(radius, left)) : k] + words[k + 1 : k + 1 + min(radius, right)]
            if context:
                yield at, context, word, bits
        position += len(line) + 1

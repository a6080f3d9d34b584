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


def step(
    w_in, w_out, context, loss, alpha, exact_gradient=True, positions=1.0, position_rate=0, rates=(1, 1)
):
    """`positions` is a view, and is updated too. `rates` are factors of alpha for W's rows and W''s columns."""
    value, d_in, d_out, d_positions = gradients(w_in, w_out, context, loss, positions)
    scale = alpha * (1 if exact_gradient else len(context)) * np.broadcast_to(rates[0], len(w_in))
    if position_rate:
        # A word that stands twice in the context has moved already when its second place learns.
        hidden_error = w_out @ loss(w_out, (positions * w_in[context]).mean(axis=0))[1] / len(context)
        for k, word in enumerate(context):
            earlier = positions[:k][np.equal(context[:k], word)].sum(axis=0)
            d_positions[k] -= scale[word] * earlier * hidden_error**2
        positions -= position_rate * alpha * d_positions
    w_in -= scale[:, None] * d_in
    w_out -= alpha * rates[1] * d_out
    return value


def word_rates(targets, boost, loss):
    """The factors of alpha for the rows of W and the columns of W'."""
    relative = (targets + 30) / 1000
    return relative ** (-boost * 2 / 3), relative**-boost if loss == "negative" else 1


def drawers(examples, reuse):
    """For each of a chunk's examples, the one whose negatives it takes."""
    hand = examples[: max(16, -(-len(examples) // reuse))]
    return [hand[k % len(hand)] for k in range(len(examples))]


def pairs(before, after, target, bits):
    """Skip-gram's examples for one window: each word of it is a context of its own."""
    return [([word], [], target, random_bits(bits + k)) for k, word in enumerate(before + after)]


def random_bits(counter):
    """SplitMix64."""
    z = counter * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def below(bits, limit):
    return bits % 2**32 * limit >> 32


def noise_words(table, bits, count):
    for _ in range(count):
        bits = (bits * 0xD1342543DE82EF95 + 1) % 2**64
        yield _noise_word(table, bits)


def _noise_word(table, bits):
    scaled = (bits >> 32) * len(table)
    first, length, alias_first, alias_length, threshold = table[scaled >> 32].tolist()
    return (
        first + below(bits, length) if scaled % 2**32 < threshold else alias_first + below(bits, alias_length)
    )


def examples(lines, keep, window, shrink, key):
    """(position, words before, words after, target, bits) for lines of word ids; None is an unknown word."""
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
            before, after = (
                words[max(0, k - min(radius, left)) : k],
                words[k + 1 : k + 1 + min(radius, right)],
            )
            if before or after:
                yield at, before, after, word, bits
        position += len(line) + 1

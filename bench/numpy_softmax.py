"""The exact softmax in plain NumPy, example by example: prints its seconds for one example.

    python -m bench.numpy_softmax IDS.npy

It needs a process of its own. Beside Numba's threads, it ran several times slower.
"""

import sys
import time

import numpy as np

SIZE, EXAMPLES = 100, 2000


def learn(w_in, w_out, context, target, alpha):
    h = w_in[context].mean(axis=0)
    u = h @ w_out
    e = np.exp(u - u.max())
    e /= e.sum()
    e[target] -= 1
    np.subtract.at(w_in, context, alpha / len(context) * (w_out @ e))
    w_out -= np.outer(alpha * h, e)


if __name__ == "__main__":
    ids = np.load(sys.argv[1])
    w_in = np.random.default_rng(0).normal(0, 0.01, (ids.max() + 1, SIZE)).astype(np.float32)
    w_out = np.zeros((SIZE, len(w_in)), np.float32)
    started = time.perf_counter()
    for k in range(3, 3 + EXAMPLES):
        learn(w_in, w_out, np.r_[ids[k - 3 : k], ids[k + 1 : k + 4]], ids[k], 0.05)
    print((time.perf_counter() - started) / EXAMPLES)

"""The exact softmax in plain NumPy, example by example: prints its examples a second.

    python numpy_softmax.py VOCABULARY_SIZE

It needs a process of its own. Beside Numba's threads, it ran several times slower.
"""

import sys
import time

import numpy as np

SIZE, EXAMPLES = 100, 2000


def learn(w_in: np.ndarray, w_out: np.ndarray, context: np.ndarray, target: int, alpha: float) -> None:
    h = w_in[context].mean(axis=0)
    u = h @ w_out
    e = np.exp(u - u.max())
    e /= e.sum()
    e[target] -= 1
    np.subtract.at(w_in, context, alpha / len(context) * (w_out @ e))
    w_out -= np.outer(alpha * h, e)


if __name__ == "__main__":
    words = int(sys.argv[1])
    random = np.random.default_rng(0)
    ids = random.integers(words, size=EXAMPLES + 6)
    w_in = random.normal(0, 0.01, (words, SIZE)).astype(np.float32)
    w_out = np.zeros((SIZE, words), np.float32)
    started = time.perf_counter()
    for k in range(3, 3 + EXAMPLES):
        learn(w_in, w_out, np.r_[ids[k - 3 : k], ids[k + 1 : k + 4]], ids[k], 0.05)
    print(EXAMPLES / (time.perf_counter() - started))

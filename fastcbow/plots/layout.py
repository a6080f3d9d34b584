"""Where a map's points and labels go."""

import numpy as np

_ROUNDS = 200
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_GAPS = (5.0, 12.0, 22.0, 34.0, 50.0, 70.0)


def _distances(points: np.ndarray) -> np.ndarray:
    squares = (points**2).sum(axis=1)
    return np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))


def flatten(rows: np.ndarray) -> np.ndarray:
    """Points in the plane whose distances follow those of the rows (metric scaling, by SMACOF).

    It starts from the principal components, which alone would pile near words on top of each other.
    """
    centred = rows.astype(np.float64) - rows.mean(axis=0)
    left, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.zeros((len(rows), 2))
    points[:, : len(spreads)] = (left * spreads)[:, :2]
    points *= np.where(points[0] > 0, -1, 1)  # the signs that SVD gives differ between machines
    # Squared, because in many dimensions all distances are much alike, and would give an even disc.
    wanted = _distances(centred) ** 2
    for _ in range(_ROUNDS):
        actual = _distances(points)
        pull = np.divide(wanted, actual, out=np.zeros_like(actual), where=actual > 1e-6)
        points = (pull.sum(axis=1)[:, None] * points - pull @ points) / len(points)
    return points


def place_labels(points: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The offset of each label's centre from its point: the nearest that is free, or else the least covered.

    All is in typographic points. `frame` is the lower left and the upper right corner.
    Earlier labels choose first.
    """
    lows, highs = points - 3, points + 3
    offsets = np.empty_like(points)
    for k, (point, size) in enumerate(zip(points, sizes, strict=True)):
        choices = np.concatenate([_DIRECTIONS * (size / 2 + gap) for gap in _GAPS])
        low, high = point + choices - size / 2 - 1, point + choices + size / 2 + 1
        shared = np.minimum(high[:, None], highs) - np.maximum(low[:, None], lows)
        outside = np.maximum(frame[0] - low, 0) + np.maximum(high - frame[1], 0)
        best = (np.maximum(shared, 0).prod(axis=2).sum(axis=1) + outside @ size[::-1]).argmin()
        offsets[k] = choices[best]
        lows, highs = np.vstack([lows, low[best]]), np.vstack([highs, high[best]])
    return offsets

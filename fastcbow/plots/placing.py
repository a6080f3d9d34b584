"""Where the points and the labels of a map go."""

import numpy as np

_SCALING_ROUNDS = 200
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_GAPS = (5.0, 12.0, 22.0, 34.0, 50.0, 70.0)  # between a point and its label
_POINT_RADIUS = 3


def project_to_plane(rows: np.ndarray) -> np.ndarray:
    """Return points in the plane whose distances follow those of the rows (metric scaling, by SMACOF).

    It starts from the principal components, which alone would pile near words on top of each other.
    """
    from scipy.spatial.distance import cdist

    centred = rows.astype(np.float64) - rows.mean(axis=0)
    left, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.zeros((len(rows), 2))
    points[:, : len(spreads)] = (left * spreads)[:, :2]
    points *= np.where(points[0] > 0, -1, 1)  # the signs that SVD gives differ between machines
    # Squared, because in many dimensions all distances are much alike, and would give an even disc.
    wanted = cdist(centred, centred, "sqeuclidean")
    for _ in range(_SCALING_ROUNDS):
        actual = cdist(points, points)
        pull = np.divide(wanted, actual, out=np.zeros_like(actual), where=actual > 1e-6)
        points = (pull.sum(axis=1)[:, None] * points - pull @ points) / len(points)
    return points


def label_offsets(points: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return the offset of each label's centre from its point: the nearest that is free, or else the least covered.

    All lengths are in typographic points. Earlier labels choose first.

    sizes: the width and height of each label.
    frame: the lower left and the upper right corner of the picture.
    """
    # The lower left and upper right corners of the boxes that are taken: the points, and then each placed label.
    taken_lows = points - _POINT_RADIUS
    taken_highs = points + _POINT_RADIUS
    offsets = np.empty_like(points)
    for index, (point, size) in enumerate(zip(points, sizes, strict=True)):
        choices = np.concatenate([_DIRECTIONS * (size / 2 + gap) for gap in _GAPS])
        lows = point + choices - size / 2 - 1
        highs = point + choices + size / 2 + 1
        overlaps = np.minimum(highs[:, None], taken_highs) - np.maximum(lows[:, None], taken_lows)
        covered_area = np.maximum(overlaps, 0).prod(axis=2).sum(axis=1)
        overhangs = np.maximum(frame[0] - lows, 0) + np.maximum(highs - frame[1], 0)
        best = (covered_area + overhangs @ size[::-1]).argmin()
        offsets[index] = choices[best]
        taken_lows = np.vstack([taken_lows, lows[best]])
        taken_highs = np.vstack([taken_highs, highs[best]])
    return offsets

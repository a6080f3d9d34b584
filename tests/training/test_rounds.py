import numpy as np
import pytest

from fastcbow.engine import Totals
from fastcbow.kernels.training.merging import apply_change, merge_changes, take_change
from fastcbow.options import resolve
from fastcbow.training.position import RunPosition
from fastcbow.training.rounds import complete_round, plan_rounds


def padded(values):
    matrix = np.full((len(values), values.shape[1] + 3), 7, np.float32)
    matrix[:, :-3] = values
    return matrix[:, :-3]


def merged_by_patches(start, trained, parts):
    copies = [padded(matrix) for matrix in trained]
    result = padded(start)
    for part in range(parts):
        rows = slice(len(start) * part // parts, len(start) * (part + 1) // parts)
        apply_change(result[rows], merge_changes([take_change(own[rows], start[rows]) for own in copies]))
    assert all(np.array_equal(own, start) for own in copies)
    assert all((own.base[:, -3:] == 7).all() for own in [*copies, result])
    return result


def adasum(steps):
    """Of replicas x rows x size. For each row, the replicas that changed it are merged with their neighbours."""

    def merged(own):
        if len(own) < 2:
            return own.sum(axis=0)
        half = 1 << (len(own) - 1).bit_length() - 1
        a = merged(own[:half])
        b = merged(own[half:])
        return (1 - a @ b / (2 * a @ a + 1e-30)) * a + (1 - a @ b / (2 * b @ b + 1e-30)) * b

    return np.array([merged(own[own.any(axis=1)]) for own in steps.swapaxes(0, 1)])


def test_merging_adds_orthogonal_steps_averages_equal_ones_and_leaves_other_rows():
    a = np.float32([[1, 0], [2, 2], [0, 0], [3, 0], [1, 0], [1, 1]])
    b = np.float32([[0, 4], [2, 2], [0, 0], [0, 0], [1, 1], [-1, -1]])
    expected = [[1, 4], [2, 2], [0, 0], [3, 0], [1.25, 0.75], [0, 0]]
    np.testing.assert_allclose(merged_by_patches(np.zeros_like(a), [a, b], 1), expected, 0.01, 1e-6)


@pytest.mark.parametrize(("size", "replicas"), [(1, 2), (17, 1), (100, 4), (300, 7)])
def test_merging_is_adasum_within_rounding_wherever_the_ranges_are_cut(size, replicas):
    random = np.random.default_rng(size)
    start, shared = random.normal(size=(2, 50, size)).astype(np.float32)
    scales = 10 ** random.uniform(-3, 1, (replicas, 50, 1)) * (random.random((replicas, 50, 1)) < 0.5)
    trained = (start + scales * (shared + random.normal(size=(replicas, 50, size)))).astype(np.float32)
    expected = adasum(trained.astype(np.float64) - start)
    merged = merged_by_patches(start, trained, 1)
    errors, lengths = (np.linalg.norm(steps, axis=1) for steps in (merged - start - expected, expected))
    assert (errors <= 0.02 * lengths).all()
    assert np.array_equal(merged_by_patches(start, trained, 64), merged)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_one_replica_that_diverges_shows_in_the_merge(bad):
    trained = np.ones((3, 1, 20), np.float32)
    trained[1, 0, 5] = bad
    assert not np.isfinite(merged_by_patches(np.zeros((1, 20), np.float32), trained, 1)).all()


def test_rounds_cover_the_corpus_a_small_section_at_a_time_and_resume_alike():
    position = RunPosition(resolve({}), 512, np.zeros(200_001, bool))
    layout = pytest.importorskip("fastcbow.cluster.replica", exc_type=ImportError).Shares(position, 3)
    rounds = []
    for works in plan_rounds(position, layout.queues(position), lambda _: 4762):
        resumed = next(plan_rounds(position, layout.queues(position), lambda _: 4762))
        for work, again in zip(works, resumed, strict=True):
            assert np.array_equal(work.chunks, again.chunks)
            assert np.array_equal(work.alphas, again.alphas)
        complete_round(position, works, [Totals(words=1)] * 3, 0)
        rounds.append([work.chunks for work in works])
    shares = list(map(np.concatenate, zip(*rounds, strict=True)))
    assert np.array_equal(np.concatenate(list(map(np.sort, shares))), np.arange(200_001))
    assert position.totals.words == 3 * len(rounds)
    for chunks in shares:
        sections = np.split(chunks, np.flatnonzero(np.diff(layout.section_of(chunks))) + 1)
        assert len(sections) == 5
        assert all(len(np.unique((own - chunks.min()) // 1024)) <= 16 for own in sections)
        assert all(np.ptp(own) > 0.8 * len(chunks) for own in sections)

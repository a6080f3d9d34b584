"""Hierarchical softmax: a decision at each inner node on the way from the root of a Huffman tree to the target."""

from typing import Any

import numpy as np

from fastcbow.kernels.emitting.emitter import Emitter, emitted
from fastcbow.kernels.emitting.values import Value, where
from fastcbow.kernels.simd.scalars import prefetch_element

from .chunk import Chunk
from .decisions import Decisions

PATH_AT_ONCE = 32  # nearly every path is shorter, so the CPU need not guess how long a loop is


class HierarchicalSoftmax(Decisions):
    """Lists each target's path as its decisions."""

    path_starts: np.ndarray  # int64 (V + 1,)
    paths: np.ndarray  # uint32: twice the node, plus 1 where the answer is yes. PATH_AT_ONCE zeros follow

    def plan(self, chunk: Chunk, count: int, seed: np.uint64) -> None:
        slots = self.slots
        for slot in range(count):
            prefetch_element(self.paths, self.path_starts[slots.targets[slot]])
        planned = 0
        for slot in range(count):
            start = self.path_starts[slots.targets[slot]]
            length = self.path_starts[slots.targets[slot] + 1] - start if slots.scales[slot] != 0 else 0
            _copy_path(self, start, length, planned, slots.scales[slot])
            planned += length
            self.starts[slot + 1] = planned


@emitted()
def _copy_path(emit: Emitter, loss: Any, start: Value, length: Value, first: Value, scale: Value) -> None:
    """List a path's decisions from `first` on, and spoil some more. It stands for:

    for k in range(length):
        node, is_yes = divmod(paths[start + k], 2)
        rows[first + k] = w_out.row_of(node)
        signs[first + k] = scale if is_yes else -scale
    """
    with emit.loop(0, length, PATH_AT_ONCE) as k:
        turns = loss.paths.vector(start + k, PATH_AT_ONCE)
        nodes = turns >> 1
        own_nodes = nodes + loss.w_out.first.to_int32()
        loss.rows[first + k] = where(nodes < loss.w_out.count.to_int32(), own_nodes, nodes)
        loss.signs[first + k] = where((turns & 1).equals(1), scale.spread(PATH_AT_ONCE), -scale)

"""What a model keeps between calls and must not save: its lock, and the corpus that it scanned last."""

import contextlib
import dataclasses
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from fastcbow.system.machine import usable_cores

from .blocks import Block, encode_whole, fingerprint_of


@dataclasses.dataclass
class UnsavedState:
    # Threads that train one model take turns, since each works on its own copy of the weights.
    lock: Any = dataclasses.field(default_factory=threading.RLock)
    encoded: Block | None = None
    fingerprint: object = None  # of the corpus that `encoded` was made from
    has_fixed_corpus: bool = False  # so that no fingerprint is needed


_states: dict[int, UnsavedState] = {}  # by the model's id, since a subclass may define equality


def unsaved_state_of(model: Any) -> UnsavedState:
    if id(model) not in _states:
        weakref.finalize(model, _states.pop, id(model), None)
    return _states.setdefault(id(model), UnsavedState())


def encode_and_keep(model: Any, corpus: Any) -> Block | None:
    """Return the corpus as one block, which the model's next call can reuse. None if it cannot be one."""
    state = unsaved_state_of(model)
    fingerprint = None if state.has_fixed_corpus else fingerprint_of(corpus)
    is_same = state.has_fixed_corpus or (fingerprint is not None and fingerprint == state.fingerprint)
    block = state.encoded if is_same else None
    if block is None:
        block = encode_whole(corpus, threads_of(model))
    state.encoded = block
    state.fingerprint = fingerprint
    return block


@contextlib.contextmanager
def fixed_corpus(model: Any) -> Iterator[None]:
    """Promise that a new model's calls in this block all get the same corpus. A list is then read only once."""
    unsaved_state_of(model).has_fixed_corpus = True
    try:
        yield
    finally:
        _states[id(model)] = UnsavedState()


def threads_of(model: Any) -> int:
    if model.workers < 1:  # stored, since gensim would train nothing with -1
        model.workers = usable_cores()
    return min(model.workers, usable_cores())

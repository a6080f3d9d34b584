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
class Session:
    # Threads that train one model take turns, since each works on its own copy of the weights.
    lock: Any = dataclasses.field(default_factory=threading.RLock)
    encoded: Block | None = None
    fingerprint: object = None  # of the corpus that `encoded` was made from
    has_fixed_corpus: bool = False  # so that no fingerprint is needed


_sessions: weakref.WeakKeyDictionary[Any, Session] = weakref.WeakKeyDictionary()


def session_of(model: Any) -> Session:
    return _sessions.setdefault(model, Session())


def encode_and_keep(model: Any, corpus: Any) -> Block | None:
    """Return the corpus as one block, which the model's next call can reuse. None if it cannot be one."""
    session = session_of(model)
    fingerprint = None if session.has_fixed_corpus else fingerprint_of(corpus)
    is_same = session.has_fixed_corpus or (fingerprint is not None and fingerprint == session.fingerprint)
    block = session.encoded if is_same else None
    if block is None:
        block = encode_whole(corpus, threads_of(model))
    session.encoded = block
    session.fingerprint = fingerprint
    return block


@contextlib.contextmanager
def fixed_corpus(model: Any) -> Iterator[None]:
    """Promise that a new model's calls in this block all get the same corpus. A list is then read only once."""
    session_of(model).has_fixed_corpus = True
    try:
        yield
    finally:
        del _sessions[model]


def threads_of(model: Any) -> int:
    if model.workers < 1:  # stored, since gensim would train nothing with -1
        model.workers = usable_cores()
    return min(model.workers, usable_cores())

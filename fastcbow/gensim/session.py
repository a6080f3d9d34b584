"""What a model keeps between calls and must not save: its lock, and the corpus that it scanned last."""

import dataclasses
import threading
import weakref
from typing import Any

from fastcbow.system.machine import usable_cores

from .blocks import Block, encode_whole


@dataclasses.dataclass
class Session:
    # Threads that train one model take turns, since each works on its own copy of the weights.
    lock: Any = dataclasses.field(default_factory=threading.RLock)
    encoded: Block | None = None


_sessions: weakref.WeakKeyDictionary[Any, Session] = weakref.WeakKeyDictionary()


def session_of(model: Any) -> Session:
    return _sessions.setdefault(model, Session())


def encode_and_keep(model: Any, corpus: Any) -> Block | None:
    """Return the corpus as one block, which the model's next call can reuse. None if it cannot be one."""
    session = session_of(model)
    block = encode_whole(corpus, threads_of(model), earlier=session.encoded)
    session.encoded = block
    return block


def threads_of(model: Any) -> int:
    if model.workers < 1:  # stored, since gensim would train nothing with -1
        model.workers = usable_cores()
    return min(model.workers, usable_cores())

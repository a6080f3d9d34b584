"""`patch`, for libraries that import gensim themselves."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from fastcbow.system.progress import log

from . import scanning, tables, training, vocabulary
from .checks import PRIVATE_METHODS

# The public methods in which gensim spends its time. Ours need nothing but the model's public attributes.
_FAST_METHODS: list[Callable[..., Any]] = [
    scanning.scan_vocab,
    vocabulary.prepare_vocab,
    tables.create_binary_tree,
    tables.make_cum_table,
    training.train,
]


class Patch(contextlib.ExitStack):
    """What `patch` returns."""

    def undo(self) -> None:
        """End the patch."""
        self.close()


def patch() -> Patch:
    """Make code that imports gensim train with fastcbow.

    Where gensim is installed, its own `Word2Vec` becomes as fast as ours, also in libraries that have imported
    it already. A subclass with its own private methods, such as `FastText` or `Doc2Vec`, stays as it is.
    Where gensim is absent, `import gensim` gives fastcbow's classes from now on.

    Returns an object whose `undo()` ends the patch. It also works in a `with` block.
    """
    undoing = Patch()
    try:
        import gensim.models
    except ImportError:
        from .stand_in import stand_in_for_gensim

        undoing.callback(stand_in_for_gensim())
        return undoing

    original = gensim.models.Word2Vec
    if original.__module__.startswith("fastcbow."):  # an earlier patch stands in for gensim
        return undoing
    for ours in _FAST_METHODS:
        theirs = getattr(original, ours.__name__)
        undoing.callback(setattr, original, ours.__name__, theirs)
        setattr(original, ours.__name__, _ours_unless_overridden(ours, theirs, original))
    return undoing


def _ours_unless_overridden(
    ours: Callable[..., Any], theirs: Callable[..., Any], original: type
) -> Callable[..., Any]:
    """Return a method that calls ours, but gensim's for a model whose private methods ours would ignore."""

    @functools.wraps(theirs)
    def method(model: Any, *arguments: Any, **options: Any) -> Any:
        overridden = _overridden_method(model, original)
        if overridden is None:
            return ours(model, *arguments, **options)
        if ours is training.train:
            log.info("gensim trains this model itself: %s has its own %s.", type(model).__name__, overridden)
        return theirs(model, *arguments, **options)

    return method


def _overridden_method(model: Any, original: type) -> str | None:
    """Return the name of a private method in which the model differs from gensim's class, if there is one."""
    for name in PRIVATE_METHODS:
        if name in vars(model) or getattr(type(model), name, None) is not getattr(original, name, None):
            return name
    return None

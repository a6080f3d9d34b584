"""The subclass, and the patch that gives its methods to gensim's own class."""

import contextlib
import copy
import warnings
from collections.abc import Callable
from typing import Any

import gensim
from gensim.models.word2vec import Word2Vec as Original

from . import methods


def _replacements() -> dict[str, Callable[..., Any]]:
    if missing := [name for name in methods.NEEDED if not hasattr(Original, name)]:
        warnings.warn(
            f"gensim {gensim.__version__} has no Word2Vec.{missing[0]}, so gensim trains at its own speed; "
            "upgrade fastcbow, or install gensim 4.3.3 to 4.4",
            stacklevel=3,
        )
        return {}
    return methods.REPLACEMENTS


class Word2Vec(Original):
    """`gensim.models.Word2Vec`, with its scan of the vocabulary and its epochs done by fastcbow."""

    @classmethod
    def load(cls, *arguments: Any, **options: Any) -> Any:
        """Open a model that this class or gensim's saved, to train on at speed."""
        model = super().load(*arguments, **options)
        if type(model) is Original:
            model.__class__ = Word2Vec
        return model

    def __reduce_ex__(self, protocol: Any) -> Any:
        """What is saved must open where only gensim is installed."""
        if type(self) is Word2Vec:
            return object.__new__, (Original,), vars(self)
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> "Word2Vec":
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, copies: dict[int, Any]) -> "Word2Vec":
        copies[id(self)] = twin = object.__new__(type(self))
        twin.__dict__.update(copy.deepcopy(vars(self), copies))
        return twin


for _name, _method in _replacements().items():
    setattr(Word2Vec, _name, _method)


class _Patch(contextlib.ExitStack):
    def undo(self) -> None:
        self.close()


def patch() -> _Patch:
    """Make gensim's own `Word2Vec` train as ours does, also in libraries that have imported it already.

    To end that, call `undo()` on the result, or use it in a `with` block.
    """
    undoing = _Patch()
    for name, method in _replacements().items():
        undoing.callback(setattr, Original, name, getattr(Original, name))
        setattr(Original, name, method)
    return undoing

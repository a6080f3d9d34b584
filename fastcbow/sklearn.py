"""Texts as features, for scikit-learn's pipelines."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("fastcbow.sklearn needs scikit-learn 1.6 or later: pip install scikit-learn") from error

from .api import train
from .model import Model, load
from .model.texts import TextOrTokens, checked_texts
from .options import Options, Reading, Settings, checked
from .options.signature import shows_options
from .system.files import PathLike

__all__ = ["DocumentVectorizer"]

_GROUPS = Options, Reading, Settings  # not Cluster: its workers cannot read the texts in this process
_OPTIONS = [field.name for group in _GROUPS for field in dataclasses.fields(group)]
_OF_TRANSFORM = ("format", "workers", "progress")
_BESIDE_A_MODEL = ("field", *_OF_TRANSFORM)


class DocumentVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns texts into features: `fit` trains a model on them, and `transform` gives each text a vector.

    The preset is "documents" unless another is given.

    Attributes:
        model_: The `fastcbow.Model`, after `fit`.
    """

    field: str | None
    format: str | None
    tokenizer: Any
    workers: int | None
    deterministic: bool | None

    @shows_options(*_GROUPS)  # scikit-learn takes the parameters from the signature that this shows
    def __init__(self: Self, model: Model | PathLike | None = None, **options: object) -> None:
        """Keep the parameters, which `fit` checks.

        The options are those of `fastcbow.train`, except for a cluster's. `field` names a table's column.

        Args:
            model: A trained `Model`, or the path of a saved one. Nothing is trained then.

        Raises:
            TypeError: If an option's name is unknown.
        """
        checked(dict.fromkeys(options), *_GROUPS)  # only the names: values are for `fit` to check
        self.model = model
        for name in _OPTIONS:
            setattr(self, name, options.get(name))

    def fit(self, X: Any, y: object = None) -> Self:
        """Train on these texts, unless a model was given.

        Args:
            X: An iterable of strings or of token lists, or a table with a column of them.
            y: Ignored: training needs no labels.

        Returns:
            This vectorizer.

        Raises:
            ValueError: If a text is missing, an option is wrong, or the texts cannot give useful vectors.
        """
        texts = self._texts(X)
        if self.model is not None:
            self.model_ = self._given_model()
            return self
        options = {name: getattr(self, name) for name in _OPTIONS if name != "field"}
        if options["preset"] is None and options["continue_from"] is None:  # a model keeps its own preset
            options["preset"] = "documents"
        self.model_ = train(texts, **options)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Give each text its vector, as `Model.embed` does.

        Args:
            X: Texts, as `fit` takes them.

        Returns:
            A float32 matrix with a row of length 1 for each text, or of zeros if none of its words is known.

        Raises:
            NotFittedError: If there is no model yet.
            ValueError: If a text is missing.
        """
        return self._embed(X)

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray:
        """Do `fit` and then `transform` on the same texts, which may come from a generator.

        The parameters and errors are those of `fit`, and the result is that of `transform`.
        """
        texts = list(self._texts(X))
        self.fit(texts)
        return self._embed(texts)  # `transform` might make a table, which would lack the index of X

    def _embed(self, X: Any) -> np.ndarray:
        options = {name: getattr(self, name) for name in _OF_TRANSFORM}
        return self._fitted().embed(self._texts(X), **options)

    def _texts(self, X: Any) -> Iterator[TextOrTokens]:
        if isinstance(X, str | os.PathLike):
            raise ValueError(
                "X must be an iterable of texts, not one string or path; put one text in a list, and for a "
                "corpus in files pass model=fastcbow.train(path)"
            )
        if self.format not in (None, "text"):
            raise ValueError(
                f"format={self.format!r} is for files, and X holds one text in each row; leave it out"
            )
        return checked_texts(X, self.field)

    def _given_model(self) -> Model:
        is_path = isinstance(self.model, str | os.PathLike)
        allowed = (*_BESIDE_A_MODEL, "tokenizer") if is_path else _BESIDE_A_MODEL
        for name in _OPTIONS:
            if getattr(self, name) is not None and name not in allowed:
                raise ValueError(
                    f"{name} has no effect on a model that is trained already; leave it out, or pass the "
                    "model as continue_from to continue training it"
                )
        if isinstance(self.model, str | os.PathLike):
            return load(self.model, self.tokenizer)
        if not isinstance(self.model, Model):
            raise TypeError(
                f"model must be a fastcbow Model or the path of a saved one, not {type(self.model).__name__}"
            )
        return self.model

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.model_ if hasattr(self, "model_") else self._given_model()

    @property
    def _n_features_out(self) -> int:
        return self._fitted().embedder().vector_size

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_") or self.model is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        repeats = self.model is not None or self.workers == 1 or self.deterministic
        tags.non_deterministic = not repeats
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_clone__(self) -> Self:
        """Return a clone that shares a given model. Nothing here changes the model, and copying it is slow."""
        bare = copy.copy(self).set_params(model=None)
        return BaseEstimator.__sklearn_clone__(bare).set_params(model=self.model)

    def __getstate__(self) -> dict[str, Any]:
        # A model's pickle leaves its tokenizer function behind, and a pipeline cannot do without.
        state = super().__getstate__()
        functions = {
            name: value.tokenization.function for name, value in state.items() if isinstance(value, Model)
        }
        return {**state, "_functions": functions}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, function in state.pop("_functions").items():
            state[name].tokenization = state[name].tokenization.given(function)
        super().__setstate__(dict.fromkeys(_OPTIONS) | state)  # an earlier release may have had fewer options

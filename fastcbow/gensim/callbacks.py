"""The base class of the callbacks that `Word2Vec.train` takes."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these methods, and pass an instance in `callbacks`.

    Each gets the model, and may read or change its weights and options. An exception stops training, and
    leaves the model with the weights that it has reached.
    """

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch."""

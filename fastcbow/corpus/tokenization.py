"""How a corpus's text became tokens. A model keeps it, so that later text is split alike."""

import dataclasses
from collections.abc import Iterable, Mapping

from fastcbow.options import TokenizerFunction

from .tokenizers import BUILT_IN

VERSION = 1  # of the built-in rules; changed rules need a new one, and the old ones must stay
_FUNCTION = "function"


def _missing(_: str) -> list[str]:
    raise ValueError(
        "this model was trained with a tokenizer function, which is not stored; give it again with "
        "fastcbow.load(path, tokenizer=...), or pass tokens in place of text"
    )


@dataclasses.dataclass(frozen=True)
class Tokenization:
    name: str
    function: TokenizerFunction | None = None  # the user's, while it is at hand

    @classmethod
    def of(cls, tokenizer: str | TokenizerFunction) -> "Tokenization":
        """From the option `tokenizer`."""
        return cls(_FUNCTION, tokenizer) if callable(tokenizer) else cls(tokenizer)

    @classmethod
    def from_stored(cls, description: Mapping[str, object], path: object) -> "Tokenization":
        known = cls(str(description["name"]))
        if description != known.stored() or not (known.is_built_in or known.name == _FUNCTION):
            raise ValueError(
                f"{path} was made with a newer tokenizer than this fastcbow has; upgrade fastcbow"
            )
        return known

    def stored(self) -> dict[str, object]:
        return {"name": self.name, "version": VERSION}

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN

    @property
    def option(self) -> str | TokenizerFunction:
        """As the option `tokenizer` takes it."""
        return self.function or (self.name if self.is_built_in else _missing)

    def given(self, tokenizer: str | TokenizerFunction) -> "Tokenization":
        """With this function again, if it was made by one."""
        return (
            self
            if self.is_built_in or not callable(tokenizer)
            else dataclasses.replace(self, function=tokenizer)
        )

    def __call__(self, line: str) -> Iterable[str | int]:
        tokenizer = self.option
        return (tokenizer if callable(tokenizer) else BUILT_IN[tokenizer])(line)

    def __getstate__(self) -> dict[str, object]:
        # A lambda would not pickle. As in a saved model, the function stays behind.
        return {**vars(self), "function": None}

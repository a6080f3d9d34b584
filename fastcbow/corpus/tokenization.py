"""How a corpus's text became tokens. A model keeps it, so that later text is split alike."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system import storage

from .lexicon import FIRST_ID, Lexicon
from .tokenizers import BUILT_IN, RULES, Tokenizer

VERSION = max(RULES)
_FUNCTION = "function"

Pairs = tuple[tuple[str, str], ...]  # those that one pass joins


def _missing(_: str) -> list[str]:
    raise ValueError(
        "this model was trained with a tokenizer function, which is not stored; give it again with "
        "fastcbow.load(path, tokenizer=...), or pass tokens in place of text"
    )


@dataclasses.dataclass(frozen=True)
class Tokenization:
    name: str
    function: TokenizerFunction | None = None  # the user's, while it is at hand
    version: int = VERSION  # of the built-in rules
    phrases: tuple[Pairs, ...] = dataclasses.field(default=(), repr=False)

    @classmethod
    def of(cls, read_options: Reading) -> "Tokenization":
        """The one that these options ask for, before any phrases."""
        version = read_options.like.version if isinstance(read_options, Rereading) else VERSION
        if callable(read_options.tokenizer):
            return cls(_FUNCTION, read_options.tokenizer, version)
        return cls(read_options.tokenizer or "words", None, version)

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> "Tokenization":
        rest = dict(stored.header["tokenizer"])
        name, version, sizes = rest.pop("name"), rest.pop("version"), rest.pop("phrases", [])
        if rest or version not in RULES or name not in (*BUILT_IN, _FUNCTION):
            raise ValueError(f"{stored.path} was made with a newer tokenizer than this one; upgrade fastcbow")
        if not sizes:
            return cls(name, None, version)
        ends = np.append([0] * FIRST_ID, stored.tensor("phrase_word_ends"))
        words = Lexicon(stored.tensor("phrase_words"), ends, ends).spell(np.arange(FIRST_ID, len(ends)))
        pairs = zip(words[::2], words[1::2], strict=True)
        return cls(name, None, version, tuple(tuple(itertools.islice(pairs, size)) for size in sizes))

    def stored(self) -> tuple[dict[str, object], dict[str, np.ndarray]]:
        """The header's field `tokenizer`, and tensors."""
        header: dict[str, object] = {"name": self.name, "version": self.version}
        if not self.phrases:
            return header, {}
        words = storage.word_tensors([word for pairs in self.phrases for pair in pairs for word in pair])
        header["phrases"] = list(map(len, self.phrases))
        return header, {f"phrase_{name}": tensor for name, tensor in words.items()}

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN

    @property
    def rules(self) -> Tokenizer:
        return RULES[self.version][self.name]

    @property
    def option(self) -> str | TokenizerFunction:
        """As the option `tokenizer` takes it."""
        return self.function or (self.name if self.is_built_in else _missing)

    def reading(self, given: Mapping[str, Any]) -> "Rereading":
        """The options for more text of the same model."""
        if given.get("phrases", passes := len(self.phrases)) != passes:
            raise ValueError(f"phrases cannot change for more text of a model, and this model's is {passes}")
        if asked := given.get("tokenizer"):
            self.check_same(_FUNCTION if callable(asked) else asked)
        tokenizer = None if self.option == "words" else self.option  # so that the text's looks are judged
        return Rereading(**{"tokenizer": tokenizer, **given, "phrases": passes, "like": self})

    def check_same(self, name: str) -> None:
        """A model of token lists records "whitespace", and the function that made those lists cannot be checked."""
        if name != self.name and (self.name, name) != ("whitespace", _FUNCTION):
            raise ValueError(
                f"the new text's tokenizer is {name!r} and the model's is {self.name!r}, so their words would be spelt "
                "in two ways; split the text as the model does, or pass lists of tokens"
            )

    def given(self, tokenizer: str | TokenizerFunction | None) -> "Tokenization":
        """With this function again, if it was made by one."""
        is_function = callable(tokenizer) and not self.is_built_in
        return dataclasses.replace(self, function=tokenizer) if is_function else self  # type: ignore[arg-type]

    @functools.cached_property
    def _joins(self) -> list[set[tuple[str, str]]]:
        return list(map(set, self.phrases))

    def joined(self, tokens: Iterable[str | int]) -> list[str | int]:
        """One line's tokens, with their phrases joined from the left."""
        tokens = list(tokens)
        for pairs in self._joins:
            rest, tokens = tokens[::-1], []
            while rest:
                tokens.append(rest.pop())
                if rest and (str(tokens[-1]), str(rest[-1])) in pairs:
                    tokens[-1] = f"{tokens[-1]}_{rest.pop()}"
        return tokens

    def __call__(self, line: str) -> list[str | int]:
        tokenizer = self.option
        return self.joined((tokenizer if callable(tokenizer) else self.rules)(line))

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"version": 1, **state})  # pickles from before version 2 do not name theirs

    def __deepcopy__(self, _: object) -> "Tokenization":
        return self  # nothing in it changes, and a copy made as a pickle is would lose the function


@dataclasses.dataclass(frozen=True)
class Rereading(Reading):
    """Options under which text is split by an earlier model's rules, and joined into its phrases."""

    like: Tokenization = dataclasses.field(kw_only=True)
    is_held_out: bool = False  # it is a run's validation text, which may be plain beside a corpus of records

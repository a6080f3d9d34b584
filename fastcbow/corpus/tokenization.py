"""How a corpus's text became tokens. A model keeps it, so that later text is split alike."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system import storage

from .items import split_items
from .lexicon import FIRST_ID, Lexicon
from .tokenizers import BUILT_IN, RULES, Tokenizer

VERSION = max(RULES)
_FUNCTION = "function"

Pairs = tuple[tuple[str, str], ...]  # those that one pass joins


def _missing(_: str) -> list[str]:
    """Stands in for a tokenizer function that was not stored. Old pickles may name it."""
    raise ValueError(
        "this model was trained with a tokenizer function, which is not stored; give it again with "
        "fastcbow.load(path, tokenizer=...), or pass tokens in place of text"
    )


@dataclasses.dataclass(frozen=True)
class Tokenization:
    """A tokenizer and the phrases that are joined after it. Call it with a line to get the line's tokens."""

    name: str  # "words", "whitespace" or "function"
    function: TokenizerFunction | None = None  # the user's, while it is at hand
    version: int = VERSION  # of the built-in rules
    phrases: tuple[Pairs, ...] = dataclasses.field(default=(), repr=False)
    separator: str | None = None  # which "whitespace" splits at instead, so that items keep their spaces

    @classmethod
    def of(cls, read_options: Reading) -> "Tokenization":
        """The one that these options ask for, before any phrases."""
        tokenizer = read_options.tokenizer
        model = read_options.like if isinstance(read_options, ModelReading) else cls("words")
        if read_options.separator and (callable(tokenizer) or tokenizer == "words"):
            raise ValueError("separator and tokenizer each say how to split a line; give only one")
        if callable(tokenizer):
            return cls(_FUNCTION, tokenizer, model.version)
        name = tokenizer or ("whitespace" if model.name == "whitespace" else "words")
        plain = cls(name, version=model.version)
        separator = read_options.separator or model.separator
        return plain.with_separator(separator) if separator else plain

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> "Tokenization":
        """The one that `stored` wrote into a model or a corpus."""
        header = dict(stored.header["tokenizer"])
        name = header.pop("name")
        version = header.pop("version")
        separator = header.pop("separator", None)
        pairs_in_each_pass = header.pop("phrases", [])
        if header or version not in RULES or name not in (*BUILT_IN, _FUNCTION):
            raise ValueError(f"{stored.path} was made with a newer tokenizer than this one; upgrade fastcbow")
        phrases = _stored_phrases(stored, pairs_in_each_pass) if pairs_in_each_pass else ()
        return cls(name, version=version, phrases=phrases, separator=separator)

    def stored(self) -> tuple[dict[str, object], dict[str, np.ndarray]]:
        """What a file keeps of it: the header's field `tokenizer`, and tensors."""
        header: dict[str, object] = {"name": self.name, "version": self.version}
        if self.separator:
            header["separator"] = self.separator
        if not self.phrases:
            return header, {}
        words = storage.word_tensors([word for pairs in self.phrases for pair in pairs for word in pair])
        header["phrases"] = list(map(len, self.phrases))
        return header, {f"phrase_{name}": tensor for name, tensor in words.items()}

    def with_separator(self, separator: str) -> "Tokenization":
        """The one that takes whatever stands between these signs as a token."""
        return dataclasses.replace(self, name="whitespace", separator=None if separator == " " else separator)

    @property
    def is_built_in(self) -> bool:
        """Whether it needs no function of the user's."""
        return self.name in BUILT_IN

    @property
    def splits_at_bytes(self) -> bool:
        """Whether `rules` alone split a text, so that the text encoder can apply them."""
        return self.is_built_in and not self.separator

    @property
    def rules(self) -> Tokenizer:
        """The rules of the built-in tokenizer, in the version that was used."""
        return RULES[self.version][self.name]

    @property
    def option(self) -> str | TokenizerFunction:
        """Its value for the option `tokenizer`."""
        return self.function or (self.name if self.is_built_in else _missing)

    def reading(self, given: Mapping[str, Any]) -> "ModelReading":
        """The options for more text of the same model. Raises if the given ones would split it otherwise."""
        passes = len(self.phrases)
        if given.get("phrases", passes) != passes:
            raise ValueError(f"phrases cannot change for more text of a model, and this model's is {passes}")
        if asked := given.get("tokenizer"):
            self.check_same(_FUNCTION if callable(asked) else asked)
        if given.get("separator"):
            self.check_same("whitespace")
        tokenizer = None if self.option == "words" else self.option  # so that the text is judged
        return ModelReading(**{"tokenizer": tokenizer, **given, "phrases": passes, "like": self})

    def check_same(self, name: str) -> None:
        """Raise unless a tokenizer of this name spells words as this one does.

        A model of token lists records "whitespace", and the function that made those lists cannot be checked.
        """
        if name != self.name and (self.name, name) != ("whitespace", _FUNCTION):
            raise ValueError(
                f"the new text's tokenizer is {name!r} and the model's is {self.name!r}, so their words would be spelt "
                "in two ways; split the text as the model does, or pass lists of tokens"
            )

    def given(self, tokenizer: str | TokenizerFunction | None) -> "Tokenization":
        """A copy that has this function again, if it was made by one."""
        if callable(tokenizer) and not self.is_built_in:
            return dataclasses.replace(self, function=tokenizer)
        return self

    @functools.cached_property
    def _joins(self) -> list[set[tuple[str, str]]]:
        return list(map(set, self.phrases))

    def joined(self, tokens: Iterable[str | int]) -> list[str | int]:
        """One line's tokens, with their phrases joined from the left."""
        tokens = list(tokens)
        for pairs in self._joins:
            waiting = tokens[::-1]
            tokens = []
            while waiting:
                tokens.append(waiting.pop())
                if waiting and (str(tokens[-1]), str(waiting[-1])) in pairs:
                    tokens[-1] = f"{tokens[-1]}_{waiting.pop()}"
        return tokens

    def __call__(self, line: str) -> list[str | int]:
        if self.separator:
            return self.joined(split_items(line, self.separator))
        tokenizer = self.option
        return self.joined(tokenizer(line) if callable(tokenizer) else self.rules(line))

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"version": 1, **state})  # pickles from before version 2 do not name theirs

    def __deepcopy__(self, _: object) -> "Tokenization":
        return self  # nothing in it changes, and a copy made as a pickle is would lose the function


def _stored_phrases(stored: storage.Stored, pairs_in_each_pass: list[int]) -> tuple[Pairs, ...]:
    ends = np.append([0] * FIRST_ID, stored.tensor("phrase_word_ends"))
    lexicon = Lexicon(stored.tensor("phrase_words"), ends, counts=np.zeros_like(ends))
    words = lexicon.spell(np.arange(FIRST_ID, len(ends)))
    pairs = zip(words[::2], words[1::2], strict=True)
    return tuple(tuple(itertools.islice(pairs, count)) for count in pairs_in_each_pass)


@dataclasses.dataclass(frozen=True)
class ModelReading(Reading):
    """Options for more text of a model: it is split by the model's rules, and joined into the model's phrases."""

    like: Tokenization = dataclasses.field(kw_only=True)
    is_held_out: bool = False  # it is a run's validation text, which may be plain beside a corpus of records

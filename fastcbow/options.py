"""Every option of training, defined once for Python and the command line."""

import codecs
import dataclasses
import difflib
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .machine import usable_cores

SOFTMAX_ALPHA = 0.1
TOKENIZERS = ("words", "whitespace")


@dataclass(frozen=True)
class Kind:
    """The values that an option takes."""

    description: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value
    # For the command line: a type, the choices, or the name of a form that it knows. None leaves it out.
    typed_as: type | tuple[str, ...] | str | None = None


def _is_number(value: Any, kind: type, low: float, high: float) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]


def _whole(low: int, high: int = 2**63 - 1) -> Kind:
    limits = f"from {low:,} to {high:,}" if high < 2**63 - 1 else f"of at least {low}"
    return Kind(f"a whole number {limits}", lambda v: _is_number(v, numbers.Integral, low, high), int, int)


def _real(low: float, high: float, zero: bool = True) -> Kind:
    limits = f"from {low:g} to {high:g}" if zero else f"above 0 and up to {high:g}"
    return Kind(
        f"a number {limits}",
        lambda v: _is_number(v, numbers.Real, low, high) and (zero or v != 0),
        float,
        float,
    )


def _choice(*names: str) -> Kind:
    return Kind(" or ".join(map(repr, names)), lambda v: isinstance(v, str) and v in names, str, names)


def _sides(window: Any) -> tuple[Any, ...]:
    return tuple(window) if isinstance(window, tuple | list) else (window, window)


def _is_window(window: Any) -> bool:
    sides = _sides(window)
    return len(sides) == 2 and all(_is_number(s, numbers.Integral, 0, 10**6) for s in sides) and any(sides)


def _known_to(lookup: Callable[[str], Any]) -> Callable[[Any], bool]:
    def accepts(name: Any) -> bool:
        try:
            lookup(name)
        except (LookupError, TypeError):
            return False
        return True

    return accepts


_FLAG = Kind("True or False", lambda v: isinstance(v, numbers.Integral) and v in (0, 1), bool, bool)
_FOLDER = Kind("the path of a folder", lambda v: isinstance(v, str | os.PathLike), typed_as="folder")
_WINDOW = Kind(
    "a whole number from 1 to 1,000,000, or a pair (left, right) of which one may be 0",
    _is_window,
    lambda window: tuple(map(int, _sides(window))),
    "window",
)
_WORKERS = Kind(
    "a whole number from 1 to 1,024, or -1 for all usable cores",
    lambda v: _is_number(v, numbers.Integral, -1, 1024) and v != 0,
    int,
    int,
)
_TOKENIZER = Kind(
    "'words', 'whitespace' or a function from a line to its tokens",
    lambda v: callable(v) or v in TOKENIZERS,
    typed_as=TOKENIZERS,
)
_ENCODING = Kind("the name of a text encoding, such as 'cp1252'", _known_to("a".encode), str, str)
_ERRORS = Kind("an error handler, such as 'replace'", _known_to(codecs.lookup_error), str, str)
_CALLBACKS = Kind(
    "a list of functions that take the model and the epoch's record",
    lambda v: callable(v) or (isinstance(v, list | tuple) and all(map(callable, v))),
    lambda v: (v,) if callable(v) else tuple(v),
)


def _checked_later(typed_as: str | None) -> Kind:
    return Kind("", lambda _: True, typed_as=typed_as)


def _option(default: Any, kind: Kind, meaning: str, shown: str | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"kind": kind, "help": meaning, "shown": shown})


# ruff: noqa: RUF009 - _option returns a dataclasses.field
# fmt: off
@dataclass(frozen=True)
class Options:
    """What decides a model's weights. A model stores these, resolved."""

    preset: str = _option("classic", _choice("classic", "quality"),
        "A set of defaults: word2vec's, or the best recipe known. Options given explicitly win.")
    loss: str = _option("negative", _choice("negative", "hierarchical", "softmax"),
        "Negative sampling, hierarchical softmax, or the exact softmax over the whole vocabulary.")
    vector_size: int = _option(100, _whole(1, 4096), "The numbers in each vector.")
    window: tuple[int, int] = _option((5, 5), _WINDOW, "Context words on each side, or LEFT,RIGHT.", "5")
    shrink_windows: bool = _option(True, _FLAG, "Draw each example's radius from 1 to the window.")
    min_count: int = _option(5, _whole(0), "Leave out words that occur less often.")
    max_final_vocab: int | None = _option(None, _whole(2), "Keep at most this many words, the most frequent.")
    sample: float = _option(1e-3, _real(0, 1), "Thin out words more frequent than this share; 0 keeps all.")
    negative: int = _option(5, _whole(0, 10_000), "Negative samples for each example.")
    ns_exponent: float = _option(0.75, _real(-4, 4), "Negatives are drawn by count to this power.")
    alpha: float = _option(0.05, _real(0, 1e12, zero=False), "The learning rate at the start.",
        f"0.05; {SOFTMAX_ALPHA} for softmax")
    min_alpha: float = _option(1e-4, _real(0, 1e12), "The learning rate at the end.")
    gradient: str = _option("word2vec", _choice("word2vec", "exact"),
        "Give each of C context words all of the hidden error, or 1/C of it.", "word2vec; exact for softmax")
    epochs: int = _option(5, _whole(1, 10**9), "Passes over the corpus.")
    seed: int = _option(1, _whole(0), "With one worker, the same seed gives the same bits.")
    position_weights: bool = _option(False, _FLAG,
        "Learn a weight vector for each place in the window, so that word order counts.")
    weight_decay: float = _option(0.0, _real(0, 1), "Shrink each target's row of W by this times the learning rate.")
    initial_spread: float = _option(1.0, _real(0, 1000, zero=False),
        "W starts evenly spread over plus and minus this, divided by the vector size.")
    score_offset: float = _option(0.0, _real(-20, 20), "Added to every score under negative sampling.")
    export: str = _option("input", _choice("input", "sum"), "The vectors: W, or the sum of W and W', centred.")
    spelling: float = _option(0.0, _real(0, 10),
        "How far the exported vectors lean towards words that share parts of their spelling.")


@dataclass(frozen=True)
class Reading:
    """How text becomes tokens."""

    tokenizer: str | Callable[[str], Any] = _option("words", _TOKENIZER,
        "Lower-case words without punctuation, or whatever stands between ASCII white space.")
    encoding: str = _option("utf-8-sig", _ENCODING, "The encoding of the text files.")
    errors: str = _option("strict", _ERRORS, "What to do with undecodable bytes: strict, replace or ignore.")
    workers: int = _option(-1, _WORKERS, "Threads.", "the usable cores")
    progress: bool | None = _option(None, _FLAG, "Show progress bars.", "on a terminal")

    @property
    def threads(self) -> int:
        return usable_cores() if self.workers == -1 else self.workers


@dataclass(frozen=True)
class Settings:
    """How one run is carried out."""

    scratch: Any = _option(None, _FOLDER, "Where the encoded corpus lies during the run: 4 bytes a token.",
        "the system's temporary folder")
    checkpoint: Any = _option(None, _FOLDER, "A folder for checkpoints and the encoded corpus.")
    checkpoint_every: float = _option(600, _real(0, float("inf")), "Seconds between checkpoints.")
    resume: bool = _option(False, _FLAG, "Carry on from the checkpoint, or start if there is none.")
    validation: Any = _option(None, _checked_later("path"), "Held-out text, whose loss is reported each epoch.")
    patience: int | None = _option(None, _whole(1),
        "Stop after this many epochs in a row without a new lowest validation loss.")
    callbacks: tuple[Callable[..., Any], ...] = _option((), _CALLBACKS,
        "Functions called after each epoch with the model and the record. One that returns True stops the run.")
    continue_from: Any = _option(None, _checked_later("path"), "A saved model to train on, with new words added.")
    initial_vectors: Any = _option(None, _checked_later("path"), "A vector file that a new model starts from.")
    frozen: Any = _option(None, _checked_later("path"), "A file of words, one a line, whose vectors must not move.")
# fmt: on


PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "quality": {
        "window": (8, 8), "shrink_windows": False, "sample": 1e-4, "ns_exponent": 0.5, "alpha": 0.15,
        "gradient": "exact", "position_weights": True, "weight_decay": 0.025, "initial_spread": 8.0,
        "score_offset": -3.0, "export": "sum", "spelling": 1.0,
    },
}  # fmt: skip
MOST_POSITIONS = 1000
# Other tools' names for the same ideas, which spelling alone would not find.
_OTHER_NAMES = {
    "size": "vector_size", "dim": "vector_size", "iter": "epochs", "lr": "alpha", "learning_rate": "alpha",
    "ws": "window", "thread": "workers", "threads": "workers", "n_jobs": "workers", "hs": "loss",
    "neg": "negative", "max_vocab_size": "max_final_vocab",
}  # fmt: skip


def checked(given: Mapping[str, Any], *groups: type) -> list[dict[str, Any]]:
    """The given options, checked and sorted into one dict for each group. None stands for the default."""
    fields = {field.name: (group, field) for group in groups for field in dataclasses.fields(group)}
    result: dict[type, dict[str, Any]] = {group: {} for group in groups}
    for name, value in given.items():
        if name not in fields:
            near = difflib.get_close_matches(_OTHER_NAMES.get(name, name), fields, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the options are {', '.join(fields)}"
            raise TypeError(f"there is no option {name!r}; {hint}")
        if value is not None:
            group, field = fields[name]
            kind = field.metadata["kind"]
            if not kind.accepts(value):
                raise ValueError(f"{name} must be {kind.description}, not {value!r}")
            result[group][name] = kind.convert(value)
    return list(result.values())


def _defaults(given: Mapping[str, Any], freezes: bool) -> Options:
    """The preset, less what the given options rule out."""
    defaults, loss = dict(PRESETS[given.get("preset", "classic")]), given.get("loss", "negative")
    if loss == "softmax":
        defaults |= {"alpha": SOFTMAX_ALPHA, "gradient": "exact"}
    if loss != "negative":
        defaults |= {"score_offset": 0.0}
    if loss == "hierarchical" or freezes:
        defaults |= {"export": "input"}
    if freezes:
        defaults |= {"spelling": 0.0}
    if given.get("gradient") == "word2vec" and defaults.get("position_weights"):
        defaults |= {"alpha": 0.025}  # each context word moves C times as far
    return Options(**defaults)


def resolve(given: Mapping[str, Any], inherited: Options | None = None, freezes: bool = False) -> Options:
    """Fill in what was not given, from a model that is trained on or from the preset, and check the whole."""
    options = dataclasses.replace(inherited or _defaults(given, freezes), **given)
    if options.min_alpha > options.alpha:
        if "min_alpha" in given:
            raise ValueError(f"min_alpha ({options.min_alpha:g}) must not be above alpha ({options.alpha:g})")
        options = dataclasses.replace(options, min_alpha=options.alpha)
    if options.loss == "negative" and options.negative == 0:
        raise ValueError("negative sampling needs negative of at least 1; or choose loss='hierarchical'")
    if options.loss != "negative" and options.score_offset:
        raise ValueError(f"score_offset belongs to negative sampling, and the loss is {options.loss!r}")
    if options.loss == "hierarchical" and options.export == "sum":
        raise ValueError(
            "export='sum' means nothing under hierarchical softmax, where W' belongs to a tree, not to words"
        )
    if options.position_weights and sum(options.window) > MOST_POSITIONS:
        raise ValueError(
            f"with position_weights, the window may have at most {MOST_POSITIONS:,} places in all"
        )
    if freezes and (options.export == "sum" or options.spelling):
        raise ValueError("frozen words' vectors stay the same only with export='input' and spelling=0")
    return options

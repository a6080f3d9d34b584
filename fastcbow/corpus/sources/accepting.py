"""Acting on a verdict. The first text of a source decides how all are split, and later ones must fit that."""

from fastcbow.corpus.items import split_items
from fastcbow.corpus.tokenization import ModelReading
from fastcbow.corpus.tokenizers import BUILT_IN

from . import cures
from .measures import ENOUGH_PIECES, Sample, share
from .protocol import Reader, Verdict


def among_prose(verdict: Verdict, text: str) -> Verdict:
    """The verdict on a file that follows prose. One that starts as prose may go on with figures or an attachment."""
    if verdict.kind == "sequences":
        return Verdict("prose", "its long runs of letters never recur, and get no vector", unit=verdict.unit)
    if verdict.kind not in ("items", "table"):
        return verdict
    start = Sample("\n".join(Sample(text).all_lines[:5]))
    separator = verdict.separator or " "
    is_separated = separator != " " and share(lambda line: separator in line, start.lines) > 0.3
    if start.words > 0.5 and not is_separated:
        return Verdict("prose", "it starts as prose", unit=verdict.unit)
    return verdict


def accept(verdict: Verdict, text: str, name: str, reader: Reader) -> None:
    """Raise unless the text can be read, and split like all before it. The first text decides how that is."""
    if verdict.kind in ("other", "sequences"):
        raise ValueError(f"{name} {verdict.reason}")
    tokenization = reader.tokenization
    may_change = reader.verdict is None and reader.is_for_training
    if isinstance(reader.options, ModelReading):
        may_change &= reader.options.like.name == "whitespace" and not tokenization.separator
    if may_change and verdict.separator:
        reader.tokenization = tokenization.with_separator(verdict.separator)
    elif reader.is_for_training and not reader.options.separator:
        _check_same_kind(verdict, Sample(text), name, reader)
    if reader.verdict is None and text.strip():
        reader.verdict = verdict


def _check_same_kind(verdict: Verdict, sample: Sample, name: str, reader: Reader) -> None:
    """Raise if a text clearly differs in kind from those before it. A small one shows too little to tell."""
    own = reader.tokenization
    before = "the model's text was" if isinstance(reader.options, ModelReading) else "the text before it is"
    if own.name == "words" and verdict.separator:
        items = [item for line in sample.lines for item in split_items(line, verdict.separator)]
        if changed := next((item for item in items if BUILT_IN["words"](item) != [item]), None):
            option = f"--separator {verdict.separator!r} (separator= in Python)"
            if verdict.separator == " ":
                option = '--tokenizer whitespace (tokenizer="whitespace" in Python)'
            raise ValueError(
                f"{name} holds ids or items such as {changed[:40]!r}, which would be cut up or lose their case, since "
                f"{before} split into words. If all of it is items, pass {option}. {cures.IF_WORDS}"
            )
    if own.name == "whitespace" and (own.separator or reader.options.tokenizer is None):
        separator = own.separator or " "
        is_prose = (
            verdict.kind in ("prose", "text")
            and len(sample.pieces) >= ENOUGH_PIECES
            and sample.punctuated > 0.05
        )
        if (verdict.separator or separator) != separator or (is_prose and sample.sentences > 0.5):
            raise ValueError(
                f"{name} is {verdict}, but {before} items with {separator!r} between them; pass only one kind, or "
                f"say how to split all of it with --separator (separator= in Python). {cures.IF_WORDS}"
            )

"""Recognising text that has no spaces between its words: some scripts, and DNA or proteins."""

import re

from . import cures
from .measures import Sample, recurring_share
from .protocol import Verdict

_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
_LONG_RUN = re.compile(r"(?<!\S)[A-Za-z*-]{30,}(?!\S)")

# Runs longer than real words: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer.
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{6,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14,}")


def unspaced_verdict(sample: Sample) -> Verdict | None:
    """The verdict on text whose pieces are too long to be words, and do not recur as names would."""
    text = " ".join(sample.lines)[:4096]
    if not text.isascii():
        runs = _HAN_OR_KANA.findall(text)
        length = sum(map(len, runs))
        is_verse = len(runs) >= 20 and length >= max(3 * len(runs), 0.5 * len(text))
        runs = runs if is_verse else UNSPACED.findall(text)
        if sum(map(len, runs)) > 0.3 * len(text) and recurring_share(text.split()) < 0.5:
            return Verdict("other", unspaced_problem(runs[0]))
    runs = _LONG_RUN.findall(text) if len(text) > 12 * text.count(" ") else []
    are_several = min(len(runs), len(sample.lines)) > 3
    if are_several and sum(map(len, runs)) > 0.35 * len(text) and recurring_share(runs) < 0.5:
        return Verdict(
            "sequences",
            f"is mostly long runs of letters, such as {runs[0][:30]!r}, as in FASTA; write each sequence on one line "
            "as its k-mers with spaces between them, without the headers, or pass such lists of k-mers in Python. "
            f"{cures.IF_PLAIN}",
        )
    return None


def unspaced_problem(phrase: str) -> str:
    """Say what is wrong with a script that has no spaces, and what to do."""
    return (
        f"is written without spaces, so whole phrases such as {phrase[:20]!r} would be words; pass a word segmenter "
        "as tokenizer= in Python, or put spaces between the words, or pass --tokenizer words"
    )

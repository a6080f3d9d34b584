"""An encoded corpus as lines of words again."""

from collections import Counter

import numpy as np

from fastcbow.corpus.encoded import as_source, encode_temporarily
from fastcbow.options import Reading


def spelt(corpus):
    """After a check of its counts and their order."""
    pieces = np.split(corpus.tokens, np.flatnonzero(corpus.tokens == 0) + 1)
    assert len(pieces.pop()) == 0
    lines = [corpus.lexicon.spell(piece[piece > 1]) for piece in pieces]
    vocabulary = corpus.vocabulary(min_count=0)
    assert (
        list(zip(vocabulary.words, vocabulary.counts, strict=True))
        == Counter(w for line in lines for w in line).most_common()
    )
    return lines


def read(source, **read_options):
    return spelt(encode_temporarily(None, as_source(source), Reading(**read_options)))


def documents_of(corpus):
    """Each document's words, with spaces between them."""
    *documents, rest = np.split(corpus.tokens, corpus.document_ends)
    assert len(rest) == 0
    return [" ".join(corpus.lexicon.spell(tokens[tokens > 1])) for tokens in documents]

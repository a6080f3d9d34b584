"""A vector for each document, from whatever holds the documents."""

import dataclasses
import io
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastcbow.corpus import Corpus, Files, Vocabulary
from fastcbow.corpus.encoded import as_source, indexed, match_options, read_documents
from fastcbow.corpus.sources import Source
from fastcbow.corpus.sources.cleaning import cleaned
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.options import Reading
from fastcbow.system.files import format_suffix
from fastcbow.system.progress import Progress
from fastcbow.vectors.geometry import unit

from . import texts as held

# Takes tokens, the edges of documents in them and a number of threads, and returns a row for each document.
Summing = Callable[[Indexed, np.ndarray, int], np.ndarray]

_BLOCK_TOKENS = 1 << 22
_BLOCK_DOCUMENTS = 1 << 15
_RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xml")

# Tokens that are spelt otherwise than the model's words are looked for at the start of the texts.
_SAMPLED_TOKENS = 2000
_SAMPLED_CHARACTERS = 20_000
_FEWEST_LOST = 2
_LOST_SHARE = 0.1
_SAMPLED_WORDS = 200
_UNCLEAN_SHARE = 0.05


@dataclasses.dataclass
class Embedder:
    """The parts of a model that embed documents."""

    tokenization: Tokenization
    vocabulary: Vocabulary
    vector_size: int
    sums: Summing
    cleans_text: bool  # whether strings lose their HTML and written escapes, as in training

    def embed(self, source: Any, options: Mapping[str, Any]) -> np.ndarray:
        """Do as `Model.embed` says. The options are checked already."""
        checks_names = "format" not in options
        is_one_text = isinstance(source, str)
        if is_one_text:
            if options.get("format") != "text":
                held.refuse_file_name(source)
            source = [source]
        source, is_read = _needs_reading(source, options)
        if is_read:
            matrix = self.embed_corpus(self.read(source, options), Reading(**options))
        else:
            rows = held.checked_texts(source)
            if checks_names and not is_one_text:
                rows = held.without_file_names(rows)
            if self.cleans_text and "format" not in options:
                rows = (cleaned(row) if isinstance(row, str) else row for row in rows)
            matrix = self._embed_texts(rows, Reading(**options).threads)
        warn_of_zeros(matrix, stacklevel=4)
        return matrix[0] if is_one_text and len(matrix) == 1 else matrix

    def read(
        self,
        source: object,
        options: Mapping[str, Any],
        ids: list[str] | None = None,
        id_field: str | None = None,
    ) -> Corpus:
        """Encode a source as the model's text was. If `ids` is a list, it gets each document's id."""
        opened = as_source(source)
        if not isinstance(opened, Corpus):
            return read_documents(opened, self.tokenization.reading(options), ids=ids, id_field=id_field)
        if id_field is not None:
            raise ValueError(
                f"an encoded corpus has no field {id_field!r}; give the files that it was made of"
            )
        corpus = match_options(opened, options, self.tokenization.reading(options), None)
        if ids is not None:
            ids += map(str, range(len(document_ends_of(corpus))))
        return corpus

    def embed_corpus(self, corpus: Corpus, read_options: Reading) -> np.ndarray:
        """Return a row for each document of a corpus that `read` made."""
        text = indexed(corpus, self.vocabulary)
        ends = document_ends_of(corpus)
        matrix = np.empty((len(ends), self.vector_size), np.float32)
        with Progress("Embedding", len(ends), read_options.progress) as progress:
            for first, edges in _blocks_of_edges(ends):
                last = first + len(edges) - 1
                matrix[first:last] = unit(self.sums(text, edges, read_options.threads))
                progress.update(last, int(edges[-1] - edges[0]), f"{last:,} documents")
        return matrix

    def _embed_texts(self, rows: Iterable[held.TextOrTokens], threads: int) -> np.ndarray:
        result = bytearray()  # it grows in place, where joining blocks would need twice the memory
        for batch in held.batches_of(rows):
            if not result:
                self._warn_of_other_spelling(batch)
            text, edges = held.as_words(batch, self.tokenization, self.vocabulary, threads)
            result += unit(self.sums(text, edges, threads)).data
        return np.frombuffer(result, np.float32).reshape(-1, self.vector_size)

    def _warn_of_other_spelling(self, batch: list[held.TextOrTokens]) -> None:
        """Warn if many tokens are unknown only for their capitals or punctuation, as after `text.split()`."""
        if isinstance(batch[0], str) and self.tokenization.name != "whitespace":
            return
        rows = (held.tokens_of(text[:_SAMPLED_CHARACTERS], self.tokenization) for text in batch)
        tokens = list(itertools.islice(itertools.chain.from_iterable(rows), _SAMPLED_TOKENS))
        unknown = [token for token in tokens if token not in self.vocabulary]
        lost = [token for token in unknown if _plain_form(token) in self.vocabulary]
        if len(lost) < max(_FEWEST_LOST, _LOST_SHARE * len(tokens)):
            return
        frequent = self.vocabulary.words[:_SAMPLED_WORDS]
        if sum(_plain_form(word) != word for word in frequent) > _UNCLEAN_SHARE * len(frequent):
            return  # the model's own words have capitals or punctuation
        splits_words = self.tokenization.name == "words"
        cure = "pass the texts unsplit" if splits_words else "clean the texts as those of training were"
        warnings.warn(
            f"{len(lost) / len(tokens):.0%} of the first tokens, such as {lost[0]!r}, are left out only for "
            f"their capitals or punctuation; {cure}",
            stacklevel=5,
        )


def _plain_form(token: str) -> str:
    return " ".join(BUILT_IN["words"](token))


def document_ends_of(corpus: Corpus) -> np.ndarray:
    """Return where the corpus's documents end, or refuse a corpus that is too old to know."""
    if corpus.document_ends is None:
        raise ValueError(
            "this corpus was encoded by an earlier fastcbow, which did not record where documents end; "
            "encode it again, or give its text"
        )
    return corpus.document_ends


def warn_of_zeros(matrix: np.ndarray, stacklevel: int, ids: list[str] | None = None) -> None:
    """Warn of documents without a vector, and name the first by its id or else by its row."""
    empty = np.flatnonzero(~matrix.any(axis=1))
    if len(empty):
        first = repr(ids[empty[0]]) if ids else f"row {empty[0]}"
        warnings.warn(
            f"{len(empty):,} of {len(matrix):,} text(s) have no word that the model knows, and get zeros (the first "
            f"is {first}); model.tokenize shows a text's tokens, and a lower min_count keeps more words",
            stacklevel=stacklevel,
        )


def _needs_reading(source: Any, options: Mapping[str, Any]) -> tuple[Any, bool]:
    """Return the source, and whether it takes the readers of `train`. Plain texts and token lists do not."""
    if isinstance(source, os.PathLike | Files | Corpus | Source):
        return source, True
    if options.keys() - {"workers", "progress", "format"} or options.get("format", "text") != "text":
        return source, True
    if isinstance(source, io.TextIOBase):
        holds_records = format_suffix(str(getattr(source, "name", ""))) in _RECORD_SUFFIXES
        return source, holds_records and "format" not in options
    if isinstance(source, list | tuple):
        return source, bool(source) and isinstance(source[0], os.PathLike | Mapping)
    is_table = any(hasattr(source, name) for name in ("columns", "column_names", "to_pylist", "ndim"))
    if is_table or isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        return source, False
    rest = iter(source)
    head = list(itertools.islice(rest, 1))
    return itertools.chain(head, rest), bool(head) and isinstance(head[0], Mapping)


def _blocks_of_edges(ends: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Give the documents in blocks of a bounded size: the number of each block's first one, and their edges."""
    first = 0
    start = 0
    while first < len(ends):
        some = ends[first : first + _BLOCK_DOCUMENTS]
        count = max(1, int(np.searchsorted(some, start + _BLOCK_TOKENS)))
        yield first, np.append(start, some[:count])
        first += count
        start = int(some[count - 1])

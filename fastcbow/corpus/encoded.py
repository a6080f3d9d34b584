"""The encoded corpus, and the ways to get one from a source: in a folder, or in temporary files."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.options import Reading, checked
from fastcbow.system.files import PathLike

from . import index
from .diagnosis import check_encoding
from .encoding.document_ends import CorpusFiles
from .encoding.token_file import suggesting_scratch, write_all
from .encoding.writing import Encoding, encode_into, reader_for, with_phrases
from .folder import INDEX, documents_path, is_encoded, map_numbers, map_tokens, new_token_file
from .index import PHRASE_OPTIONS, StoredCorpus
from .lexicon import FIRST_ID, Lexicon
from .sources import Files, Source, SourceLike
from .sources.files import FileSource
from .sources.iterables import IterableSource
from .sources.protocol import Fingerprints, Kind, Verdict
from .tokenization import ModelReading, Tokenization
from .vocabulary import Indexed, Vocabulary, select, words_in


@dataclasses.dataclass(repr=False, eq=False)
class Corpus:
    """A source that was read once and is kept as integers, to train on it many times and with any `min_count`.

    Make one with `Corpus.encode`, or open one with `Corpus.open`. `len(corpus)` is its number of tokens, and
    `print(corpus.verdict)` says what its source was taken for, and why.
    """

    tokens: np.ndarray  # uint32, memory-mapped
    lexicon: Lexicon
    tokenization: Tokenization
    kind: Kind | None = None  # what its source said that it holds
    # int64: the offset in `tokens` after each document, empty ones included. None before version 4 of the format.
    document_ends: np.ndarray | None = None
    verdict: Verdict | None = None
    # The others belong to a corpus in a folder.
    token_file: Path | None = None
    reading: dict[str, object] = dataclasses.field(default_factory=dict)
    sources: Fingerprints = None

    @classmethod
    def encode(cls, source: SourceLike, directory: PathLike, **options: Any) -> "Corpus":
        """Read a source once, and keep it in a folder.

        Args:
            source: Anything that `train` takes, except an encoded corpus.
            directory: A new or empty folder, or one with an encoded corpus. That is replaced only when the new
                one is complete.
            **options: The options of `train` that concern reading, such as `tokenizer`, `field`, `separator`
                and `phrases`.

        Returns:
            The corpus, which `train` takes in place of its source.

        Raises:
            ValueError: The source cannot be read with these options, or the folder holds other files.
            OSError: A file cannot be read or written, or another run is writing to the folder.
        """
        (given,) = checked(options, Reading)
        opened = as_source(source)
        if isinstance(opened, Corpus):
            raise ValueError(f"{opened.directory} is encoded already; copy the folder to have it elsewhere")
        return encode_to(Path(directory).expanduser(), opened, Reading(**given))

    @classmethod
    def open(cls, directory: PathLike) -> "Corpus":
        """Open a corpus that `encode` made. Its tokens are read once, to check them.

        Args:
            directory: The folder that was given to `encode`.

        Returns:
            The corpus. Its tokens stay on the disk.

        Raises:
            FileNotFoundError: The folder holds no encoded corpus.
            ValueError: The corpus is damaged, or was made by a newer fastcbow.
        """
        folder = Path(directory).expanduser().absolute()
        if not (folder / INDEX).is_file():
            raise FileNotFoundError(f"{directory} is not an encoded corpus: it has no {INDEX}")
        return corpus_of(index.read(folder))

    def vocabulary(self, min_count: int = 5, max_final_vocab: int | None = None) -> Vocabulary:
        """Return the words that training with these options would keep, most frequent first.

        Args:
            min_count: Words that occur less often are left out.
            max_final_vocab: Keep at most this many words.
        """
        return select(self.lexicon, min_count, max_final_vocab)[0]

    @property
    def directory(self) -> Path | None:
        """Its folder, or None for the temporary corpus of one run."""
        return self.token_file.parent if self.token_file else None

    @property
    def holds_items(self) -> bool:
        """Whether its source showed that the tokens are items or nodes, and not words."""
        return self.kind in ("items", "walks")

    def __len__(self) -> int:
        return int(self.lexicon.counts[FIRST_ID:].sum())

    def __repr__(self) -> str:
        distinct = len(self.lexicon.counts) - FIRST_ID
        separator = self.tokenization.separator
        split = f"separator {separator!r}" if separator else f"tokenizer {self.tokenization.name!r}"
        return f"<Corpus: {len(self):,} tokens, {distinct:,} distinct, {split}>"

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return Corpus.open, (self.directory,)


def corpus_of(stored: StoredCorpus) -> Corpus:
    """The corpus that a folder holds."""
    corpus = _corpus(stored.tokens, stored.document_ends, stored.encoding)
    return dataclasses.replace(
        corpus, token_file=stored.token_file, reading=stored.reading, sources=stored.sources
    )


def _corpus(tokens: np.ndarray, document_ends: np.ndarray | None, encoding: Encoding) -> Corpus:
    return Corpus(
        tokens=tokens,
        lexicon=encoding.lexicon,
        tokenization=encoding.tokenization,
        kind=encoding.kind,
        document_ends=document_ends,
        verdict=encoding.verdict,
    )


def indexed(corpus: Corpus, vocabulary: Vocabulary) -> Indexed:
    """The corpus's tokens as the words of a vocabulary that was made elsewhere."""
    return Indexed(corpus.tokens, words_in(vocabulary, corpus.lexicon))


def as_source(given: Any) -> Corpus | Source:
    """Turn what a user gave as a source into a `Source`, or open the corpus that it names. No row is read."""
    if isinstance(given, str | os.PathLike):
        given = _files_or_corpus([given])
    elif isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike):
        given = _files_or_corpus(list(given))
    if isinstance(given, Files):
        return FileSource(given.paths, files_are_documents=len(given.paths) > 1 or given.has_folder)
    return given if isinstance(given, Corpus | Source) else IterableSource(given)


def _files_or_corpus(paths: list[PathLike]) -> Files | Corpus:
    folders = list(filter(is_encoded, paths))
    if folders and len(paths) > 1:
        raise ValueError(f"{folders[0]} is an encoded corpus, which cannot be combined with other sources")
    return Corpus.open(folders[0]) if folders else Files(paths)


def encode_to(folder: Path, source: Source, read_options: Reading) -> Corpus:
    """Encode a source into a folder."""
    with new_token_file(folder) as path:
        sources = source.fingerprints()
        with path.open("wb+", buffering=0) as tokens, documents_path(path).open("wb+", buffering=0) as ends:
            files = CorpusFiles(tokens, ends, folder)
            encoding = encode_into(files, source, reader_for(read_options))
            encoding = with_phrases(files, encoding, read_options)
        return corpus_of(index.write(path, encoding, sources, read_options))


@contextlib.contextmanager
def _temporary_files(scratch: PathLike | None) -> Iterator[CorpusFiles]:
    """Files without a name, which the system removes however the process ends."""
    folder = Path(scratch or tempfile.gettempdir()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with (
        suggesting_scratch(folder),
        tempfile.TemporaryFile(buffering=0, dir=folder) as tokens,
        tempfile.TemporaryFile(buffering=0, dir=folder) as document_ends,
    ):
        yield CorpusFiles(tokens, document_ends, folder)


def _mapped(files: CorpusFiles, encoding: Encoding) -> Corpus:
    return _corpus(map_tokens(files.tokens), map_numbers(files.document_ends, "<i8"), encoding)


def encode_temporarily(scratch: PathLike | None, source: Source, read_options: Reading) -> Corpus:
    """Encode a source for one run, in files that go when the corpus does."""
    with _temporary_files(scratch) as files:
        encoding = encode_into(files, source, reader_for(read_options))
        encoding = with_phrases(files, encoding, read_options)
        corpus = _mapped(files, encoding)
    check_encoding(corpus.tokens, encoding, read_options)
    return corpus


def read_documents(
    source: Source,
    read_options: Reading,
    *,
    ids: list[str] | None = None,
    id_field: str | None = None,
    scratch: PathLike | None = None,
) -> Corpus:
    """Encode texts that are to be embedded. Nothing is refused for being too short or empty to train on.

    If `ids` is a list, each document's id is appended to it. That is the value of its `id_field` or `group_by`, a
    whole file's name, "file:row" counting from 1, or the place in a Python iterable counting from 0.
    """
    reader = dataclasses.replace(reader_for(read_options), is_for_training=False, id_field=id_field, ids=ids)
    with _temporary_files(scratch) as files:
        encoding = encode_into(files, source, reader)
        corpus = _mapped(files, with_phrases(files, encoding, read_options))
    if ids is not None and not ids and corpus.document_ends is not None:
        ids += map(str, range(len(corpus.document_ends)))
    return corpus


def match_options(
    corpus: Corpus, given: Mapping[str, Any], wanted: Reading, scratch: PathLike | None
) -> Corpus:
    """Check that an encoded corpus was read as these options ask, and return it.

    Only phrases can be added afterwards, and then the result is a temporary copy. `given` has the options that the
    user named, and `wanted` has all.
    """
    own = corpus.tokenization
    models = wanted.like if isinstance(wanted, ModelReading) else None
    was_given_as_tokens = corpus.reading.get("tokenizer") != own.name and not own.separator
    if models and not was_given_as_tokens:
        models.check_same(own.name)

    fixed = {
        "tokenizer": own.name,
        "separator": own.separator or corpus.reading.get("separator"),
        "unit": corpus.reading.get("unit") or "line",
    }
    if own.phrases and not models:
        fixed |= {name: corpus.reading[name] for name in PHRASE_OPTIONS}
    for name, value in fixed.items():
        asked = given.get(name, value)
        if asked != value and not callable(asked):
            raise ValueError(f"{name} is {asked!r}, but the corpus was encoded with {value!r}")

    if own.phrases and models and models.phrases != own.phrases:
        cure = "pass its text, or encode that without phrases"
        raise ValueError(f"{corpus.directory} was encoded with phrases that are not the model's; {cure}")
    if own.phrases or not wanted.phrases:
        return corpus
    return _copy_with_phrases(corpus, wanted, scratch)


def _copy_with_phrases(corpus: Corpus, read_options: Reading, scratch: PathLike | None) -> Corpus:
    with _temporary_files(scratch) as files:
        write_all(files.tokens, corpus.tokens, files.folder)
        if corpus.document_ends is not None:
            write_all(files.document_ends, corpus.document_ends, files.folder)
        encoding = Encoding(corpus.lexicon, corpus.tokenization, corpus.kind, corpus.verdict)
        copy = _mapped(files, with_phrases(files, encoding, read_options))
    if corpus.document_ends is None:
        copy.document_ends = None
    return copy

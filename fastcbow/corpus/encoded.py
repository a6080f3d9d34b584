"""The encoded corpus: token ids in a memory-mapped file, and the lexicon that spells them."""

import contextlib
import dataclasses
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.options import Reading, as_stored, checked
from fastcbow.system import storage
from fastcbow.system.files import PathLike
from fastcbow.system.threads import map_ahead

from .diagnosis import check_encoding, check_vocabulary
from .encoding.document_ends import CorpusFiles
from .encoding.token_file import write_all
from .encoding.writing import Encoding, encode_into, reader_for, with_phrases
from .folder import INDEX, documents_path, is_encoded, map_numbers, map_tokens, new_token_file
from .lexicon import FIRST_ID, Lexicon
from .sources import Files, Source, SourceLike
from .sources.files import FileSource
from .sources.iterables import IterableSource
from .sources.protocol import Fingerprints, Kind
from .tokenization import Rereading, Tokenization
from .vocabulary import Indexed, Vocabulary, select, words_in

_BLOCK = 1 << 22
_PHRASE_OPTIONS = ("phrases", "phrase_threshold", "phrase_min_count")


@dataclasses.dataclass(repr=False, eq=False)
class Corpus:
    """A corpus as integers, made by `Corpus.encode` or `Corpus.open`. It serves any `min_count`."""

    tokens: np.ndarray
    lexicon: Lexicon
    tokenization: Tokenization
    kind: Kind | None = None  # what its source said that it holds
    # int64: the offset in `tokens` after each document, empty ones included. None before version 4 of the format.
    document_ends: np.ndarray | None = None
    # The others belong to a corpus in a folder.
    token_file: Path | None = None
    reading: dict[str, object] = dataclasses.field(default_factory=dict)
    sources: Fingerprints = None

    @property
    def holds_items(self) -> bool:
        """Whether its source showed that the tokens are items or nodes, and not words."""
        return self.kind in ("items", "walks")

    @property
    def directory(self) -> Path | None:
        return self.token_file and self.token_file.parent

    @classmethod
    def encode(cls, source: SourceLike, directory: PathLike, **options: Any) -> "Corpus":
        """Read a source once and keep it in a folder, which is made if need be.

        The options are those of `train` that concern reading, such as `tokenizer`, `field`, `unit` and
        `phrases`. An encoded corpus that is there already is replaced when the new one is complete.
        """
        (given,) = checked(options, Reading)
        opened = as_source(source)
        if isinstance(opened, Corpus):
            raise ValueError(f"{opened.directory} is encoded already; copy the folder to have it elsewhere")
        return encode_to(Path(directory).expanduser(), opened, Reading(**given))

    @classmethod
    def open(cls, directory: PathLike) -> "Corpus":
        """The corpus that `encode` kept in this folder. Its tokens are read once, to check them."""
        folder = Path(directory).expanduser().absolute()
        if not (folder / INDEX).is_file():
            raise FileNotFoundError(f"{directory} is not an encoded corpus: it has no {INDEX}")
        stored = storage.Stored(folder / INDEX, "corpus")
        path = folder / Path(stored.header["tokens"]).name
        if path.stat().st_size != 4 * stored.header["length"]:
            raise ValueError(f"{path} is cut off or damaged; encode the corpus again")
        tokenization = Tokenization.from_stored(stored)
        options = {name: value for name, value in stored.header["reading"].items() if name != "tokenizer"}
        reading = {
            **reading_record(Reading(**as_stored(options, Reading, folder))),
            **stored.header["reading"],
        }
        with path.open("rb") as file:
            tokens, lexicon = map_tokens(file), Lexicon(*map(stored.tensor, Lexicon._fields))
        # Up to version 2 the header had the sources, and nothing said whether the tokens were items.
        listed = stored.tensor("sources").tobytes() if "sources" in stored else None
        sources = json.loads(listed) if listed else stored.header["sources"]
        kind = stored.header.get("kind", "items" if stored.header.get("holds_items") else None)
        _check_tokens(tokens, lexicon, folder)
        return cls(tokens, lexicon, tokenization, kind, _stored_ends(stored, path), path, reading, sources)

    def vocabulary(self, min_count: int = 5, max_final_vocab: int | None = None) -> Vocabulary:
        """The words that training with these options would keep."""
        return select(self.lexicon, min_count, max_final_vocab)[0]

    def __len__(self) -> int:
        """The number of tokens."""
        return int(self.lexicon.counts[FIRST_ID:].sum())

    def __repr__(self) -> str:
        distinct = len(self.lexicon.counts) - FIRST_ID
        return f"<Corpus: {len(self):,} tokens, {distinct:,} distinct, tokenizer {self.tokenization.name!r}>"

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return Corpus.open, (self.directory,)


def indexed(corpus: Corpus, vocabulary: Vocabulary) -> Indexed:
    return Indexed(corpus.tokens, words_in(vocabulary, corpus.lexicon))


def _stored_ends(stored: storage.Stored, token_file: Path) -> np.ndarray | None:
    """The documents' ends, after a check. Versions 1 to 3 have none."""
    if "documents_checksum" not in stored.header:
        return None
    path = documents_path(token_file)
    with path.open("rb") as file:
        ends = map_numbers(file, "<i8")
    if storage.checksum(ends) != stored.header["documents_checksum"] or not _are_ends(
        ends, stored.header["length"]
    ):
        raise ValueError(f"{path} is cut off or damaged; encode the corpus again")
    return ends


def _are_ends(ends: np.ndarray, length: int) -> bool:
    """Whether the offsets rise from 0 to the number of tokens, as kernels rely on."""
    previous = 0
    for start in range(0, len(ends), _BLOCK):
        block = ends[start : start + _BLOCK]
        if block[0] < previous or (block[1:] < block[:-1]).any():
            return False
        previous = block[-1]
    return bool(previous == length)


def _check_tokens(tokens: np.ndarray, lexicon: Lexicon, folder: Path) -> None:
    """Kernels check no bounds, so a stored corpus's ids must be in range, and add up as its counts say."""
    blocks, counts = np.array_split(tokens, 1 + len(tokens) // _BLOCK), lexicon.counts.astype(np.uint64)
    found = list(map_ahead(lambda ids: (int(ids.max(initial=0)), int(ids.sum(dtype=np.uint64))), blocks))
    expected = int(counts @ np.arange(len(counts), dtype=np.uint64))
    if max(found)[0] >= len(counts) or sum(total for _, total in found) % 2**64 != expected:
        raise ValueError(f"the tokens in {folder} are damaged; encode the corpus again")


def as_source(given: object) -> Corpus | Source:
    """What a user gave as a source. An iterable is not touched."""
    is_list = isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike)
    paths: Any = given if is_list else [given] if isinstance(given, str | os.PathLike) else []
    folders = list(filter(is_encoded, paths))
    if folders and len(paths) > 1:
        raise ValueError(f"{folders[0]} is an encoded corpus, which cannot be combined with other sources")
    source = Corpus.open(folders[0]) if folders else Files(paths) if paths else given
    if isinstance(source, Files):
        are_several = len(source.paths) > 1 or getattr(source, "has_folder", False)
        return FileSource(source.paths, files_are_documents=are_several)
    return source if isinstance(source, Corpus | Source) else IterableSource(source)


@contextlib.contextmanager
def _temporary_files(scratch: PathLike | None) -> Iterator[CorpusFiles]:
    """Files without a name, which the system removes however the process ends."""
    folder = Path(scratch or tempfile.gettempdir()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryFile(buffering=0, dir=folder) as tokens,
        tempfile.TemporaryFile(buffering=0, dir=folder) as document_ends,
    ):
        yield CorpusFiles(tokens, document_ends, folder)


def _mapped(files: CorpusFiles, encoding: Encoding) -> Corpus:
    tokens = map_tokens(files.tokens)
    document_ends = map_numbers(files.document_ends, "<i8")
    return Corpus(tokens, encoding.lexicon, encoding.tokenization, encoding.kind, document_ends)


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


def _copy_with_phrases(corpus: Corpus, read_options: Reading, scratch: PathLike | None) -> Corpus:
    with _temporary_files(scratch) as files:
        write_all(files.tokens, corpus.tokens, files.folder)
        if corpus.document_ends is not None:
            write_all(files.document_ends, corpus.document_ends, files.folder)
        encoding = Encoding(corpus.lexicon, corpus.tokenization, corpus.kind)
        copy = _mapped(files, with_phrases(files, encoding, read_options))
    if corpus.document_ends is None:
        copy.document_ends = None
    return copy


def fitted(corpus: Corpus, given: Mapping[str, Any], wanted: Reading, scratch: PathLike | None) -> Corpus:
    """An encoded corpus as these options read it. Only phrases can be added afterwards, in a temporary copy."""
    own, models = corpus.tokenization, wanted.like if isinstance(wanted, Rereading) else None
    if models and corpus.reading.get("tokenizer") == own.name:  # else it was given as tokens
        models.check_same(own.name)
    fixed = {"tokenizer": own.name, "unit": corpus.reading.get("unit") or "line"}
    if own.phrases and not models:
        fixed |= {name: corpus.reading[name] for name in _PHRASE_OPTIONS}
    for name, value in fixed.items():
        if not callable(asked := given.get(name, value)) and asked != value:
            raise ValueError(f"{name} is {asked!r}, but the corpus was encoded with {value!r}")
    if own.phrases and models and models.phrases != own.phrases:
        cure = "pass its text, or encode that without phrases"
        raise ValueError(f"{corpus.directory} was encoded with phrases that are not the model's; {cure}")
    if own.phrases or not wanted.phrases:
        return corpus
    return _copy_with_phrases(corpus, wanted, scratch)


def write_index(path: Path, encoding: Encoding, sources: Fingerprints, read_options: Reading) -> Corpus:
    """For a complete token file. Replacing the index is what replaces an older corpus."""
    lexicon, tokenization, kind, _ = encoding
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        tokens = map_tokens(file)
    with documents_path(path).open("rb+") as file:
        os.fsync(file.fileno())
        ends = map_numbers(file, "<i8")
    check_encoding(tokens, encoding, read_options)
    if len(lexicon.counts) == FIRST_ID:
        check_vocabulary(lexicon, 0, 1)
    (tokenizer, phrases), reading = tokenization.stored(), reading_record(read_options)
    header = {"tokens": path.name, "length": len(tokens), "tokenizer": tokenizer, "reading": reading}
    header |= {"kind": kind, "documents_checksum": storage.checksum(ends)}
    # A tensor, since safetensors opens no header of more than 100 MB, which a million files would fill.
    listed = {"sources": np.frombuffer(json.dumps(sources).encode(), np.uint8)}
    storage.write(path.with_name(INDEX), "corpus", header, lexicon._asdict() | phrases | listed)
    return Corpus(tokens, lexicon, tokenization, kind, ends, path, reading, sources)


def reading_record(read_options: Reading) -> dict[str, object]:
    """The options that decide a corpus's tokens."""
    names = (
        "encoding",
        "errors",
        "format",
        "field",
        "group_by",
        "order_by",
        "separator",
        "time_format",
        *_PHRASE_OPTIONS,
    )
    tokenizer, unit = Tokenization.of(read_options).name, read_options.unit or "line"
    return {"tokenizer": tokenizer, "unit": unit} | {name: getattr(read_options, name) for name in names}


def encode_to(folder: Path, source: Source, read_options: Reading) -> Corpus:
    with new_token_file(folder) as path:
        sources = source.fingerprints()
        with path.open("wb+", buffering=0) as tokens, documents_path(path).open("wb+", buffering=0) as ends:
            files = CorpusFiles(tokens, ends, folder)
            encoding = encode_into(files, source, reader_for(read_options))
            encoding = with_phrases(files, encoding, read_options)
        return write_index(path, encoding, sources, read_options)

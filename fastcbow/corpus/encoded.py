"""The encoded corpus: token ids in a memory-mapped file, and the lexicon that spells them."""

import dataclasses
import json
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.options import Reading, as_stored, checked
from fastcbow.system import storage
from fastcbow.system.files import PathLike
from fastcbow.system.threads import map_ahead

from .diagnosis import check_encoding, check_vocabulary
from .encoding.token_file import write_all
from .encoding.writing import Encoding, encode_into, with_phrases
from .folder import INDEX, is_encoded, map_tokens, new_token_file
from .lexicon import FIRST_ID, Lexicon
from .sources import Files, Source, SourceLike
from .sources.files import FileSource
from .sources.iterables import IterableSource
from .sources.protocol import Fingerprints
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
    holds_items: bool = False  # it was made of integer sequences, or with `group_by`
    # The others belong to a corpus in a folder.
    token_file: Path | None = None
    reading: dict[str, object] = dataclasses.field(default_factory=dict)
    sources: Fingerprints = None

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
        holds_items = stored.header.get("holds_items", False)
        _check_tokens(tokens, lexicon, folder)
        return cls(tokens, lexicon, tokenization, holds_items, path, reading, sources)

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
        return FileSource(source.paths)
    return source if isinstance(source, Corpus) else IterableSource(source)


def encode_temporarily(scratch: PathLike | None, source: Source | Corpus, read_options: Reading) -> Corpus:
    """In a file without a name, which the system removes however the process ends. A `Corpus` gains phrases."""
    folder = Path(scratch or tempfile.gettempdir()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        if isinstance(source, Corpus):
            write_all(file, source.tokens, folder)
            encoding = Encoding(source.lexicon, source.tokenization, source.holds_items)
        else:
            encoding = encode_into(file, folder, source, read_options)
        encoding, tokens = with_phrases(file, folder, encoding, read_options), map_tokens(file)
    check_encoding(tokens, encoding, read_options)
    return Corpus(tokens, encoding.lexicon, encoding.tokenization, encoding.holds_items)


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
    return encode_temporarily(scratch, corpus, dataclasses.replace(wanted, tokenizer=own.option))


def write_index(path: Path, encoding: Encoding, sources: Fingerprints, read_options: Reading) -> Corpus:
    """For a complete token file. Replacing the index is what replaces an older corpus."""
    lexicon, tokenization, holds_items, _ = encoding
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        tokens = map_tokens(file)
    check_encoding(tokens, encoding, read_options)
    if len(lexicon.counts) == FIRST_ID:
        check_vocabulary(lexicon, 0, 1)
    (tokenizer, phrases), reading = tokenization.stored(), reading_record(read_options)
    header = {"tokens": path.name, "length": len(tokens), "tokenizer": tokenizer, "reading": reading}
    header["holds_items"] = holds_items
    # A tensor, since safetensors opens no header of more than 100 MB, which a million files would fill.
    listed = {"sources": np.frombuffer(json.dumps(sources).encode(), np.uint8)}
    storage.write(path.with_name(INDEX), "corpus", header, lexicon._asdict() | phrases | listed)
    return Corpus(tokens, lexicon, tokenization, holds_items, path, reading, sources)


def reading_record(read_options: Reading) -> dict[str, object]:
    """The options that decide a corpus's tokens."""
    names = ("encoding", "errors", "format", "field", "group_by", "order_by", *_PHRASE_OPTIONS)
    tokenizer, unit = Tokenization.of(read_options).name, read_options.unit or "line"
    return {"tokenizer": tokenizer, "unit": unit} | {name: getattr(read_options, name) for name in names}


def encode_to(folder: Path, source: Source, read_options: Reading) -> Corpus:
    with new_token_file(folder) as path:
        sources = source.fingerprints()
        with path.open("wb+", buffering=0) as file:
            encoding = encode_into(file, folder, source, read_options)
            encoding = with_phrases(file, folder, encoding, read_options)
        return write_index(path, encoding, sources, read_options)

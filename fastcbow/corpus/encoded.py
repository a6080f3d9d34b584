"""The encoded corpus: token ids in a memory-mapped file, and the lexicon that spells them."""

import contextlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .. import storage
from ..files import PARTIAL, PathLike
from ..machine import usable_cores
from ..options import Reading, checked
from . import tokenizers
from .diagnosis import check_vocabulary, warn_of_odd_tokens
from .encoding import encode_into
from .lexicon import FIRST_ID, Lexicon
from .sources import Files, as_files, fingerprints
from .vocabulary import Vocabulary, ids_in

INDEX = "corpus.safetensors"
_TOKENS = re.compile(r"tokens-[0-9a-f]{16}\.u32")
_BLOCK = 1 << 22


class Corpus:
    """A corpus as integers, made by `Corpus.encode` or `Corpus.open`. It serves any `min_count`."""

    def __init__(
        self, tokens: np.ndarray, lexicon: Lexicon, header: dict[str, Any], directory: Path | None = None
    ) -> None:
        self._tokens, self._lexicon, self._header = tokens, lexicon, header
        self._tokenizer = tokenizers.stored_name(header["tokenizer"], directory)
        self.directory, self._is_checked = directory, True

    @classmethod
    def encode(cls, source: Any, directory: PathLike, **options: Any) -> "Corpus":
        """Read a source once and keep it in a folder, which is made if need be.

        The options are `tokenizer`, `encoding`, `errors`, `workers` and `progress`, as in `train`. An
        encoded corpus that is there already is replaced when the new one is complete.
        """
        (given,) = checked(options, Reading)
        source = as_source(source)
        if isinstance(source, Corpus):
            raise ValueError(f"{source.directory} is encoded already; copy the folder to have it elsewhere")
        return encode_to(Path(directory).expanduser(), source, Reading(**given))

    @classmethod
    def open(cls, directory: PathLike) -> "Corpus":
        corpus = open_unchecked(directory)
        corpus._check()
        return corpus

    def _check(self) -> None:
        """Read the tokens of a stored corpus once, before a kernel does."""
        if not self._is_checked:
            blocks = [self._tokens[at : at + _BLOCK] for at in range(0, len(self._tokens), _BLOCK)]
            with ThreadPoolExecutor(usable_cores()) as pool:
                check_summaries(self, list(pool.map(summary, blocks)))
        self._is_checked = True

    def vocabulary(self, min_count: int = 5, max_final_vocab: int | None = None) -> Vocabulary:
        """The words that training with these options would keep."""
        return self._select(min_count, max_final_vocab)[0]

    def _select(self, min_count: int, limit: int | None) -> tuple[Vocabulary, np.ndarray]:
        """A vocabulary, and each token id's word in it."""
        ids = self._lexicon.most_frequent(min_count, limit)
        word_of = np.full(len(self._lexicon.counts), len(ids), np.uint32)
        word_of[ids] = np.arange(len(ids))
        return Vocabulary(self._lexicon.spell(ids), self._lexicon.counts[ids]), word_of

    def _words_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """Each token id's word in another vocabulary, or that one's size."""
        word_of = np.full(len(self._lexicon.counts), len(vocabulary), np.uint32)
        for start in range(FIRST_ID, len(word_of), _BLOCK):
            ids = np.arange(start, min(start + _BLOCK, len(word_of)))
            word_of[ids] = ids_in(vocabulary, self._lexicon.spell(ids))
        return word_of

    def __len__(self) -> int:
        """The number of tokens."""
        return int(self._lexicon.counts[FIRST_ID:].sum())

    def __repr__(self) -> str:
        distinct = len(self._lexicon.counts) - FIRST_ID
        return f"<Corpus: {len(self):,} tokens, {distinct:,} distinct, tokenizer {self._tokenizer!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus.open, (self.directory,)


def open_unchecked(directory: PathLike) -> Corpus:
    folder = Path(directory).expanduser().absolute()
    if not (folder / INDEX).is_file():
        raise FileNotFoundError(f"{directory} is not an encoded corpus: it has no {INDEX}")
    stored = storage.Stored(folder / INDEX, "corpus")
    path = folder / Path(stored.header["tokens"]).name
    if path.stat().st_size != 4 * stored.header["length"]:
        raise ValueError(f"{path} is cut off or damaged; encode the corpus again")
    with path.open("rb") as file:
        corpus = Corpus(
            map_tokens(file), Lexicon(*map(stored.tensor, Lexicon._fields)), stored.header, folder
        )
    corpus._is_checked = False
    return corpus


def map_tokens(file: BinaryIO) -> np.ndarray:
    length = file.seek(0, os.SEEK_END) // 4
    return np.asarray(np.memmap(file, "<u4", "r", shape=length)) if length else np.frombuffer(b"", "<u4")


def summary(tokens: np.ndarray) -> tuple[int, int]:
    """The largest id and the sum of the ids."""
    return int(tokens.max()), int(tokens.sum(dtype=np.uint64))


def check_summaries(corpus: Corpus, summaries: list[tuple[int, int]]) -> None:
    """Kernels check no bounds, so every id must be in range; and their sum is known from the counts."""
    counts = corpus._lexicon.counts.astype(np.uint64)
    expected = int(counts @ np.arange(len(counts), dtype=np.uint64))
    in_range = all(top < len(counts) for top, _ in summaries)
    if not in_range or sum(total for _, total in summaries) % 2**64 != expected:
        raise ValueError(f"the tokens in {corpus.directory} are damaged; encode the corpus again")


def _is_encoded(path: Any) -> bool:
    # Path.is_file would raise on a long text given in place of a path.
    return isinstance(path, str | os.PathLike) and os.path.isfile(Path(path).expanduser() / INDEX)  # noqa: PTH113


def as_source(source: Any) -> Any:
    """A Corpus, Files, or an iterable that has not been touched."""
    paths = (
        source
        if isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike)
        else [source]
    )
    folders = list(filter(_is_encoded, paths))
    if folders and len(paths) > 1:
        raise ValueError(f"{folders[0]} is an encoded corpus, which cannot be combined with other sources")
    return open_unchecked(folders[0]) if folders else as_files(source)


def encode_temporarily(scratch: PathLike | None, source: Any, how: Reading) -> Corpus:
    """The file has no name, so the system removes it however the process ends."""
    folder = Path(scratch or tempfile.gettempdir()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        lexicon, tokenizer = encode_into(file, f"{folder} (scratch chooses another folder)", source, how)
        tokens = map_tokens(file)
    warn_of_odd_tokens(tokens, lexicon, tokenizer)
    return Corpus(tokens, lexicon, {"tokenizer": tokenizers.describe(tokenizer)})


def _is_ours(path: Path) -> bool:
    return path.name == INDEX or bool(_TOKENS.fullmatch(path.name)) or path.name.startswith(".")


def _is_sealed(path: Path) -> bool:
    try:
        return storage.Stored(path.with_name(INDEX), "corpus").header["tokens"] == path.name
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def new_token_file(folder: Path) -> Iterator[Path]:
    """A path for the tokens of a corpus in this folder. It stays only if `seal` names it in the index."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / INDEX).exists() and (others := [p for p in folder.iterdir() if not _is_ours(p)]):
        raise ValueError(
            f"{folder} holds other files, such as {others[0].name}; choose a new or empty folder"
        )
    path = folder.absolute() / f"tokens-{secrets.token_hex(8)}.u32"
    try:
        yield path
    except BaseException:
        if not _is_sealed(path):  # Ctrl-C can come just after the index was replaced
            path.unlink(missing_ok=True)
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise
    for old in path.parent.iterdir():
        if old != path and (_TOKENS.fullmatch(old.name) or old.match(f".{INDEX}*{PARTIAL}")):
            with contextlib.suppress(OSError):  # Windows keeps a file that is still mapped
                old.unlink()


def seal(path: Path, lexicon: Lexicon, tokenizer: str, sources: Any, how: Reading) -> Corpus:
    """Write the index of a complete token file. Replacing the index is what replaces an older corpus."""
    if len(lexicon.counts) == FIRST_ID:
        check_vocabulary(lexicon, 0, 1)
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        tokens = map_tokens(file)
    warn_of_odd_tokens(tokens, lexicon, tokenizer)
    header = {
        "tokens": path.name,
        "length": len(tokens),
        "tokenizer": tokenizers.describe(tokenizer),
        "reading": reading_record(how),
        "sources": sources,
    }
    storage.write(path.with_name(INDEX), "corpus", header, lexicon._asdict())
    return Corpus(tokens, lexicon, header, path.parent)


def reading_record(how: Reading) -> dict[str, str]:
    """The options that decide a corpus's tokens."""
    tokenizer = how.tokenizer if isinstance(how.tokenizer, str) else "function"
    return {"tokenizer": tokenizer, "encoding": how.encoding, "errors": how.errors}


def encode_to(folder: Path, source: Files | Any, how: Reading) -> Corpus:
    with new_token_file(folder) as path:
        sources = fingerprints(source)
        with path.open("wb", buffering=0) as file:
            lexicon, tokenizer = encode_into(file, str(folder), source, how)
        return seal(path, lexicon, tokenizer, sources, how)

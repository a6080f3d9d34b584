"""The index of an encoded corpus, which names its files and spells its tokens. docs/formats.md has the format."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastcbow.options import Reading, as_stored
from fastcbow.system import storage
from fastcbow.system.threads import map_ahead

from .diagnosis import check_encoding, check_vocabulary
from .encoding.writing import Encoding
from .folder import INDEX, documents_path, map_numbers, map_tokens
from .lexicon import FIRST_ID, Lexicon
from .sources.protocol import Fingerprints, Verdict
from .tokenization import Tokenization

_BLOCK = 1 << 22
PHRASE_OPTIONS = ("phrases", "phrase_threshold", "phrase_min_count")
_OTHER_OPTIONS = ("encoding", "errors", "format", "field", "separator", "group_by", "order_by", "time_format")


class StoredCorpus(NamedTuple):
    """All that a corpus's folder holds, with its numbers mapped into memory."""

    token_file: Path
    tokens: np.ndarray
    document_ends: np.ndarray | None
    encoding: Encoding
    reading: dict[str, object]
    sources: Fingerprints


def reading_record(read_options: Reading) -> dict[str, object]:
    """The options that decide a corpus's tokens, as they are stored."""
    given = {name: getattr(read_options, name) for name in (*_OTHER_OPTIONS, *PHRASE_OPTIONS)}
    return {"tokenizer": Tokenization.of(read_options).name, "unit": read_options.unit or "line", **given}


def write(token_file: Path, encoding: Encoding, sources: Fingerprints, read_options: Reading) -> StoredCorpus:
    """Check a corpus whose other files are complete, and write its index. That replaces an older corpus."""
    tokens = _flushed(token_file, "<u4")
    document_ends = _flushed(documents_path(token_file), "<i8")
    check_encoding(tokens, encoding, read_options)
    if len(encoding.lexicon.counts) == FIRST_ID:
        check_vocabulary(encoding.lexicon, kept=0, min_count=1)

    tokenizer, phrases = encoding.tokenization.stored()
    reading = reading_record(read_options)
    header = {
        "tokens": token_file.name,
        "length": len(tokens),
        "documents_checksum": storage.checksum(document_ends),
        "tokenizer": tokenizer,
        "reading": reading,
        "kind": encoding.kind,
        "verdict": encoding.verdict.stored() if encoding.verdict else None,
    }
    # A tensor, since safetensors opens no header of more than 100 MB, which a million files would fill.
    listed_sources = np.frombuffer(json.dumps(sources).encode(), np.uint8)
    tensors = {**encoding.lexicon._asdict(), **phrases, "sources": listed_sources}
    storage.write(token_file.with_name(INDEX), "corpus", header, tensors)
    return StoredCorpus(token_file, tokens, document_ends, encoding, reading, sources)


def _flushed(path: Path, dtype: str) -> np.ndarray:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        return map_numbers(file, dtype)


def read(folder: Path) -> StoredCorpus:
    """Open the corpus in a folder, of any version, and check all its numbers, since kernels check no bounds."""
    stored = storage.Stored(folder / INDEX, "corpus")
    header = stored.header
    token_file = folder / Path(header["tokens"]).name
    if token_file.stat().st_size != 4 * header["length"]:
        raise ValueError(f"{token_file} is cut off or damaged; encode the corpus again")
    with token_file.open("rb") as file:
        tokens = map_tokens(file)
    encoding = Encoding(
        lexicon=Lexicon(*map(stored.tensor, Lexicon._fields)),
        tokenization=Tokenization.from_stored(stored),
        kind=header.get("kind", "items" if header.get("holds_items") else None),  # the second is version 3's
        verdict=Verdict(**header["verdict"]) if header.get("verdict") else None,
    )
    if not _match_counts(tokens, encoding.lexicon):
        raise ValueError(f"the tokens in {folder} are damaged; encode the corpus again")

    # Options that are newer than the corpus take the value that does what its release did.
    options = {name: value for name, value in header["reading"].items() if name != "tokenizer"}
    reading = reading_record(Reading(**as_stored(options, Reading, folder))) | header["reading"]
    # Up to version 2 the header had the sources.
    sources = json.loads(stored.tensor("sources").tobytes()) if "sources" in stored else header["sources"]
    return StoredCorpus(token_file, tokens, _document_ends(token_file, header), encoding, reading, sources)


def _match_counts(tokens: np.ndarray, lexicon: Lexicon) -> bool:
    """Whether the ids are in range, and add up as the counts say."""

    def largest_and_sum(ids: np.ndarray) -> tuple[int, int]:
        return int(ids.max(initial=0)), int(ids.sum(dtype=np.uint64))

    blocks = np.array_split(tokens, 1 + len(tokens) // _BLOCK)
    largest, sums = zip(*map_ahead(largest_and_sum, blocks), strict=True)
    counts = lexicon.counts.astype(np.uint64)
    expected_sum = int(counts @ np.arange(len(counts), dtype=np.uint64))
    return max(largest) < len(counts) and sum(sums) % 2**64 == expected_sum


def _document_ends(token_file: Path, header: dict[str, Any]) -> np.ndarray | None:
    """The documents' ends, after a check. Versions 1 to 3 have none."""
    if "documents_checksum" not in header:
        return None
    path = documents_path(token_file)
    with path.open("rb") as file:
        ends = map_numbers(file, "<i8")
    if storage.checksum(ends) != header["documents_checksum"] or not _rise_to(header["length"], ends):
        raise ValueError(f"{path} is cut off or damaged; encode the corpus again")
    return ends


def _rise_to(length: int, ends: np.ndarray) -> bool:
    """Whether the offsets never fall, from 0 to this length."""
    previous = 0
    for start in range(0, len(ends), _BLOCK):
        block = ends[start : start + _BLOCK]
        if block[0] < previous or (block[1:] < block[:-1]).any():
            return False
        previous = block[-1]
    return bool(previous == length)

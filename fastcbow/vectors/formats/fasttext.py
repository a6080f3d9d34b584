"""Reading the vectors in fastText's own model file, the .bin.

It holds the options, the dictionary, and a matrix with a row for each word and then one for each bucket of
character n-grams. The output weights that follow are not read. The file is mapped, so the buckets take no memory.
"""

import itertools
import mmap
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastcbow.system.machine import usable_memory
from fastcbow.vectors.subwords import Subwords, release_pages

from .rows import MAX_VECTOR_SIZE, Contents, CutOff, ReadOptions, undecodable_word, without_duplicates
from .streams import Input

_MAGIC = struct.pack("<i", 793712314)
_NEWEST_VERSION = 12
_SUPERVISED = 3
_END_OF_SENTENCE = b"</s>"  # fastText gives this word no n-grams
_ENTRY = re.compile(rb"([^\0]*+)\0(.{8}).", re.DOTALL)  # a word, its count, and whether it is a label
_COPIED_BYTES = 1 << 24


class _Header(NamedTuple):
    version: int  # 0 for a file from before there were versions
    size: int
    buckets: int
    min_n: int
    max_n: int
    entries: int  # the words, and then a classifier's labels
    words: int
    pruned: int  # the length of a table that follows the entries
    end: int


def read_fasttext(source: Input, options: ReadOptions) -> Contents:
    """Return fastText's vector for each word, and the subwords that give one for any other."""
    with source.as_local_file() as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return _read(data, source.name, options)
    except (struct.error, EOFError) as error:
        raise CutOff(
            f"{source.name} is a fastText model that is cut off or damaged; fetch it again"
        ) from error


def _read(data: mmap.mmap, name: str, options: ReadOptions) -> Contents:
    header = _read_header(data)
    if header.version > _NEWEST_VERSION:
        raise ValueError(f"{name} is of version {header.version} of fastText's format; use its .vec file")
    count = min(header.words, options.limit or header.words)
    words: list[str] = []
    counts = bytearray()
    end = header.end
    for entry in _entries(data, header):
        end = entry.end()
        if len(words) < count:
            try:
                words.append(entry[1].decode(options.encoding, options.errors))
            except UnicodeDecodeError as error:
                cause = undecodable_word(options.encoding)
                raise ValueError(f"{name}, row {len(words) + 1} ({entry[1][:40]!r}): {cause}") from error
            counts += entry[2]
    stored = _input_matrix(data, name, header, start=end + 8 * max(header.pruned, 0))

    if count * header.size * 4 > usable_memory():
        raise ValueError(
            f"the {count:,} vectors of {name} do not fit in memory; read fewer with limit= (--limit)"
        )
    matrix = np.empty((count, header.size), np.float32)
    step = max(1, _COPIED_BYTES // (4 * header.size))
    for start in range(0, count, step):
        matrix[start : start + step] = stored[start : min(start + step, count)]
        release_pages(stored)
    subwords = Subwords(stored[header.words :], header.min_n, header.max_n, options.encoding)
    spellings = (entry[1] for entry in itertools.islice(_entries(data, header), count))
    subwords.blend_into(matrix, (None if word == _END_OF_SENTENCE else word for word in spellings))
    contents = Contents(
        words=words,
        matrix=matrix,
        counts=np.frombuffer(counts, "<i8"),
        subwords=subwords,
        unblended=stored[:count] if options.wants_unblended else None,
    )
    return without_duplicates(name, contents)


def _read_header(data: mmap.mmap) -> _Header:
    has_magic = data[:4] == _MAGIC
    version = struct.unpack_from("<i", data, 4)[0] if has_magic else 0
    # The options, of which those marked x concern only training, and then the sizes of the dictionary.
    layout = struct.Struct("<i24x4i12x2i12x")
    start = 8 if has_magic else 0
    size, model, buckets, min_n, max_n, entries, words = layout.unpack_from(data, start)
    end = start + layout.size
    pruned = 0
    if has_magic:
        (pruned,) = struct.unpack_from("<q", data, end)
        end += 8
    if version == 11 and model == _SUPERVISED:  # those had no n-grams, whatever their options say
        max_n = 0
    if not (1 <= size <= MAX_VECTOR_SIZE and 0 <= words <= entries and min(buckets, min_n, max_n) >= 0):
        raise EOFError
    return _Header(
        version=version,
        size=size,
        buckets=buckets,
        min_n=min_n,
        max_n=max_n,
        entries=entries,
        words=words,
        pruned=pruned,
        end=end,
    )


def _entries(data: mmap.mmap, header: _Header) -> Iterator[re.Match[bytes]]:
    at = header.end
    for _ in range(header.entries):
        entry = _ENTRY.match(data, at)
        if entry is None:
            raise EOFError
        yield entry
        at = entry.end()


def _input_matrix(data: mmap.mmap, name: str, header: _Header, start: int) -> np.ndarray:
    """Return the mapped matrix that follows the dictionary."""
    if header.version:
        (is_quantised,) = struct.unpack_from("<?", data, start)
        if is_quantised:
            raise ValueError(
                f"{name} is a quantised fastText model, which no longer holds the full vectors; "
                "use the .bin or .vec file that it was made from"
            )
        start += 1
    rows, size = struct.unpack_from("<2q", data, start)
    start += 16
    if (rows, size) != (header.words + header.buckets, header.size) or start + 4 * rows * size > len(data):
        raise EOFError
    return np.ndarray((rows, size), "<f4", data, offset=start)

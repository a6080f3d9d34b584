"""Text as a stream of UTF-8 blocks that end between tokens."""

import codecs
import itertools
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np

from fastcbow.corpus.tokenizers import LONGEST_TOKEN
from fastcbow.options import Reading
from fastcbow.system.files import is_stream, reading, shown
from fastcbow.system.filetypes import refuse_foreign

T = TypeVar("T")
BLOCK_BYTES = 2 << 20
HEAD_BYTES = 1 << 15
LONGEST_PIECE = 16 << 20  # a longer run of bytes with no ASCII separator counts as one overlong token
LONGEST_RECORD = 256 << 20
LINES = b"\r\n"  # as separators: blocks hold whole lines, of any length
REPLACE = '--errors replace (errors="replace" in Python)'
_OVERLONG = b"x" * (LONGEST_TOKEN + 1)
_RECORD_BYTES = 1 << 17  # in a block, so that the Python objects made of it stay in the cache
_LONGEST_GAP = 1 << 20
_WRAP = re.compile(rb"\n(?![ \t\f\v]*\n)")
_BEFORE_BLANK_LINE = re.compile(rb"\n(?=[ \t\f\v]*\n)")
_LONE_CR = re.compile(rb"\r(?!\n)")


class Origin(NamedTuple):
    """Where some bytes come from, for messages."""

    name: str = ""
    path: str | None = None  # unless they are inside another file
    start: int = 0  # the byte at which reading began

    def line(self, number: int) -> str:
        """Names the line with this number, counted from 1 at `start`."""
        return f"{self.name}, line {self._lines_before(self.start) + number:,}"

    def lines(self, numbers: Sequence[int]) -> Callable[[int], str]:
        """Names each row of a batch by its line, which stands in `numbers`."""
        return lambda row: self.line(numbers[row])

    def undecodable(self, offset: int, encoding: str) -> ValueError:
        """The error for a byte that is not of this encoding. Its line is named if the file can be read again."""
        where = f"byte {offset:,}"
        if self.path and not is_stream(self.path):
            where = f"line {1 + self._lines_before(offset):,}, {where}"
        return undecodable(self.name, encoding, f" at {where}")

    def _lines_before(self, offset: int) -> int:
        if not (self.path and offset):
            return 0
        with reading(self.path) as stream:
            return sum(chunk.count(b"\n") for chunk in chunks_of(stream, offset))


class Block(NamedTuple):
    """Bytes that claim to be UTF-8, and where they start. Checking is left to whoever decodes them.

    In the blocks that a source gives, LF ends a document, and CR ends only a line.
    """

    data: bytes
    origin: Origin = Origin()
    offset: int = 0
    is_unwrapped: bool = False  # spaces stand for the line ends inside its paragraphs

    def decode(self) -> str:
        """Its text. Raises a ValueError that names the place, if it is not UTF-8."""
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise self.origin.undecodable(self.offset + error.start, "utf-8") from None

    def lines(self) -> list[str]:
        """A line for each CR and each LF, of a block that was cut at LINES."""
        lines = self.decode().replace("\r", "\n").split("\n")[:-1]
        return [re.sub("  +", " ", line).strip(" ") for line in lines] if self.is_unwrapped else lines

    def document_end_flags(self) -> np.ndarray:
        """For each CR and each LF in turn, whether it is an LF."""
        codes = np.frombuffer(self.data, np.uint8)
        if b"\r" not in self.data:
            return np.ones(np.count_nonzero(codes == ord("\n")), bool)
        if b"\n" not in self.data:
            return np.zeros(np.count_nonzero(codes == ord("\r")), bool)
        controls = codes[codes <= ord("\r")]
        return controls[(controls == ord("\r")) | (controls == ord("\n"))] == ord("\n")


class TextStream(NamedTuple):
    """A file's UTF-8 in chunks of any size, without its byte order mark."""

    origin: Origin
    offset: int
    head: str  # its start, to tell what it holds; the last line may be cut short
    chunks: Iterator[bytes]

    def blocks(self, separators: bytes, unit: str | None = None) -> Iterator[Block]:
        """The text in blocks, as `cut` makes them."""
        return cut(self.chunks, separators, unit, self.origin, self.offset)

    def longer_head(self, size: int) -> tuple[str, "TextStream"]:
        """The first `size` bytes as text, and a stream to use in place of this one."""
        head, rest = peek(self.chunks, size)
        return head.decode(errors="replace"), self._replace(chunks=itertools.chain([head], rest))


def undecodable(name: str, encoding: str, where: str = "") -> ValueError:
    """The error for text that is not in this encoding."""
    cure = f"name its encoding with --encoding (encoding= in Python), or pass over such bytes with {REPLACE}"
    return ValueError(f"{name} is not {encoding} text{where}; {cure}")


def too_long(place: str, hint: str) -> ValueError:
    """The error for a record past the limit."""
    limit = f"{LONGEST_RECORD >> 20} MB, which is the limit"
    return ValueError(f"{place} starts a record of more than {limit}; {hint}")


def in_batches(items: Iterable[T], size_of: Callable[[T], int], least: int, most: int) -> Iterator[list[T]]:
    """The items in lists, whose sizes grow from `least` to `most`, as those of chunks do."""
    batch = []
    total = 0
    batch_end = least
    for item in items:
        batch.append(item)
        total += size_of(item)
        if total >= batch_end:
            yield batch
            batch = []
            batch_end = total + min(most, max(least, total // 4))
    if batch:
        yield batch


def chunks_of(stream: BinaryIO, length: int | None = None) -> Iterator[bytes]:
    """A stream's bytes, or only the next `length` of them.

    The first chunks are small, since most of their pieces are new, and only one thread can add those.
    """
    # read1 hands over all that a compressed file has before the place where it is cut off.
    read = getattr(stream, "read1", stream.read)
    length = sys.maxsize if length is None else length
    done = 0
    while done < length:
        chunk = read(min(BLOCK_BYTES, max(HEAD_BYTES, done // 2), length - done))
        if not chunk:
            return
        done += len(chunk)
        yield chunk


def peek(chunks: Iterator[bytes], size: int = HEAD_BYTES) -> tuple[bytes, Iterator[bytes]]:
    """The first `size` bytes, and all that follows them. An early end is reported only when the reader gets there."""

    def failing(error: EOFError) -> Iterator[bytes]:
        yield b""
        raise error

    start = b""
    try:
        while len(start) < size and (chunk := next(chunks, None)) is not None:
            start += chunk
    except EOFError as error:
        chunks = failing(error)
    return start[:size], itertools.chain(filter(None, [start[size:]]), chunks)


def text_of(chunks: Iterator[bytes], origin: Origin, read_options: Reading) -> TextStream:
    """A file's bytes as UTF-8. Raises if its start is binary."""
    if origin.start:
        return TextStream(origin, origin.start, "", _as_utf8(chunks, origin, read_options))
    head, rest = peek(chunks)
    refuse_foreign(head, origin.name, text_too=False)
    head, rest = peek(_as_utf8(itertools.chain([head], rest), origin, read_options))
    if b"\0" in head[:8192]:
        cure = "if it is UTF-16, pass --encoding utf-16 (encoding= in Python)"
        raise ValueError(f"{origin.name} holds NUL bytes, so it is binary, or in another encoding; {cure}")
    bare = head.removeprefix(codecs.BOM_UTF8)
    return TextStream(
        origin=origin,
        offset=len(head) - len(bare),
        head=bare.decode(errors="replace"),
        chunks=itertools.chain([bare], rest),
    )


def _as_utf8(chunks: Iterable[bytes], origin: Origin, read_options: Reading) -> Iterator[bytes]:
    encoding = read_options.encoding
    errors = read_options.errors
    offset = origin.start
    is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    if is_utf8 and errors == "strict":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8 else encoding)(errors)
    try:
        for chunk in chunks:
            offset += len(chunk)
            yield decoder.decode(chunk).encode(errors="replace")
        yield decoder.decode(b"", final=True).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise origin.undecodable(offset - len(error.object) + error.start, encoding) from None
    except UnicodeError:  # UTF-16 without its byte order mark
        raise origin.undecodable(0, encoding) from None


def unwrap(data: bytes) -> bytes:
    """Spaces in place of line ends, but for one LF between paragraphs. Every byte keeps its offset."""
    data = data.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
    return _BEFORE_BLANK_LINE.sub(b" ", _WRAP.sub(b" ", data))


def _unwrapped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The text with each paragraph on one line, and no empty lines."""
    gap = b""
    has_begun = False
    for chunk in chunks:
        data = gap + chunk
        if not has_begun:
            data = data.lstrip().rjust(len(data))
            has_begun = bool(data.strip())
        end = max(len(data.rstrip()), len(data) - _LONGEST_GAP)  # what trailing space means is not known yet
        gap = data[end:]
        yield unwrap(data[:end])


def lines_as_documents(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks with an LF at the end of every line, also where a file ends its lines with CR alone."""
    for block in blocks:
        yield block._replace(data=_LONE_CR.sub(b"\n", block.data)) if b"\r" in block.data else block


def as_one_document(blocks: Iterable[Block], is_whole: bool = True) -> Iterator[Block]:
    """The blocks with CR at the end of their lines. An LF follows, unless the document goes on elsewhere."""
    for block in blocks:
        yield block._replace(data=block.data.replace(b"\n", b"\r"))
    if is_whole:
        yield Block(b"\n")


def cut(
    chunks: Iterable[bytes], separators: bytes, unit: str | None, origin: Origin, offset: int = 0
) -> Iterator[Block]:
    """The same bytes again, cut only after separators, and ending with a line end.

    `unit` is the option's value, or "record" for a table or JSON, where nothing may be skipped for its length.
    """
    is_record = unit == "record"
    longest = math.inf if is_record or separators == LINES else LONGEST_PIECE
    chunks = _no_longer_than(_RECORD_BYTES if is_record else 2 * BLOCK_BYTES, chunks)
    if unit == "paragraph":
        chunks = _unwrapped(chunks)
    waiting: list[bytes] = []  # what came after the last separator
    waiting_size = 0
    for chunk in _with_last_line_end(chunks):
        end = _after_last_separator(chunk, separators)
        if not end:
            waiting_size += len(chunk)
            if waiting_size <= longest:
                waiting.append(chunk)
            if is_record and waiting_size > LONGEST_RECORD:
                raise too_long(f"{origin.name}, byte {offset:,},", "each record must end its line")
            continue
        if waiting_size > longest:  # a short token that is still too long stands for the whole piece
            piece_end = min(found for found in map(chunk.find, separators) if found >= 0)
            data = _OVERLONG + chunk[piece_end:end]
            start = offset + waiting_size + piece_end - len(_OVERLONG)
        else:
            data = b"".join([*waiting, memoryview(chunk)[:end]])
            start = offset
        offset += waiting_size + end
        waiting = [chunk[end:]]
        waiting_size = len(chunk) - end
        yield Block(data, origin, start, is_unwrapped=unit == "paragraph")


def _no_longer_than(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    return (chunk[start : start + size] for chunk in chunks for start in range(0, len(chunk), size))


def _with_last_line_end(chunks: Iterable[bytes]) -> Iterator[bytes]:
    is_ended = True
    for chunk in filter(None, chunks):
        is_ended = chunk.endswith(b"\n")
        yield chunk
    if not is_ended:
        yield b"\n"


def _after_last_separator(chunk: bytes, separators: bytes) -> int:
    """Where a chunk may be cut: after its last LF if it has one, and 0 if nowhere."""
    if (line_end := chunk.rfind(b"\n")) >= 0:
        return line_end + 1
    chunk = chunk.removesuffix(b"\r")  # which may be half of a line end
    return max(map(chunk.rfind, separators)) + 1


def file_lines(name: str, read_options: Reading) -> Iterator[str]:
    """The lines of a file that are not empty."""
    with reading(name) as stream:
        text = text_of(chunks_of(stream), Origin(shown(name), name), read_options)
        for block in text.blocks(LINES):
            yield from filter(None, block.lines())

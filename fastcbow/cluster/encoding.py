"""Encoding a corpus on the workers, with the very result that one machine gets.

Each worker encodes its share into a token file of its own, with ids of its own. One worker then joins these, and
the phrases. No two write to one file, since on NFS they would overwrite each other's ends.
"""

import codecs
import dataclasses
import functools
import re
import secrets
import shutil
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import write_index
from fastcbow.corpus.encoding.document_ends import CorpusFiles, blocks_of
from fastcbow.corpus.encoding.token_file import write_all
from fastcbow.corpus.encoding.writing import MIXED, Encoding, encode_into, reader_for, with_phrases
from fastcbow.corpus.folder import documents_path, new_token_file
from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.files import FileSource, fingerprint, format_by_name, text_content
from fastcbow.corpus.sources.protocol import Content, Fingerprint, Reader, Source
from fastcbow.corpus.sources.text import Origin, chunks_of, text_of
from fastcbow.options import Reading
from fastcbow.system.files import reading, shown
from fastcbow.system.progress import Progress

from .checks import unreadable
from .folder import new_file, read_arrays, stop_if_removed, write_arrays
from .workers import Workers, threads_here

_STATEFUL_ENCODINGS = ("iso2022", "utf-7", "hz", "unicode-escape")


class Span(NamedTuple):
    """A file, or the lines that start in a range of its bytes."""

    name: str
    start: int = 0
    stop: int | None = None


def _may_be_cut(name: str, read_options: Reading) -> bool:
    has_ascii_line_ends = b"\r\n".decode(read_options.encoding, "replace") == "\r\n"
    is_stateful = codecs.lookup(read_options.encoding).name.startswith(_STATEFUL_ENCODINGS)
    return has_ascii_line_ends and not is_stateful and format_by_name(name, read_options) in ("text", "jsonl")


def shares_of(
    names: list[str], sizes: list[int | None], count: int, read_options: Reading
) -> list[list[Span]]:
    """Consecutive shares of about equal size. The rows of one group may stand anywhere, so events are one share."""
    shares: list[list[Span]] = [[] for _ in range(count)]
    if read_options.group_by:
        return [list(map(Span, names)), *shares[1:]]
    known = [size for size in sizes if size is not None]
    weights = [max(1, sum(known) // max(1, len(known)) if size is None else size) for size in sizes]
    length, offset = -(-sum(weights) // count), 0
    for name, size, weight in zip(names, sizes, weights, strict=True):
        if size and _may_be_cut(name, read_options):
            for share in range(offset // length, (offset + size - 1) // length + 1):
                start, stop = share * length - offset, (share + 1) * length - offset
                shares[share].append(Span(name, max(0, start), stop if stop < size else None))
        else:
            shares[(offset + weight // 2) // length].append(Span(name))
        offset += weight
    return shares


def _line_start(stream: BinaryIO, offset: int) -> int:
    """Where the first line starts at or after the offset, or else the end of the file."""
    if offset == 0:
        return 0
    offset = stream.seek(offset - 1)
    while block := stream.read(1 << 16):
        if found := re.search(b"[\r\n]", block):
            stream.seek(offset + found.start())
            return offset + found.end() + (stream.read(2) == b"\r\n")
        offset += len(block)
    return offset


class Share(Source):
    """Each worker judges a file by its start. If its lines cannot be read alone, the one with the start reads all."""

    def __init__(self, spans: list[Span], files_are_documents: bool = False) -> None:
        self._spans = spans
        self.files_are_documents = files_are_documents

    def content(self, reader: Reader) -> Content:
        reader.files_are_documents = self.files_are_documents
        for name, start, stop in self._spans:
            whole_file = FileSource([name], self.files_are_documents)
            judged = dataclasses.replace(reader, line_format=None, empty_records=0)
            if start or stop:
                next(whole_file.content(judged), None)
            if judged.line_format:
                unit = reader.options.unit or "line"
                options = dataclasses.replace(reader.options, format=judged.line_format, unit=unit)
                partial = dataclasses.replace(judged, options=options, is_partial=True, empty_records=0)
                with reading(name) as stream:
                    length = stop and _line_start(stream, stop)
                    origin = Origin(shown(name), name, stream.seek(_line_start(stream, start)))
                    chunks = chunks_of(stream, length and length - origin.start)
                    yield from text_content(
                        text_of(chunks, origin, options), "", partial, is_whole=stop is None
                    )
                reader.empty_records += partial.empty_records
            elif not start:
                yield from whole_file.content(reader)


def encode(
    workers: Workers,
    destination: Path,
    names: list[str],
    read_options: Reading,
    files_are_documents: bool = False,
) -> Corpus:
    folder, count = workers.folder, len(workers.addresses)
    with (
        new_token_file(destination) as path,
        Progress("Reading", count + 1, read_options.progress) as progress,
    ):
        batches = [names[len(names) * k // count : len(names) * (k + 1) // count] for k in range(count)]
        sources = [found for task in workers.each(_fingerprints, batches) for found in workers.result(task)]
        shares = shares_of(names, [source["size"] for source in sources], count, read_options)
        encodings, filled = [], []
        for task in workers.each(
            functools.partial(_encode_share, folder, read_options, files_are_documents or len(names) > 1),
            range(count),
            shares,
        ):
            length, encoding = workers.result(task)
            encodings.append(encoding)
            filled += [encoding] if length else []
            progress.update(len(encodings), length, f"{len(encodings)} of {count} shares")
        if len({encoding.tokenization.name for encoding in filled}) > 1:
            raise ValueError(MIXED)
        whole = (filled or encodings)[0]._replace(
            kind="items" if all(encoding.kind == "items" for encoding in filled) else None,
            empty_records=sum(encoding.empty_records for encoding in encodings),
        )
        join = functools.partial(_join_shares, folder, count, path, whole, read_options)
        whole = workers.result(workers.submit(workers.addresses[0], join))
        lexicon = Lexicon(*read_arrays(folder / "lexicon"))
        for share in list(folder.glob("share-*")):
            share.unlink()
        progress.update(count + 1, 0, f"{lexicon.counts.sum():,} words")
        return write_index(path, whole._replace(lexicon=lexicon), sources, read_options)


def _fingerprints(names: list[str]) -> list[Fingerprint]:
    found = []
    for name in names:
        try:
            found.append(fingerprint(name))
        except Exception as error:  # each kind of URL has exceptions of its own
            raise OSError(f"a worker {unreadable(name, error)}") from error
    return found


@dataclasses.dataclass
class _WhileWanted:
    """A file whose writer stops when the job does."""

    file: BinaryIO
    folder: Path

    def write(self, data: memoryview) -> int:
        stop_if_removed(self.folder)
        return self.file.write(data)


def _stored(encoding: Encoding, path: Path) -> Encoding:
    """Without its lexicon, which goes to a file and not through the scheduler."""
    write_arrays(path, list(encoding.lexicon))
    return encoding._replace(lexicon=Lexicon(*(array[:0] for array in encoding.lexicon)))


def _encode_share(
    folder: Path, read_options: Reading, files_are_documents: bool, share: int, spans: list[Span]
) -> tuple[int, Encoding]:
    threads = threads_here(read_options.workers)
    read_options = dataclasses.replace(read_options, workers=threads, progress=False)
    with new_file(folder / f"share-{share}-tokens") as file, new_file(folder / f"share-{share}-ends") as ends:
        files = CorpusFiles(cast(BinaryIO, _WhileWanted(file, folder)), ends, folder)
        encoding = encode_into(files, Share(spans, files_are_documents), reader_for(read_options))
        length = file.tell() // 4
    return length, _stored(encoding, folder / f"share-{share}-lexicon")


def _join_shares(folder: Path, count: int, path: Path, whole: Encoding, read_options: Reading) -> Encoding:
    """In a file of its own first, since a task that was cut off runs again."""
    from fastcbow.corpus.encoding.token_encoder import TokenEncoder  # loads Numba

    joined, own = TokenEncoder(), folder / f"share-all-{secrets.token_hex(4)}"
    own_ends = own.with_suffix(".ends")
    with own.open("wb+", buffering=0) as file, own_ends.open("wb+", buffering=0) as ends_file:
        for share in range(count):
            ids = joined.add(Lexicon(*read_arrays(folder / f"share-{share}-lexicon")))
            with (folder / f"share-{share}-ends").open("rb") as ends:
                for block in blocks_of(ends, "<i8"):
                    write_all(ends_file, block + file.tell() // 4, folder)
            with (folder / f"share-{share}-tokens").open("rb") as tokens:
                for block in blocks_of(tokens, "<u4"):
                    stop_if_removed(folder)
                    write_all(file, ids.take(block), folder)
        whole = whole._replace(lexicon=joined.lexicon())
        files = CorpusFiles(file, ends_file, folder)
        whole = with_phrases(files, whole, dataclasses.replace(read_options, progress=False))
    shutil.move(own, path)
    shutil.move(own_ends, documents_path(path))
    return _stored(whole, folder / "lexicon")

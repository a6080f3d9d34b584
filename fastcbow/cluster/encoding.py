"""Encoding a corpus on the workers, with the very result that one machine gets.

Each worker encodes its share into files of its own, with ids of its own. One worker then joins these, and the
phrases. No two write to one file, since on NFS they would overwrite each other's ends.
"""

import dataclasses
import functools
import secrets
import shutil
from pathlib import Path
from typing import BinaryIO, cast

from fastcbow.corpus import Corpus, index
from fastcbow.corpus.encoded import corpus_of
from fastcbow.corpus.encoding.document_ends import CorpusFiles, blocks_of
from fastcbow.corpus.encoding.token_file import write_all
from fastcbow.corpus.encoding.writing import MIXED, Encoding, encode_into, reader_for, with_phrases
from fastcbow.corpus.folder import documents_path, new_token_file
from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.files import fingerprint
from fastcbow.corpus.sources.protocol import Fingerprint
from fastcbow.options import Reading
from fastcbow.system.progress import Progress

from .checks import unreadable
from .file_shares import Share, shares_of
from .folder import new_file, read_arrays, stop_if_removed, write_arrays
from .workers import Workers, threads_here


def encode(
    workers: Workers,
    destination: Path,
    names: list[str],
    read_options: Reading,
    files_are_documents: bool = False,
) -> Corpus:
    """Encode these files into a folder that all workers see."""
    folder = workers.folder
    count = len(workers.addresses)
    with (
        new_token_file(destination) as path,
        Progress("Reading", count + 1, read_options.progress) as progress,
    ):
        sources = _fingerprints_from(workers, names)
        sizes = [source["size"] for source in sources]
        shares = [
            Share(spans, files_are_documents, first_file=names[0])
            for spans in shares_of(names, sizes, count, read_options)
        ]
        results = []
        for task in workers.each(
            functools.partial(_encode_share, folder, read_options), range(count), shares
        ):
            length, encoding = workers.result(task)
            results.append((length, encoding))
            progress.update(len(results), length, f"{len(results)} of {count} shares")

        join = functools.partial(_join_shares, folder, count, path, _of_all_shares(results), read_options)
        whole = workers.result(workers.submit(workers.addresses[0], join))
        lexicon = Lexicon(*read_arrays(folder / "lexicon"))
        for share in list(folder.glob("share-*")):
            share.unlink()
        progress.update(count + 1, 0, f"{lexicon.counts.sum():,} words")
        return corpus_of(index.write(path, whole._replace(lexicon=lexicon), sources, read_options))


def _of_all_shares(results: list[tuple[int, Encoding]]) -> Encoding:
    """The whole corpus's encoding but for its lexicon, from each share's number of tokens and encoding."""
    encodings = [encoding for _, encoding in results]
    filled = [encoding for length, encoding in results if length]
    if len({(encoding.tokenization.name, encoding.tokenization.separator) for encoding in filled}) > 1:
        raise ValueError(MIXED)
    first = (filled or encodings)[0]
    return first._replace(empty_records=sum(encoding.empty_records for encoding in encodings))


def _fingerprints_from(workers: Workers, names: list[str]) -> list[Fingerprint]:
    count = len(workers.addresses)
    batches = [names[len(names) * k // count : len(names) * (k + 1) // count] for k in range(count)]
    return [found for task in workers.each(_fingerprints, batches) for found in workers.result(task)]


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


def _without_lexicon(encoding: Encoding, path: Path) -> Encoding:
    """Write the lexicon to a file, so that it need not go through the scheduler, and return the rest."""
    write_arrays(path, list(encoding.lexicon))
    return encoding._replace(lexicon=Lexicon(*(array[:0] for array in encoding.lexicon)))


def _encode_share(folder: Path, read_options: Reading, number: int, share: Share) -> tuple[int, Encoding]:
    """On a worker: encode a share, and return its number of ids and its encoding."""
    read_options = dataclasses.replace(
        read_options, workers=threads_here(read_options.workers), progress=False
    )
    with (
        new_file(folder / f"share-{number}-tokens") as tokens,
        new_file(folder / f"share-{number}-ends") as ends,
    ):
        files = CorpusFiles(cast(BinaryIO, _WhileWanted(tokens, folder)), ends, folder)
        encoding = encode_into(files, share, reader_for(read_options))
        length = tokens.tell() // 4
    return length, _without_lexicon(encoding, folder / f"share-{number}-lexicon")


def _join_shares(folder: Path, count: int, path: Path, whole: Encoding, read_options: Reading) -> Encoding:
    """On a worker: join all shares into the token file at `path`.

    It writes to files of its own first, since a task that was cut off runs again.
    """
    from fastcbow.corpus.encoding.token_encoder import TokenEncoder  # loads Numba

    joined = TokenEncoder()
    own_tokens = folder / f"share-all-{secrets.token_hex(4)}"
    own_ends = own_tokens.with_suffix(".ends")
    with own_tokens.open("wb+", buffering=0) as tokens, own_ends.open("wb+", buffering=0) as ends:
        for number in range(count):
            ids = joined.add(Lexicon(*read_arrays(folder / f"share-{number}-lexicon")))
            with (folder / f"share-{number}-ends").open("rb") as share_ends:
                for block in blocks_of(share_ends, "<i8"):
                    write_all(ends, block + tokens.tell() // 4, folder)
            with (folder / f"share-{number}-tokens").open("rb") as share_tokens:
                for block in blocks_of(share_tokens, "<u4"):
                    stop_if_removed(folder)
                    write_all(tokens, ids.take(block), folder)
        whole = whole._replace(lexicon=joined.lexicon())
        quietly = dataclasses.replace(read_options, progress=False)
        whole = with_phrases(CorpusFiles(tokens, ends, folder), whole, quietly)
    shutil.move(own_tokens, path)
    shutil.move(own_ends, documents_path(path))
    return _without_lexicon(whole, folder / "lexicon")

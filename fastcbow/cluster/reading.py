"""Encoding a corpus on the workers, with the very result that one machine gets.

Each worker encodes its share with ids of its own. One joins the lexicons in the order of the shares, and
then each renumbers its tokens into its place in the corpus's one token file. Phrases are joined in that by one worker.
"""

import dataclasses
import functools
import secrets
import shutil
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import check_summaries, seal, summary
from fastcbow.corpus.encoding import Encoding, encode_into
from fastcbow.corpus.encoding.joining import JoinedLexicon
from fastcbow.corpus.encoding.phrases import join_phrases
from fastcbow.corpus.encoding.writing import MIXED
from fastcbow.corpus.folder import new_token_file
from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.files import Span, fingerprint
from fastcbow.corpus.sources.protocol import Fingerprint
from fastcbow.corpus.sources.remarks import Remarks
from fastcbow.corpus.sources.shares import rough_shares, whole_lines
from fastcbow.corpus.tokenization import Pairs, Tokenization
from fastcbow.options import Reading
from fastcbow.system.progress import Progress

from .checks import unreadable
from .folder import new_file, read_arrays, stop_if_removed, write_arrays
from .workers import Workers, threads_here

_BLOCK = 1 << 20


def encode(workers: Workers, destination: Path, names: list[str], how: Reading) -> Corpus:
    folder, count = workers.folder, len(workers.homes)
    with new_token_file(destination) as path, Progress("Reading", count + 1, how.progress) as progress:
        batches = [names[len(names) * k // count : len(names) * (k + 1) // count] for k in range(count)]
        sources = [found for task in workers.each(_fingerprints, batches) for found in workers.result(task)]
        shares = rough_shares(names, [source["size"] for source in sources], count, how)

        starts, remarks, tokenizers = [0], Remarks(), set()
        for task in workers.each(functools.partial(_encode_share, folder, how), range(count), shares):
            length, tokenizer, more_remarks = workers.result(task)
            starts.append(starts[-1] + length)
            remarks.add(more_remarks)
            tokenizers |= {tokenizer} if length else set()
            progress.update(len(starts) - 1, length, f"{len(starts) - 1} of {count} shares")
        if len(tokenizers) > 1:
            raise ValueError(MIXED)
        tokenization = Tokenization.of(how)
        if tokenizers - {tokenization.name}:  # the records held tokens
            tokenization = Tokenization(tokenizers.pop())
        workers.result(workers.submit(workers.homes[0], functools.partial(_join_lexicons, folder, count)))

        unjoined = folder / "share-all" if how.phrases else path
        with unjoined.open("wb") as file:
            file.truncate(4 * starts[-1])
        for task in workers.each(functools.partial(_renumber, folder, unjoined), range(count), starts):
            workers.result(task)
        lexicon_file = folder / "lexicon"
        if how.phrases:
            join = functools.partial(_join_phrases, folder, unjoined, path, how)
            phrases = workers.result(workers.submit(workers.homes[0], join))
            tokenization, lexicon_file = (
                dataclasses.replace(tokenization, phrases=phrases),
                folder / "phrases",
            )
        lexicon = Lexicon(*read_arrays(lexicon_file))
        for part in list(folder.glob("share-*")):
            part.unlink()
        progress.update(count + 1, 0, f"{lexicon.counts.sum():,} words")
        return seal(path, Encoding(lexicon, tokenization, remarks), sources, how)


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


def _encode_share(folder: Path, how: Reading, share: int, spans: list[Span]) -> tuple[int, str, Remarks]:
    how = dataclasses.replace(how, workers=threads_here(how.workers), progress=False)
    with new_file(folder / f"share-{share}-tokens") as file:
        encoding = encode_into(cast(BinaryIO, _WhileWanted(file, folder)), folder, whole_lines(spans), how)
        length = file.tell() // 4
    write_arrays(folder / f"share-{share}-lexicon", list(encoding.lexicon))
    return length, encoding.tokenization.name, encoding.remarks


def _join_phrases(folder: Path, unjoined: Path, path: Path, how: Reading) -> tuple[Pairs, ...]:
    """In a copy, since a task that was cut off runs again."""
    lexicon, how = Lexicon(*read_arrays(folder / "lexicon")), dataclasses.replace(how, progress=False)
    copy = folder / f"share-all-{secrets.token_hex(4)}"
    with shutil.copyfile(unjoined, copy).open("rb+", buffering=0) as file:
        lexicon, phrases = join_phrases(file, folder, lexicon, how)
    shutil.move(copy, path)
    write_arrays(folder / "phrases", list(lexicon))
    return phrases


def _join_lexicons(folder: Path, count: int) -> None:
    joined = JoinedLexicon()
    for share in range(count):
        ids = joined.add(Lexicon(*read_arrays(folder / f"share-{share}-lexicon")))
        write_arrays(folder / f"share-{share}-ids", [ids])
    write_arrays(folder / "lexicon", list(joined.lexicon()))


def _renumber(folder: Path, path: Path, share: int, start: int) -> None:
    (ids,) = read_arrays(folder / f"share-{share}-ids")
    with (folder / f"share-{share}-tokens").open("rb") as source, path.open("rb+") as target:
        target.seek(4 * start)
        while block := source.read(4 * _BLOCK):
            stop_if_removed(folder)
            target.write(ids.take(np.frombuffer(block, "<u4")).data)


def check_tokens(workers: Workers, corpus: Corpus) -> None:
    """What `encoded.check_tokens` does, with each worker reading the share that it will train on."""
    count = len(workers.homes)
    edges = [len(corpus.tokens) * share // count for share in range(count + 1)]
    tasks = workers.each(functools.partial(_summaries, workers.folder, token_file(corpus)), edges, edges[1:])
    check_summaries(corpus, [found for task in tasks for found in workers.result(task)])


def _summaries(folder: Path, path: Path, start: int, stop: int) -> list[tuple[int, int]]:
    summaries = []
    with path.open("rb") as file:  # not mapped, since Dask would count the pages as the worker's memory
        file.seek(4 * start)
        for at in range(start, stop, _BLOCK):
            stop_if_removed(folder)
            summaries.append(summary(np.frombuffer(file.read(4 * min(_BLOCK, stop - at)), "<u4")))
    return summaries


def token_file(corpus: Corpus) -> Path:
    return cast(Path, corpus.token_file)

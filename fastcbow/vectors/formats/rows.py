"""What the text and binary readers share: a file's blocks, its header, and the rows read so far."""

import re
import warnings

import numpy as np

from fastcbow.system.machine import usable_memory

BLOCK_BYTES = 1 << 20
MAX_VECTOR_SIZE = 1_000_000
HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")


class Rows:
    """Gathers a file's rows in one matrix, and holds the file to its header."""

    def __init__(self, name: str, size: int, promised: int | None, limit: int | None) -> None:
        if not 1 <= size <= MAX_VECTOR_SIZE:
            raise ValueError(f"{name} gives a vector size of {size:,}; it must be 1 to {MAX_VECTOR_SIZE:,}")
        self.name, self.size, self.promised = name, size, promised
        # A limit that leaves nothing out must not hide the rows that a wrong header forgot.
        self.limit = None if limit is None or (promised is not None and limit > promised) else limit
        self._expected = promised if self.limit is None else self.limit
        self._words: list[bytes] = []
        self._matrix = np.empty((0, size), np.float32)

    def __len__(self) -> int:
        return len(self._words)

    def reserve(self, file_bytes: int | None, row_bytes: int) -> None:
        """Refuse a header that cannot be true. Where the file's size is unknown, room grows with the rows."""
        if self.promised is None or self._expected is None:
            return
        promise = f"the header of {self.name} promises {self.promised:,} rows of {self.size:,} numbers"
        # A near miss is read all the same, so that the message can name the row where it ends.
        if file_bytes is not None and self._expected * row_bytes > file_bytes + BLOCK_BYTES:
            raise ValueError(
                f"{promise}, but its {file_bytes:,} bytes hold at most {file_bytes // row_bytes:,}; "
                "the file is cut off, or its header is wrong"
            )
        if self._expected * self.size * 4 > usable_memory():
            raise ValueError(
                f"{promise}, more than fits in memory; read the first ones with limit= (--limit)"
            )
        if file_bytes is not None and self._expected * row_bytes <= file_bytes:
            self._matrix = np.empty((self._expected, self.size), np.float32)

    def wanted(self, available: int) -> int:
        return available if self.limit is None else min(available, self.limit - len(self))

    @property
    def full(self) -> bool:
        return len(self) == self.limit

    def add(self, words: list[bytes], rows: np.ndarray) -> None:
        start, stop = len(self), len(self) + len(words)
        if stop > len(self._matrix):
            self._matrix.resize((stop + stop // 8, self.size), refcheck=False)
        self._matrix[start:stop] = rows
        self._words += words

    def problem(self, row: int, word: bytes, cause: str, line: int | None = None) -> ValueError:
        place = f"row {row + 1}" if line is None else f"row {row + 1} on line {line}"
        return ValueError(f"{self.name}, {place} ({word[:40].decode(errors='replace')!r}): {cause}")

    def finish(self, encoding: str, errors: str) -> tuple[list[str], np.ndarray]:
        # GloVe's -write-header does not count the <unk> that it appends.
        uncounted = self._words[-1:] == [b"<unk>"] and len(self) - 1 == self.promised
        if self.promised is not None and len(self) != self.promised and not self.full and not uncounted:
            cure = "correct the header"
            if len(self) < self.promised:
                cure = f"it is cut off after row {len(self)}: fetch it again, or {cure}"
            raise ValueError(
                f"the header of {self.name} promises {self.promised} rows, but it has {len(self)}; {cure}"
            )
        self._matrix.resize((len(self), self.size), refcheck=False)
        words: list[str] = []
        try:
            for word in self._words:
                words.append(word.decode(encoding, errors))
        except UnicodeDecodeError:
            cause = (
                f'the word is not valid {encoding}; pass errors="replace" (--errors replace), '
                "or the file's encoding= (--encoding)"
            )
            raise self.problem(len(words), word, cause) from None
        if len(set(words)) < len(words):
            words = self._keep_firsts(words)
        return words, self._matrix

    def _keep_firsts(self, words: list[str]) -> list[str]:
        """Leave out the later rows of a word, as gensim does."""
        firsts: dict[str, int] = {}
        repeats = [row for row, word in enumerate(words) if firsts.setdefault(word, row) != row]
        word = words[repeats[0]]
        warnings.warn(
            f"{self.name}: left out {len(repeats):,} of the rows, each a duplicate of an earlier word, whose first "
            f"vector is kept; row {repeats[0] + 1} ({word[:40]!r}) repeats row {firsts[word] + 1}",
            stacklevel=5,
        )
        kept, step = list(firsts.values()), BLOCK_BYTES // self.size + 1
        for start in range(repeats[0], len(kept), step):  # in place, as the matrix may fill the memory
            rows = kept[start : start + step]
            self._matrix[start : start + len(rows)] = self._matrix[rows]
        self._matrix.resize((len(kept), self.size), refcheck=False)
        return list(firsts)

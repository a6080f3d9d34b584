"""The rows of a binary word2vec file, with or without a newline after each."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .rows import Rows

_MAX_WORD_BYTES = 1 << 24


def read_binary_rows(rows: Rows, blocks: Iterable[bytes]) -> None:
    row_bytes, rest = 4 * rows.size, b""
    for block in blocks:
        data, at = rest + block, 0
        words, starts = [], []
        last_space = max(len(data) - row_bytes, 0)
        for _ in range(rows.wanted(len(data))):
            if (space := data.find(b" ", at, last_space)) < 0:
                break
            words.append(data[at:space].lstrip(b"\n"))
            starts.append(space + 1)
            at = space + 1 + row_bytes
        if words:
            numbers = sliding_window_view(np.frombuffer(data, np.uint8), row_bytes)[starts].view("<f4")
            if not np.isfinite(numbers).all():
                row = int(np.isfinite(numbers).all(axis=1).argmin())
                raise rows.problem(
                    len(rows) + row, words[row], "a value is not finite; correct or remove the row"
                )
            rows.add(words, numbers)
        if rows.full:
            return
        rest = data[at:]
        if len(rest) > _MAX_WORD_BYTES + row_bytes:
            raise rows.problem(
                len(rows), rest, f"the word is over {_MAX_WORD_BYTES:,} bytes; the file is damaged"
            )
    if rest.strip():
        raise rows.problem(
            len(rows),
            rest.lstrip(b"\n").partition(b" ")[0],
            f"the file is cut off inside this row, and its header promises {rows.promised} rows; "
            "fetch it again or, if it is text, pass binary=False (--text)",
        )

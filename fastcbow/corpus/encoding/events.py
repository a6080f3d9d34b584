"""From a table of events, in any order, to one row of tokens for each group.

The rows pass through a temporary file twice. Buckets by the group's hash bring each group together, and buckets by
its first row put the groups in the table's order. So memory holds a bucket, and never the table or its groups' names.
"""

import itertools
import operator
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.protocol import Place, Reader, Records
from fastcbow.corpus.sources.text import in_batches

from .event_ids import NOTHING, cells_as_text, without_floats
from .event_times import TIME_FIELDS, TimeColumn
from .table import with_room
from .token_encoder import TokenEncoder
from .token_file import Buckets

_BUCKETS = 512
_BLOCK_ROWS = 1 << 19
_FEW_ROWS = 1 << 12  # smaller buckets are joined, since each costs calls of NumPy
# Two independent hashes tell groups apart. Among a trillion groups, the chance that any two share both is 1 in 10^14.
_EVENT = np.dtype([("hash", "i8"), ("second_hash", "i8"), ("row", "i8"), *TIME_FIELDS, ("item", "u4")])
_GROUPED = np.dtype([("first_row", "i8"), ("item", "u4")])


class EventEncoder(TokenEncoder):
    """Encodes records of an item, a group and perhaps a time. Groups stand in the order of their first rows."""

    def __init__(self, reader: Reader, folder: Path) -> None:
        super().__init__()
        self._reader = reader
        self._folder = folder
        self._times = TimeColumn(reader.options)
        self._dates = np.zeros(1)  # what to add to a time, for each value of the field `date`
        self._old_ids = list(range(FIRST_ID))  # for each new id

    def encode(self, batches: Iterable[Any]) -> Generator[np.ndarray, None, None]:
        """Give the groups' token ids, with LINE_END after each group.

        Items are numbered as the rows come, and anew in the order in which they stand in the groups.
        """
        new_ids = np.arange(FIRST_ID, dtype=np.uint32)
        by_hash = _bucketed(self._events(batches), lambda events: events["hash"] % _BUCKETS, self._folder)
        for bucket in _bucketed(map(self._grouped, by_hash), self._bucket_by_first_row, self._folder):
            bucket = bucket.take(np.argsort(bucket["first_row"], kind="stable"))
            items = bucket["item"]
            new_ids = with_room(new_ids, int(items.max()) + 1)
            unseen = list(dict.fromkeys(items[new_ids[items] == 0].tolist()))
            new_ids[unseen] = len(self._old_ids) + np.arange(len(unseen))
            self._old_ids += unseen
            group_ends = np.flatnonzero(np.diff(bucket["first_row"], append=-1)) + 1
            yield np.insert(new_ids[items], group_ends, LINE_END)

    def lexicon(self) -> Lexicon:
        """Return the items and their counts, by their new ids."""
        lexicon = super().lexicon()
        old_ids = np.array(self._old_ids)
        return lexicon.picked(old_ids, lexicon.counts[old_ids])

    def _events(self, batches: Iterable[Records]) -> Iterator[np.ndarray]:
        """Give an array of _EVENT for each batch. After the last, the whole column has decided the dates."""
        reader = self._reader
        names: dict[str, None] = {}
        for batch in batches:
            (items, groups, *times), place = self._one_item_each(self._filled(batch))
            if not items:
                continue
            groups = without_floats(groups, place)
            events = np.zeros(len(items), _EVENT)
            events["item"] = self.ids(without_floats(items, place), lambda _: "a cell of items")
            events["hash"] = _hashes(groups)
            events["second_hash"] = _hashes(map(operator.add, groups, itertools.repeat(".")))
            events["row"] = reader.events + np.arange(len(items))
            if times:
                events[[name for name, _ in TIME_FIELDS]] = self._times.read(times[0], place)
            if reader.ids is not None:
                names.update(dict.fromkeys(groups))
            reader.events += len(items)
            yield events
        self._dates = self._times.settle()
        if reader.ids is not None:
            reader.ids += names

    def _filled(self, batch: Records) -> Records:
        """Return the rows that have an item and a group, with both as text, and count the others."""
        items, groups = (
            cells_as_text(cells, self._reader.options, batch.place) for cells in batch.columns[:2]
        )
        batch = Records([items, groups, *batch.columns[2:]], batch.place)
        if NOTHING.isdisjoint(items) and NOTHING.isdisjoint(groups):
            return batch
        is_empty = _are_nothing(items) | _are_nothing(groups)
        self._reader.empty_records += int(is_empty.sum())
        return _picked(batch.columns, batch.place, np.flatnonzero(~is_empty).tolist())

    def _one_item_each(self, batch: Records) -> Records:
        """With the option `separator`, make a row for each item of a cell."""
        separator = self._reader.options.separator
        if not separator:
            return batch
        cells, *others = batch.columns
        pieces = ((row, piece.strip()) for row, cell in enumerate(cells) for piece in cell.split(separator))
        found = [(row, item) for row, item in pieces if item not in NOTHING]
        others, place = _picked(others, batch.place, [row for row, _ in found])
        return Records([[item for _, item in found], *others], place)

    def _grouped(self, events: np.ndarray) -> np.ndarray:
        """Return _GROUPED rows, with each group together and in order of time. Ties stay as they are."""
        events["time"] += self._dates[events["date"]]
        events = _sorted(events, "hash", "time", "rest")
        is_first = _differs_from_previous(events["second_hash"])
        if (is_first & ~_differs_from_previous(events["hash"])).any():  # too rare to sort by it every time
            events = _sorted(events, "hash", "second_hash")
            is_first = _differs_from_previous(events["second_hash"])
        starts = np.flatnonzero(is_first | _differs_from_previous(events["hash"]))
        first_rows = np.minimum.reduceat(events["row"], starts)
        grouped = np.empty(len(events), _GROUPED)
        grouped["first_row"] = np.repeat(first_rows, np.diff(starts, append=len(events)))
        grouped["item"] = events["item"]
        return grouped

    def _bucket_by_first_row(self, rows: np.ndarray) -> np.ndarray:
        """Choose buckets on a log scale, since in a shuffled table all groups start early."""
        return np.log1p(rows["first_row"]) * (_BUCKETS / np.log1p(self._reader.events))


def _hashes(names: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(hash, names), np.int64)


def _are_nothing(cells: list[str]) -> np.ndarray:
    return np.fromiter(map(NOTHING.__contains__, cells), bool, len(cells))


def _picked(columns: list[Any], place: Place, rows: list[int]) -> Records:
    """Return these rows of the columns. Errors still name a row by its place in the source."""
    picked = [
        column[rows] if isinstance(column, np.ndarray) else list(map(column.__getitem__, rows))
        for column in columns
    ]
    return Records(picked, lambda number: place(rows[number]))


def _sorted(events: np.ndarray, *fields: str) -> np.ndarray:
    """Sort stably by these fields. One that is all zeros costs nothing."""
    keys = [events[field] for field in reversed(fields) if events[field].any()]
    return events.take(np.lexsort(keys)) if keys else events


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])


def _bucketed(
    arrays: Iterable[np.ndarray], bucket_of: Callable[[np.ndarray], np.ndarray], folder: Path
) -> Iterator[np.ndarray]:
    """Give the rows bucket after bucket, and otherwise in their order. An array holds whole buckets."""
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, _BUCKETS)
        for block in map(np.concatenate, in_batches(arrays, len, _BLOCK_ROWS, _BLOCK_ROWS)):
            buckets.add(block, bucket_of(block).astype(np.uint16))
        gathered: list[np.ndarray] = []
        for number in range(_BUCKETS):
            gathered += buckets.read(number)
            if gathered and (number == _BUCKETS - 1 or sum(map(len, gathered)) >= _FEW_ROWS):
                yield np.concatenate(gathered)
                gathered.clear()

"""From a table of events, in any order, to one row of tokens for each group.

The rows pass through a temporary file twice. Buckets by the group's hash bring each group together, and buckets by
its first row put the groups in the table's order. So memory holds a bucket, and never the table or its groups' names.
"""

import contextlib
import tempfile
import warnings
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.protocol import Place, Reader, Records
from fastcbow.corpus.sources.records import row_place, tidied
from fastcbow.corpus.sources.text import in_batches

from .table import with_room
from .token_encoder import TokenEncoder
from .token_file import Buckets

_BUCKETS, _BLOCK_ROWS = 512, 1 << 20
# `group` is a hash of 64 bits: two of 100 million groups share one in 1 table of 3,700.
# `rest` is the part of an integer or a time that the float `time` is too coarse for.
_EVENT = np.dtype([("group", "i8"), ("row", "i8"), ("time", "f8"), ("rest", "f4"), ("item", "u4")])
_NO_GROUP = [hash(null) for null in ("", "NA", "NaN", "nan", "NULL", "null", "\\N")]  # as tables write it


def _ids_as_text(values: Any, reader: Reader, place: Place) -> list[str]:
    """The same text for an id, whether its column holds text, integers, or floats because it has gaps."""
    with contextlib.suppress(TypeError):
        "".join(values)  # the quickest way to see that all are text
        return values
    if not (types := set(map(type, values))) <= {str, int}:
        values = tidied(values, reader.options, place)
        for number, cell in enumerate(values):
            if isinstance(cell, list | dict):
                raise ValueError(f"{place(number)} holds {cell!r:.60}; with group_by, a cell is one item")
            values[number] = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return list(map(repr if types == {int} else str, values))


def _parsed_times(values: Any) -> np.ndarray | None:
    """As numbers or times, unless one is neither."""
    if isinstance(values[0], str) and (values[0][4:5] == "/" or values[0].endswith(" UTC")):
        values = [str(value).replace("/", "-").removesuffix(" UTC") for value in values]
    for kind in ("i8", "f8", "M8") if isinstance(values[0], str) else (None, "f8", "M8"):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            with warnings.catch_warnings(action="ignore"):  # that time zones are converted to UTC
                times = np.array(values, kind)
            if times.dtype.kind in "iufMm" and times.ndim == 1:
                return None if np.isnan(times).any() else times
    return None


def _set_times(events: np.ndarray, values: Any, place: Place) -> None:
    if (times := _parsed_times(values)) is None:
        number = next((k for k in range(len(values)) if _parsed_times(values[k : k + 1]) is None), 0)
        raise ValueError(
            f"{place(number)} has {values[number]!r:.60} for order_by, which takes numbers, or times written like "
            "2010-12-01 08:26:00; mend the column, or leave out --order-by to keep the order of the rows"
        )
    if times.dtype.kind in "Mm":
        microseconds = times.astype(f"{times.dtype.kind}8[us]")
        times, events["rest"] = microseconds.view("i8"), (times - microseconds) / np.timedelta64(1, "us")
    events["time"] = times
    with np.errstate(invalid="ignore"):
        events["rest"] += (times - events["time"].astype(times.dtype)).astype("i8")


def _grouped(events: np.ndarray) -> np.ndarray:
    """Each group together and in order, with the number of its first row. Ties stay as they are."""
    order = np.lexsort([events[name] for name in ("rest", "time", "group") if events[name].any()])
    groups, grouped = events["group"][order], np.empty(len(events), [("first_row", "i8"), ("item", "u4")])
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    first_rows = np.minimum.reduceat(events["row"][order], starts)
    grouped["first_row"] = np.repeat(first_rows, np.diff(starts, append=len(events)))
    grouped["item"] = events["item"][order]
    return grouped


def _bucketed(arrays: Iterable[np.ndarray], bucket_of: Any, folder: Path) -> Iterator[np.ndarray]:
    """The same rows in the same order, as one array for each bucket that has any."""
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, _BUCKETS)
        for block in map(np.concatenate, in_batches(filter(len, arrays), len, _BLOCK_ROWS, _BLOCK_ROWS)):
            buckets.add(block, bucket_of(block).astype(np.uint16))
        parts = (list(buckets.read(number)) for number in range(_BUCKETS))
        yield from map(np.concatenate, filter(None, parts))


class EventEncoder(TokenEncoder):
    def __init__(self, reader: Reader, folder: Path) -> None:
        super().__init__()
        self._reader, self._folder, self._order = reader, folder, list(range(FIRST_ID))

    def _events(self, batches: Iterable[Records]) -> Iterator[np.ndarray]:
        reader, no_item = self._reader, self.ids([""], row_place)[0]
        for columns, place in batches:
            items, groups = (_ids_as_text(column, reader, place) for column in columns[:2])
            hashes, ids = np.fromiter(map(hash, groups), "i8"), self.ids(items, lambda _: "a cell of items")
            kept, times = np.flatnonzero(~np.isin(hashes, _NO_GROUP) & (ids != no_item)), columns[-1]
            if len(kept) < len(ids):
                np.subtract.at(self._counts, np.delete(ids, kept), 1)
                reader.empty_records += len(ids) - len(kept)
                times = [times[k] for k in kept]
            events = np.zeros(len(kept), _EVENT)
            events["group"], events["item"] = hashes[kept], ids[kept]
            if len(columns) > 2 and len(kept):
                _set_times(events, times, lambda k: place(int(kept[k])))  # noqa: B023 - used at once
            events["row"] = reader.events + np.arange(len(kept))
            reader.events += len(kept)
            yield events

    def _by_first_row(self, rows: np.ndarray) -> np.ndarray:
        """On a log scale, since in a shuffled table all groups start early."""
        return np.log1p(rows["first_row"]) * (_BUCKETS / np.log1p(self._reader.events))

    def encode(self, batches: Iterable[Any]) -> Generator[np.ndarray, None, None]:
        """Items are numbered as the rows come, and anew in the order in which they stand in the sequences."""
        events, new_ids = self._events(batches), np.arange(FIRST_ID, dtype=np.uint32)
        by_hash = _bucketed(events, lambda rows: rows["group"] % _BUCKETS, self._folder)
        for bucket in _bucketed(map(_grouped, by_hash), self._by_first_row, self._folder):
            bucket = bucket.take(np.argsort(bucket["first_row"], kind="stable"))
            items, ends = bucket["item"], np.flatnonzero(np.diff(bucket["first_row"], append=-1)) + 1
            new_ids = with_room(new_ids, int(items.max()) + 1)
            unseen = list(dict.fromkeys(items[new_ids[items] == 0].tolist()))
            new_ids[unseen] = len(self._order) + np.arange(len(unseen))
            self._order += unseen
            yield np.insert(new_ids[items], ends, LINE_END)

    def lexicon(self) -> Lexicon:
        lexicon, order = super().lexicon(), np.array(self._order)
        return lexicon.picked(order, lexicon.counts[order])

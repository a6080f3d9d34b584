"""From a table of events, in any order, to one sequence of tokens for each group.

The rows pass through a temporary file twice. Buckets by the group's hash bring each group together, and buckets by
its first row put the groups in the table's order. So memory holds a bucket, and never the table or its groups' names.
"""

import datetime
import itertools
import math
import re
import tempfile
import warnings
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.protocol import Place, Reader, Records
from fastcbow.corpus.sources.records import tidied

from .token_encoder import TokenEncoder
from .token_file import Buckets

_BUCKETS, _BLOCK_ROWS = 512, 1 << 20
# Two of a hundred million groups share their 64 bits in one table of 3,000. `rest` is what `time` is too coarse for.
_EVENT = np.dtype([("group", "i8"), ("row", "i8"), ("time", "f8"), ("rest", "f4"), ("token", "u4")])
_GROUPED = np.dtype([("first_row", "i8"), ("token", "u4")])
_NO_GROUP = [hash(null) for null in ("", "NA", "NaN", "nan", "NULL", "null", "\\N")]  # as tables write it
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def _time_of(value: Any) -> int | float:
    """A number, or microseconds. This is slow, and only for what NumPy cannot parse."""
    if isinstance(value, str) and re.match(r"\d\d?:", value):
        value = datetime.time.fromisoformat(value.zfill(len(value) + (value[1] == ":")))
    elif isinstance(value, str) and re.match(r"\d{4}[-/]", value):
        value = datetime.datetime.fromisoformat(value.strip().removesuffix(" UTC").replace("/", "-"))
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value)
    if isinstance(value, datetime.datetime):
        return (value.replace(tzinfo=value.tzinfo or datetime.UTC) - _EPOCH) // datetime.timedelta(
            microseconds=1
        )
    return float(value)


def _as_array(values: Any) -> np.ndarray:
    """Of integers, floats or times, or else of objects."""
    if not isinstance(values, list) or not isinstance(values[0], str | datetime.date):
        return np.asarray(values)
    for kind in ("i8", "f8", "M8"):
        try:
            with warnings.catch_warnings(action="ignore"):  # that it converts time zones to UTC
                return np.array(values, kind)
        except (ValueError, TypeError, OverflowError):
            continue
    return np.array(values, object)


def _set_times(events: np.ndarray, values: Any, place: Place) -> None:
    times, rest = _as_array(values), 0
    if times.dtype.kind in "Mm":
        microseconds = times.astype(f"{times.dtype.kind}8[us]")
        times, rest = microseconds.view("i8"), (times - microseconds) / np.timedelta64(1, "us")  # NaN for NaT
    elif times.dtype.kind not in "iuf":
        times = np.full(len(values), np.nan)
        for number, value in enumerate(values):
            try:
                times[number] = _time_of(value)
            except (ValueError, TypeError):
                continue
    events["time"] = times
    if times.dtype.kind in "iu":
        with np.errstate(invalid="ignore"):
            rest += (times - events["time"].astype(times.dtype)).astype("i8")
    events["rest"] = rest
    for number in np.flatnonzero(np.isnan(events["time"] + events["rest"]) & (events["row"] >= 0))[:1]:
        raise ValueError(
            f"{place(number)} has {values[number]!r:.60} for order_by, which takes numbers, or times written like "
            "2010-12-01 08:26:00; mend the column, or leave out --order-by to keep the order of the rows"
        )


class EventEncoder:
    def __init__(self, reader: Reader, folder: Path) -> None:
        self._reader, self._folder, self._tokens = reader, folder, TokenEncoder()
        self.compile = self._tokens.compile
        self._old_ids = [np.arange(FIRST_ID)]  # of the tokens, in the order in which the sequences have them

    def _texts(self, values: Any, place: Place) -> list[str]:
        """The same text for an id, whether its column holds text, integers, or floats because it has gaps."""
        types = set(map(type, values))
        if types <= {str, int}:
            return values if types == {str} else list(map(str, values))
        cells = [tidied(value, self._reader.options, place, k) for k, value in enumerate(values)]
        for number, cell in enumerate(cells):
            if isinstance(cell, list | dict):
                raise ValueError(
                    f"{place(number)} holds {cell!r:.60}; with group_by, each cell is a single item"
                )
        is_whole = (isinstance(cell, float) and math.isfinite(cell) and cell % 1 == 0 for cell in cells)
        return [str(int(cell) if whole else cell) for cell, whole in zip(cells, is_whole, strict=True)]

    def _events(self, records: Records, first_row: int) -> np.ndarray:
        items, groups = (self._texts(column, records.place) for column in records.columns[:2])
        events = np.zeros(len(items), _EVENT)
        events["group"], events["row"] = (
            np.fromiter(map(hash, groups), "i8"),
            np.arange(len(items)) + first_row,
        )
        is_empty = np.isin(events["group"], _NO_GROUP)
        if not all(items):
            is_empty |= np.array([not item for item in items])
        events["row"][is_empty] = -1
        for times in records.columns[2:]:
            _set_times(events, times, records.place)
        if is_empty.any():
            self._reader.empty_records += int(is_empty.sum())
            events, items = events[~is_empty], [items[k] for k in np.flatnonzero(~is_empty)]
        events["token"] = self._tokens.ids_of(items, records.place)
        return events

    def _grouped(self, buckets: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for events in buckets:  # each has its rows in the table's order, and the sort is stable
            keys = [events[name] for name in ("rest", "time") if events[name].any()]
            order = np.lexsort([*keys, events["group"]])
            groups, grouped = events["group"][order], np.empty(len(events), _GROUPED)
            starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
            first_rows = np.minimum.reduceat(events["row"][order], starts)
            grouped["first_row"] = np.repeat(first_rows, np.diff(starts, append=len(events)))
            grouped["token"] = events["token"][order]
            yield grouped

    def _bucketed(self, arrays: Iterable[np.ndarray], key: str, divisor: int) -> Iterator[np.ndarray]:
        """The same rows, one array for each value of key // divisor % _BUCKETS that occurs."""
        with tempfile.TemporaryFile(buffering=0, dir=self._folder) as file:
            buckets = Buckets(file, self._folder)
            for block in _blocks(arrays):
                numbers = (block[key] // divisor % _BUCKETS).astype(np.uint16)
                ends = np.cumsum(np.bincount(numbers, minlength=_BUCKETS))
                buckets.add(block.take(np.argsort(numbers, kind="stable")), ends)
            yield from (rows for number in range(_BUCKETS) for rows in buckets.read(number))

    def encode(self, batches: Iterable[Records]) -> Generator[np.ndarray, None, None]:
        def events() -> Iterator[np.ndarray]:
            nonlocal rows
            for records in batches:
                if count := len(records.columns[0]):
                    yield self._events(records, rows)
                    rows += count

        rows = 0
        grouped = self._grouped(self._bucketed(events(), "group", 1))
        if (first := next(grouped, None)) is None:  # which reads the whole table
            return
        new_ids, size = np.zeros(len(self._tokens.lexicon().counts), np.uint32), FIRST_ID
        new_ids[:FIRST_ID] = range(FIRST_ID)
        for bucket in self._bucketed(itertools.chain([first], grouped), "first_row", rows // _BUCKETS + 1):
            bucket = bucket.take(np.argsort(bucket["first_row"], kind="stable"))
            tokens = bucket["token"]
            unseen, places = np.unique(tokens[new_ids[tokens] == LINE_END], return_index=True)
            self._old_ids.append(unseen[np.argsort(places)])
            new_ids[self._old_ids[-1]], size = np.arange(size, size + len(unseen)), size + len(unseen)
            yield np.insert(
                new_ids[tokens], np.flatnonzero(np.diff(bucket["first_row"], append=-1)) + 1, LINE_END
            )

    def lexicon(self) -> Lexicon:
        lexicon, ids = self._tokens.lexicon(), np.concatenate(self._old_ids)
        return lexicon.picked(ids, lexicon.counts[ids])


def _blocks(arrays: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    waiting, rows = [], 0
    for array in arrays:
        waiting.append(array)
        rows += len(array)
        if rows >= _BLOCK_ROWS:
            yield np.concatenate(waiting)
            waiting, rows = [], 0
    if waiting:
        yield np.concatenate(waiting)

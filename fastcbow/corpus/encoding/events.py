"""From a table of events, in any order, to one row of tokens for each group.

The rows pass through a temporary file twice. Buckets by the group's hash bring each group together, and buckets by
its first row put the groups in the table's order. So memory holds a bucket, and never the table or its groups' names.
"""

import collections
import contextlib
import itertools
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus.sources.protocol import Place, Reader, Records, TokenRows
from fastcbow.corpus.sources.records import tidied
from fastcbow.corpus.sources.text import in_batches

from .token_file import Buckets

_BUCKETS, _BLOCK_ROWS = 512, 1 << 20
# `group` is a hash of 64 bits: two of 100 million groups share one in 1 table of 3,700.
# `rest` is the part of an integer or a time that the float `time` is too coarse for.
_EVENT = np.dtype([("group", "i8"), ("row", "i8"), ("time", "f8"), ("rest", "f4"), ("item", "u4")])
_NO_GROUP = [hash(null) for null in ("", "NA", "NaN", "nan", "NULL", "null", "\\N")]  # as tables write it


def _ids_as_text(values: Any, reader: Reader, place: Place) -> list[str]:
    """The same text for an id, whether its column holds text, integers, or floats because it has gaps."""
    if not (types := set(map(type, values))) <= {str, int}:
        values = tidied(values, reader.options, place)
        for number, cell in enumerate(values):
            if isinstance(cell, list | dict):
                raise ValueError(f"{place(number)} holds {cell!r:.60}; with group_by, a cell is one item")
            values[number] = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return values if types == {str} else list(map(str, values))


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


def _events(batches: Iterable[Records], reader: Reader, item_ids: dict[str, int]) -> Iterator[np.ndarray]:
    for columns, place in batches:
        items, groups = (_ids_as_text(column, reader, place) for column in columns[:2])
        events = np.zeros(len(items), _EVENT)
        events["group"] = np.fromiter(map(hash, groups), "i8")
        events["item"] = np.fromiter(map(item_ids.__getitem__, items), "u4")
        kept = np.flatnonzero(~np.isin(events["group"], _NO_GROUP) & (events["item"] != item_ids[""]))
        if skipped := len(events) - len(kept):
            reader.empty_records += skipped
            events, columns = events[kept], [[column[k] for k in kept] for column in columns]
        if len(columns) > 2 and len(kept):
            _set_times(events, columns[2], lambda k: place(int(kept[k])))  # noqa: B023 - used at once
        events["row"] = reader.events + np.arange(len(kept))
        reader.events += len(kept)
        yield events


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
            numbers = bucket_of(block).astype(np.uint16)
            ends = np.cumsum(np.bincount(numbers, minlength=_BUCKETS))
            buckets.add(block.take(np.argsort(numbers, kind="stable")), ends)
        parts = (list(buckets.read(number)) for number in range(_BUCKETS))
        yield from map(np.concatenate, filter(None, parts))


def sequences(batches: Iterable[Records], reader: Reader, folder: Path) -> Iterator[TokenRows]:
    def by_first_row(rows: np.ndarray) -> np.ndarray:
        """On a log scale, since in a shuffled table all groups start early."""
        return np.log1p(rows["first_row"]) * (_BUCKETS / np.log1p(reader.events))

    item_ids: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    by_hash = _bucketed(_events(batches, reader, item_ids), lambda rows: rows["group"] % _BUCKETS, folder)
    items = None
    for bucket in _bucketed(map(_grouped, by_hash), by_first_row, folder):
        items = np.array(list(item_ids), object) if items is None else items
        bucket = bucket.take(np.argsort(bucket["first_row"], kind="stable"))
        tokens = items[bucket["item"]].tolist()
        ends = np.flatnonzero(np.diff(bucket["first_row"], append=-1)) + 1
        rows = [tokens[start:end] for start, end in itertools.pairwise([0, *ends.tolist()])]
        yield TokenRows(rows, lambda _: "the column of items")

"""The column `order_by` of a table of events: from its cells to numbers that sort as the times do.

Whether 1/2/2021 is in January may only show in the table's last row. So an event first gets its time of day and a
number for its date's text, and `TimeColumn.settle` says what each such text means once all rows are read.
"""

import contextlib
import dataclasses
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastcbow.corpus.sources.protocol import Place
from fastcbow.options import Reading

from . import time_text
from .event_ids import NOTHING, cells_as_text

# `time` is a plain number, or microseconds. `rest` is the part of it that a float is too coarse for.
# `date` numbers the text of a date that is still to be added, and is 0 if there is none.
TIME_FIELDS = [("time", "f8"), ("rest", "f4"), ("date", "u4")]

_NO_TIME = NOTHING | {"-", "0000-00-00", "0000-00-00 00:00:00"}  # the last two are MySQL's
_NUMBER_TEXT = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_TIME_FORMAT = "--time-format (time_format= in Python)"

# The forms of cells, as an error names them.
_DATE = "a date"
_CLOCK = "a time of day"
_NUMBER = "a number"
_DIGITS = "a date in digits"
# Numbers that look like times, by their ranges. A column that has any other number is a mere counter.
_SCALES = {
    "a spreadsheet's count of days": (3e4, 6e4),
    "seconds since 1970": (3e8, 4.2e9),
    "a date and minute in digits": (1.9e11, 2.1e11),
    "milliseconds since 1970": (3e11, 4.2e12),
    "a date and time in digits": (1.9e13, 2.1e13),
    "microseconds since 1970": (3e14, 4.2e15),
    "nanoseconds since 1970": (3e17, 4.2e18),
}


@dataclasses.dataclass(frozen=True)
class _Cells:
    """A batch of the column: a list of texts, or an array."""

    values: Any
    place: Place

    def quote(self, row: int) -> str:
        """Say where a cell is and what it holds. This can be slow, so it is for a few rows only."""
        return f"{self.place(int(row))} has {str(self.values[row])!r:.60}"

    def where(self, is_wanted: np.ndarray) -> "_Cells":
        rows = np.flatnonzero(is_wanted)
        is_array = isinstance(self.values, np.ndarray)
        values = self.values[rows] if is_array else [self.values[row] for row in rows.tolist()]
        return _Cells(values, lambda row: self.place(int(rows[row])))


@dataclasses.dataclass
class _DateStyle:
    """The dates that are written alike, such as all of the shape 1/2/2021. One order of parts holds for them all."""

    orders: list[str]  # those in which each of its dates so far is a date
    decided_by: str  # the latest cell that has ruled out an order
    doubtful: str = ""  # the first cell whose readings differ
    conflict: str = ""  # the error for the first cell that fits none of `orders`

    def add(self, readings: dict[str, int], quote: Callable[[], str]) -> None:
        fitting = [order for order in self.orders if order in readings]
        if not fitting:
            self.conflict = self.conflict or (
                f"{quote()} for order_by, with {' or '.join(readings)}, but {self.decided_by}, with "
                f"{' or '.join(self.orders)}; write all dates in one way, as {_TIME_FORMAT} can name only one"
            )
            return
        if fitting != self.orders:
            self.orders = fitting
            self.decided_by = quote()
        if not self.doubtful and len({readings[order] for order in fitting}) > 1:
            self.doubtful = quote()

    def order(self) -> str:
        """Return the order that the whole column shows, or raise a ValueError."""
        if self.conflict:
            raise ValueError(self.conflict)
        if self.doubtful and len(self.orders) > 1:
            raise ValueError(
                f"{self.doubtful} for order_by, which can have {' or '.join(self.orders)}, and no other row shows "
                f"which part is the day; say so with {_TIME_FORMAT}, as in '%d/%m/%Y %H:%M'"
            )
        return self.orders[0]


@dataclasses.dataclass(frozen=True)
class _Date:
    """One distinct text of a date, or a number that may be one."""

    number: int  # in an event's field `date`
    readings: dict[str, int]
    style: _DateStyle


class TimeColumn:
    """Reads the column batch by batch, and then decides what needs the whole of it."""

    def __init__(self, options: Reading) -> None:
        self._options = options
        self._rows = 0
        self._empty_rows = 0
        self._first_empty = ""
        self._forms: dict[str, str] = {}  # the first cell of each
        self._styles: dict[str, _DateStyle] = {}
        self._dates: dict[str | int, _Date] = {}

    def read(self, values: Any, place: Place) -> np.ndarray:
        """Return TIME_FIELDS for each cell. An empty one sorts after all others."""
        self._rows += len(values)
        with_numbers = not self._options.time_format
        if with_numbers and (integers := _written_integers(values)) is not None:
            return self._read_numbers(integers, _Cells(values, place))
        array = _as_array(values, with_numbers)
        if array is None:
            cells = _Cells(cells_as_text(values, self._options, place), place)
            if _NO_TIME.isdisjoint(cells.values):
                return self._read_text(cells)
            is_empty = np.array([text in _NO_TIME for text in cells.values])
        else:
            cells = _Cells(array, place)
            is_empty = np.isnan(array)
        times = np.zeros(len(values), TIME_FIELDS)
        if is_empty.any():
            times["time"] = np.inf
            self._empty_rows += int(is_empty.sum())
            self._first_empty = self._first_empty or place(int(is_empty.argmax()))
        if not is_empty.all():
            read_filled = self._read_text if array is None else self._read_array
            times[~is_empty] = read_filled(cells.where(~is_empty))
        return times

    def settle(self) -> np.ndarray:
        """Check the column as a whole, and return what to add to `time` for each value of `date`."""
        self._check_empty_rows()
        self._check_forms()
        additions = np.zeros(1 + len(self._dates))
        if self._are_plain_numbers():
            return additions
        for key, date in self._dates.items():
            midnight = date.readings[date.style.order()]
            additions[date.number] = midnight - key if isinstance(key, int) else midnight
        return additions

    def _check_empty_rows(self) -> None:
        if not self._empty_rows:
            return
        rows = f"{self._empty_rows:,} of {self._rows:,} rows have no value for order_by"
        if 2 * self._empty_rows > self._rows:
            cure = "name another column, or leave out --order-by to keep the order of the rows"
            raise ValueError(f"{rows}, such as {self._first_empty}; {cure}")
        warnings.warn(f"{rows}, such as {self._first_empty}; they come last in their groups", stacklevel=2)

    def _check_forms(self) -> None:
        """Refuse cells that cannot be compared, such as seconds beside dates or beside milliseconds."""
        forms = list(self._forms)
        if _DATE in forms:
            forms = [form for form in forms if form != _DIGITS]
        elif _NUMBER in forms:
            forms = [form for form in forms if form in (_NUMBER, _CLOCK)]
        if len(forms) > 1:
            first, second = (f"{self._forms[form]}, which looks like {form}" for form in forms[:2])
            raise ValueError(
                f"order_by mixes kinds of times: {second}, but {first}; write them all in one way, "
                f"and name it with {_TIME_FORMAT} if need be"
            )

    def _are_plain_numbers(self) -> bool:
        """Whether numbers such as 1022001 only happen to be dates. Those with one start sort alike either way."""
        if _DATE in self._forms:
            return False
        return _NUMBER in self._forms or len({int(number) // 10_000 for number in self._dates}) < 2

    def _note(self, form: str, cells: _Cells, is_of_the_form: Any = True) -> None:
        if form not in self._forms and np.any(is_of_the_form):
            self._forms[form] = cells.quote(int(np.argmax(is_of_the_form)))

    def _read_array(self, cells: _Cells) -> np.ndarray:
        kind = cells.values.dtype.kind
        if kind not in "Mm":
            return self._read_numbers(cells.values, cells)
        self._note(_DATE if kind == "M" else _CLOCK, cells)
        return _from_numpys_times(cells.values)

    def _read_text(self, cells: _Cells) -> np.ndarray:
        if self._options.time_format:
            return self._read_in_format(cells, self._options.time_format)
        if (numbers := _parsed_numbers(cells.values)) is not None:
            return self._read_numbers(numbers, cells)
        if (times := time_text.iso_times(cells.values)) is not None:
            self._note(_DATE, cells)
            return _from_numpys_times(times)
        parts = time_text.split(cells.values)
        if any(map(_NUMBER_TEXT.fullmatch, set(parts.dates))):
            is_number = np.array([bool(_NUMBER_TEXT.fullmatch(text)) for text in cells.values])
            if 0 < is_number.sum() < len(is_number):
                times = np.empty(len(is_number), TIME_FIELDS)
                times[~is_number] = self._read_text(cells.where(~is_number))
                times[is_number] = self._read_text(cells.where(is_number))
                return times
        times = self._times_of_day(parts, cells)
        times["date"] = self._date_numbers(parts.dates, cells)
        self._note(_DATE, cells, times["date"] > 0)
        self._note(_CLOCK, cells, times["date"] == 0)
        return times

    def _read_numbers(self, numbers: np.ndarray, cells: _Cells) -> np.ndarray:
        times = np.zeros(len(numbers), TIME_FIELDS)
        times["time"] = numbers
        if numbers.dtype.kind == "i":
            with np.errstate(invalid="ignore"):
                times["rest"] = numbers - times["time"].astype(numbers.dtype)
        if _NUMBER in self._forms:
            return times
        is_plain = (numbers != 0) & (numbers != -1)  # which stand for an unknown time in any form
        for form, (least, most) in _SCALES.items():
            is_in_range = (least <= numbers) & (numbers < most)
            self._note(form, cells, is_in_range)
            is_plain &= ~is_in_range
        if not is_plain.any():
            return times
        _, first_rows = np.unique(np.where(is_plain, numbers, 0), return_index=True)
        for row in np.sort(first_rows).tolist():
            number = numbers[row].item()
            if is_plain[row] and not (number % 1 == 0 and self._add_date(int(number), cells, row)):
                self._forms[_NUMBER] = cells.quote(row)
                return times
        self._note(_DIGITS, cells, is_plain)
        times["date"][is_plain] = [self._dates[number].number for number in numbers[is_plain].tolist()]
        return times

    def _read_in_format(self, cells: _Cells, time_format: str) -> np.ndarray:
        """Where the clock has a usual form, `strptime` sees only the dates, which are few."""
        if date_format := time_text.date_part(time_format):
            parts = time_text.split(cells.values)
            times = self._times_of_day(parts, cells)
            times["time"] += self._each(
                lambda date: time_text.parsed(date.rstrip(" T"), date_format), parts.dates, cells
            )
        else:
            times = np.zeros(len(cells.values), TIME_FIELDS)
            times["time"] = self._each(lambda text: time_text.parsed(text, time_format), cells.values, cells)
        return times

    def _times_of_day(self, parts: time_text.Parts, cells: _Cells) -> np.ndarray:
        """Return TIME_FIELDS with each cell's time since its date's midnight in UTC."""
        clocks = list(map(operator.add, parts.minutes, parts.halves))
        since_midnight = self._each(time_text.since_midnight, clocks, cells)
        offsets = self._each(time_text.utc_offset, parts.zones, cells)
        microseconds, nanoseconds = np.divmod(self._each(time_text.nanoseconds, parts.seconds, cells), 1000)
        times = np.zeros(len(clocks), TIME_FIELDS)
        times["time"] = since_midnight - offsets + microseconds
        times["rest"] = nanoseconds / 1000
        return times

    def _each(self, parse: Callable[[Any], int], parts: Sequence[Any], cells: _Cells) -> np.ndarray:
        """Parse one part of each cell, and each distinct part once."""
        results = dict.fromkeys(parts, 0)
        for part in results:
            try:
                results[part] = parse(part)
            except ValueError as error:
                raise self._unreadable(cells.quote(parts.index(part)), error) from None
        return np.fromiter(map(results.__getitem__, parts), np.int64, len(parts))

    def _date_numbers(self, dates: Sequence[str], cells: _Cells) -> np.ndarray:
        numbers = dict.fromkeys(dates, 0)
        row = 0
        for date in filter(None, numbers):
            if date not in self._dates:
                row = dates.index(date, row)
                if not self._add_date(date, cells, row):
                    raise self._unreadable(cells.quote(row), None)
            numbers[date] = self._dates[date].number
        return np.fromiter(map(numbers.__getitem__, dates), np.uint32, len(dates))

    def _add_date(self, key: str | int, cells: _Cells, row: int) -> bool:
        """Learn from a date what order its parts can have. Returns False if it is no date."""
        if key in self._dates:
            return True
        readings = time_text.readings_of(str(key))
        if not readings:
            return False
        shape = time_text.shape_of(str(key))
        if shape not in self._styles:
            self._styles[shape] = _DateStyle(orders=list(readings), decided_by=cells.quote(row))
        self._styles[shape].add(readings, lambda: cells.quote(row))
        self._dates[key] = _Date(1 + len(self._dates), readings, self._styles[shape])
        return True

    def _unreadable(self, cell: str, cause: ValueError | None) -> ValueError:
        if time_format := self._options.time_format:
            return ValueError(
                f"{cell} for order_by, which does not fit time_format {time_format!r} ({cause})"
            )
        return ValueError(
            f"{cell} for order_by, which is neither a number nor a time in a known form; fix that cell, name the "
            f"form with {_TIME_FORMAT}, or leave out --order-by to keep the order of the rows"
        )


def _as_array(values: Any, with_numbers: bool) -> np.ndarray | None:
    """Return the column as an array if it is one of times, or holds nothing but numbers."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "Mm":
        return values
    if with_numbers and isinstance(values[0], int | float):
        with contextlib.suppress(ValueError):
            array = np.array(values)
            return array if array.dtype.kind in "if" else None
    return None


def _written_integers(values: Any) -> np.ndarray | None:
    """Return the column as integers if each cell is the text of one, as seconds since 1970 usually are."""
    try:
        return np.fromiter(map(int, map(str.strip, values)), np.int64, len(values))
    except (TypeError, ValueError, OverflowError):
        return None


def _parsed_numbers(texts: list[str]) -> np.ndarray | None:
    for kind in (np.int64, np.float64):
        with contextlib.suppress(ValueError, OverflowError):
            numbers = np.array(texts, kind)
            return numbers if np.isfinite(numbers).all() else None
    return None


def _from_numpys_times(array: np.ndarray) -> np.ndarray:
    microseconds = array.astype(f"{array.dtype.kind}8[us]")
    times = np.zeros(len(array), TIME_FIELDS)
    times["time"] = microseconds.view(np.int64)
    times["rest"] = (array - microseconds) / np.timedelta64(1, "us")
    return times

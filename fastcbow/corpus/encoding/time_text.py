"""Dates, times of day and time zones as people and programs write them. `strptime` reads each part."""

import contextlib
import datetime
import functools
import itertools
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DAY_FIRST = "the day first"
MONTH_FIRST = "the month first"
YEAR_FIRST = "the year first"

SECOND = 10**6  # all times are in microseconds
_REMEMBERED = 1 << 14  # results of `strptime`, which is slow; the days of 40 years
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)

_ZEROS_FOR_DIGITS = str.maketrans("123456789", "000000000")
# These two match a text's shape, in which each digit is 0.
_ISO_SHAPE = re.compile(r"0000-00-00(?:[ T]00:00(?::00(?:\.0{1,9})?)?(?P<utc>Z| UTC|\+00:00)?)?")
_PARTS = re.compile(
    r"""(?P<date>.*?)
    (?: (?<![0+]) (?P<minute>00?:00) (?::(?P<seconds>00(?:[.,]0+)?))? \s* (?P<half>[ap]\.?\s?m\b\.?)? (?P<zone>.*)
    | \Z)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_WORD_OR_NUMBER = re.compile(r"\d+|[^\W\d_]+")
_FILLER = re.compile(r"t|at|of|st|nd|rd|th|(mon|tue|wed|thu|fri|sat|sun)(\w*day)?|[年月日년월일]")
_BY_NUMBER = {
    DAY_FIRST: ("%d %m %Y", "%d %m %y"),
    MONTH_FIRST: ("%m %d %Y", "%m %d %y"),
    YEAR_FIRST: ("%Y %m %d", "%y %m %d", "%Y %m", "%Y %m %d %H"),
}
_BY_NAME = tuple(
    layout.replace("MONTH", month)
    for layout in ("%d MONTH %Y", "%d MONTH %y", "MONTH %d %Y", "MONTH %d %y", "%Y MONTH %d")
    for month in ("%b", "%B")
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?([0-5]\d))?(?: [A-Z]+| \(.*\))?")
_HOURS_EAST = {
    "": 0,
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
}
_HOURS_WEST = {"EDT": 4, "EST": 5, "CDT": 5, "CST": 6, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}
_DATE_THEN_CLOCK = re.compile(
    r"((?:%[dmyYbBaAj]|[^%])+?)(?:%[HI]:%M(?::%S(?:[.,]%f)?)?(?: ?%p)?(?: ?%[zZ]|Z)?)?"
)


class Parts(NamedTuple):
    """Texts such as "11/25/2021 9:05:24 PM -0400", with a column for each part. A part that is absent is ""."""

    dates: Sequence[str]
    minutes: Sequence[str]  # with their hours
    seconds: Sequence[str]
    halves: Sequence[str]  # AM or PM
    zones: Sequence[str]


def split(texts: list[str]) -> Parts:
    """Cut any texts into their parts. A column has few shapes, so the pattern is matched only once for each."""
    shapes = "\n".join(texts).translate(_ZEROS_FOR_DIGITS).split("\n")
    if len(shapes) > len(texts):  # a cell holds a line break
        shapes = [text.translate(_ZEROS_FOR_DIGITS) for text in texts]
    cutters = {}
    for shape in set(shapes):
        found = _PARTS.match(shape)
        assert found
        cutters[shape] = operator.itemgetter(*(slice(*found.span(name)) for name in _PARTS.groupindex))
    rows = map(operator.call, map(cutters.__getitem__, shapes), texts)
    parts = list(itertools.chain.from_iterable(rows))
    return Parts(*(parts[column :: _PARTS.groups] for column in range(_PARTS.groups)))


def iso_times(texts: list[str]) -> np.ndarray | None:
    """Have NumPy parse texts that all have one ISO 8601 shape, which is quick, or else return None.

    It gets no other shapes, since it would take 30-11-10 for the year 30, and 20101201 for a year as well.
    """
    shape = texts[0].translate(_ZEROS_FOR_DIGITS)
    iso = _ISO_SHAPE.fullmatch(shape)
    if not iso:
        return None
    lines = "\n".join(texts) + "\n"
    if lines.translate(_ZEROS_FOR_DIGITS) != f"{shape}\n" * len(texts):
        return None
    without_zones = lines.split(f"{iso['utc']}\n")[:-1] if iso["utc"] else texts
    if len(without_zones) == len(texts):
        with contextlib.suppress(ValueError):
            return np.array(without_zones, "M8[ns]" if ".0000000" in shape else "M8[us]")
    return None


@functools.lru_cache(maxsize=_REMEMBERED)
def parsed(text: str, time_format: str) -> int:
    """Return the time since 1970, in UTC if the format has a zone. Raises a ValueError if it does not fit."""
    try:
        if text.removesuffix(".0").isdecimal():  # a column of numbers has lost the zero of 01122021
            text = text.removesuffix(".0").zfill(len(_EPOCH.strftime(time_format)))
        time = datetime.datetime.strptime(text, time_format)
    except re.error:
        raise ValueError("the format has one part twice") from None
    offset = time.utcoffset() or datetime.timedelta()
    return (time.replace(tzinfo=None) - _EPOCH - offset) // _MICROSECOND


def date_part(time_format: str) -> str | None:
    """Return the date's part of a format, if the rest is nothing or a clock that `split` finds anyway."""
    found = _DATE_THEN_CLOCK.fullmatch(time_format)
    return found and found[1].rstrip(" T")


def shape_of(date: str) -> str:
    """Return what dates that are written alike have in common: "0/0/Y" for "1/2/2021" and for "25/11/1999"."""
    if date.strip(" T").isdecimal():
        return "0"
    return _WORD_OR_NUMBER.sub(_shape_of_part, date).strip(" ,.:")


def _shape_of_part(part: re.Match[str]) -> str:
    if part[0].isdecimal():
        return "Y" if len(part[0]) == 4 else "0"
    return "" if _FILLER.fullmatch(part[0].lower()) else "M"


def readings_of(date: str) -> dict[str, int]:
    """Return a date's midnight for each order of its parts in which it is a date.

    "25.11.2021" has one reading, "1/2/2021" has two, "30-11-10" has two others, and "soon" has none.
    """
    if date.strip(" T").isdecimal():
        return _readings_of_digits(date.strip(" T"))
    parts = [part for part in _WORD_OR_NUMBER.findall(date.lower()) if not _FILLER.fullmatch(part)]
    text = " ".join("sep" if part == "sept" else part for part in parts)
    if all(map(str.isdecimal, parts)):
        return _readings(text, _BY_NUMBER)
    return _readings(text, {"a month's name": _BY_NAME})


def _readings_of_digits(digits: str) -> dict[str, int]:
    """Read 20211125, 25112021 or 11252021. As a number, such a date may have lost the zero before it."""
    if len(digits) not in (7, 8):
        return {}
    digits = digits.zfill(8)
    readings: dict[str, int] = {}
    if "1900" <= digits[:4] < "2100":
        readings |= _readings(f"{digits[:4]} {digits[4:6]} {digits[6:]}", {YEAR_FIRST: ("%Y %m %d",)})
    if "1900" <= digits[4:] < "2100":
        layouts: dict[str, tuple[str, ...]] = {DAY_FIRST: ("%d %m %Y",), MONTH_FIRST: ("%m %d %Y",)}
        readings |= _readings(f"{digits[:2]} {digits[2:4]} {digits[4:]}", layouts)
    return readings


def _readings(text: str, layouts: dict[str, tuple[str, ...]]) -> dict[str, int]:
    readings = {}
    for order, formats in layouts.items():
        for time_format in formats:
            with contextlib.suppress(ValueError):
                readings[order] = (datetime.datetime.strptime(text, time_format) - _EPOCH) // _MICROSECOND
                break
    return readings


@functools.lru_cache(maxsize=_REMEMBERED)
def since_midnight(clock: str) -> int:
    """Return the time of day that "21:05", "9:05PM" or "9:05p.m." stands for."""
    if not clock:
        return 0
    end = clock.index(":") + 3
    hour_and_minute = clock[:end]
    am_or_pm = clock[end:]
    if am_or_pm:  # not by %p, which follows the program's locale
        morning = datetime.datetime.strptime(hour_and_minute, "%I:%M")
        time = morning + datetime.timedelta(hours=12 if am_or_pm[0] in "Pp" else 0)
    else:
        time = datetime.datetime.strptime(hour_and_minute, "%H:%M")
    return (60 * time.hour + time.minute) * 60 * SECOND


def nanoseconds(seconds: str) -> int:
    """Return the time that the seconds of a clock, such as "24.5" or "", stand for."""
    if seconds >= "61":  # 60 is a leap second
        raise ValueError("a minute has 60 seconds")
    return round(float(seconds.replace(",", ".") or 0) * 1e9)


def utc_offset(zone: str) -> int:
    """Return how far a zone such as "-0400", "GMT+1" or "PDT" is ahead of UTC."""
    zone = zone.strip().upper()
    if offset := _OFFSET.fullmatch(zone):
        sign, hours, minutes = offset.groups("0")
        return int(f"{sign}1") * (60 * int(hours) + int(minutes)) * 60 * SECOND
    if zone in _HOURS_EAST:
        return _HOURS_EAST[zone] * 3600 * SECOND
    if zone in _HOURS_WEST:
        return -_HOURS_WEST[zone] * 3600 * SECOND
    raise ValueError(f"{zone!r} is no known time zone")

"""Dates, times of day and time zones as people and programs write them. `strptime` reads each part."""

import contextlib
import datetime
import functools
import re

DAY_FIRST = "the day first"
MONTH_FIRST = "the month first"
YEAR_FIRST = "the year first"

SECOND = 10**6  # all times are in microseconds
_REMEMBERED = 1 << 14  # results of `strptime`, which is slow; the days of 40 years
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)

# Splits any text into its date, its hour and minute, its seconds, AM or PM, and its zone. Each may be empty.
PARTS = re.compile(
    r"(.*?)(?:(?<![\d+])(\d\d?:\d\d)(?::((?:[0-5]\d|60)(?:[.,]\d+)?))?\s*([AaPp]\.? ?[Mm]\b\.?)?(.*)|\Z)",
    re.DOTALL,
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
    """Return the date's part of a format, if the rest is nothing or a clock that PARTS finds anyway."""
    found = _DATE_THEN_CLOCK.fullmatch(time_format)
    return found and found[1].rstrip(" T")


def shape_of(date: str) -> str:
    """Return what dates that are written alike have in common: "0/0/Y" for "1/2/2021" and for "25/11/1999"."""
    if date.strip(" T").isdecimal():
        return "0"
    return re.sub(r"\d+", "0", re.sub(r"\d{4}", "Y", date.strip(" T,")))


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
    readings = {}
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
def since_midnight(hour_and_minute: str, am_or_pm: str) -> int:
    """Return the time of day that "21:05" and "", or "9:05" and "p.m.", stand for."""
    if not hour_and_minute:
        return 0
    if am_or_pm:  # not by %p, which follows the program's locale
        morning = datetime.datetime.strptime(hour_and_minute, "%I:%M")
        time = morning + datetime.timedelta(hours=12 if am_or_pm[0] in "Pp" else 0)
    else:
        time = datetime.datetime.strptime(hour_and_minute, "%H:%M")
    return (60 * time.hour + time.minute) * 60 * SECOND


def nanoseconds(seconds: str) -> int:
    """Return the time that the seconds of a clock, such as "24.5" or "", stand for."""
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

"""The column `order_by`, in the forms that programs and people write."""

import datetime
import random

import numpy as np
import pandas as pd
import pytest

from tests.corpus.spelling_out import read

BY = {"field": "item", "group_by": "user", "order_by": "time"}


def table(times, first=0):
    """Make one user's events, whose items are the numbers of their rows."""
    return pd.DataFrame({"user": 1, "item": range(first, first + len(times)), "time": times})


def order_of(source, **options):
    (items,) = read(source, **BY, **options)
    return list(map(int, items))


@pytest.fixture(params=["one batch", "a file for each row"])
def source_of(request, tmp_path):
    def as_files(times):
        for row, time in enumerate(times):
            table([time], row).to_csv(tmp_path / f"{row}.csv", index=False)
        return tmp_path

    return table if request.param == "one batch" else as_files


def random_times(count=200):
    chance = random.Random(0)
    start = datetime.datetime(1998, 1, 1)
    return [
        start + datetime.timedelta(seconds=chance.randrange(10 ** chance.randint(5, 9))) for _ in range(count)
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%MZ",
        "%Y/%m/%d %H:%M",
        "%Y年%m月%d日 %H:%M",
        "%Y%m%d",
        "%Y%m%d %H:%M",
        "%Y%m%d%H%M%S",
        "%d%m%Y",
        "%m%d%Y",
        "%d.%m.%Y",
        "%d/%m/%Y, %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %I:%M:%S%p",
        "%d-%b-%y",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%A, %B %d, %Y at %I:%M %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%H:%M:%S",
    ],
)
def test_usual_layouts_need_no_option(layout):
    texts = [time.strftime(layout) for time in random_times()]
    expected = sorted(range(len(texts)), key=lambda row: datetime.datetime.strptime(texts[row], layout))
    assert order_of(table(texts)) == expected
    assert order_of(table(texts), time_format=layout) == expected


@pytest.mark.parametrize(
    "times",
    [
        ["9", "10", "1e2"],
        ["-5", "1022001", "1600000000"],
        ["1022001", "1022002", "1022003"],
        [str(2**60 + k) for k in range(3)],
        ["2021/2/9 9:05", "2021/2/9 10:15", "2021/10/3 8:00"],
        ["2020-01-01T09:00+02:00", "2020-01-01T08:00Z", "2020-01-01T04:00-05:00"],
        ["2025-05-13 08:21:24 +0530", "2025-05-13 08:21:23 -0400", "2025-05-13 05:21:24 PDT"],
        ["2020-01-09 08:00:00 UTC", "2020-01-10 07:00:00 UTC", "2020-11-01 06:00:00 UTC"],
        ["2020-01-01T09:00:00.000000001", "2020-01-01T09:00:00.000000002", "2020-01-01T09:00:00,5"],
        ["2020/01/09 08:00:00", "2020/01/10 07:00:00", "2020/11/01"],
        ["11/25/2021 12:05 AM", "11/25/2021 9:05\u202fa.m.", "11/25/2021 12:05 PM", "11/25/2021 1:05 pm"],
        ["Wed 13.1.2021", "Tue 2.2.2021", "Mon 1.3.2021"],
        ["13.1.2021", "2.2.2021", "1.3.2021"],
        ["1/13/2021", "2/2/2021", "3/1/2021"],
        ["30-Nov-99", "1-DEC-10", "Sept 3rd, 2011"],
        ["2010-11-30", "20101201", "2010-12-02 08:00", "20101203"],
        ["2021-11-24", "25.11.2021", "11/26/2021 9:05 PM", "27-Nov-21"],
    ],
    ids=str,
)
def test_times_are_compared_as_what_they_are(source_of, times):
    assert order_of(source_of(times[::-1])) == list(range(len(times)))[::-1]


@pytest.mark.parametrize(
    "times",
    [
        [2**60, 2**60 + 1, 2**60 + 2],
        [31012021, 1022021, 20122021.0],
        pd.to_datetime([2**60, 2**60 + 1, 2**60 + 2]),
        pd.to_datetime([1, 2, 3], unit="s", utc=True),
        pd.to_timedelta([1, 2, 3], unit="D"),
        [datetime.date(1, 1, 1), datetime.date(2020, 1, 1), datetime.date(9999, 1, 1)],
        [
            np.datetime64("2020-01-01"),
            datetime.datetime(2020, 1, 1, 5),
            pd.Timestamp("2020-01-01 04:00-02:00"),
        ],
    ],
)
def test_times_that_are_not_text(times):
    assert order_of(table(times)[::-1]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (["2/1/2021 9:05", "2/1/2021 10:00:30", "1/2/2021"], "%d/%m/%Y %H:%M"),
        (["1/2/2021 9:05 AM", "1/2/2021 1:00 PM", "2/1/2021 1:00 AM"], "%m/%d/%Y %I:%M %p"),
        (["30-11-10", "01-12-10", "02-01-11"], "%d-%m-%y"),
        (["01-12-10", "02-01-11", "30-11-10"], "%y-%m-%d"),
        (["09h00 +0200 1.2.21", "08h00 +0000 1.2.21", "07h00 +0000 2.2.21"], "%Hh%M %z %d.%m.%y"),
        ([11112021, 1122021, 2122021], "%d%m%Y"),
    ],
)
def test_time_format_decides(times, time_format):
    assert order_of(table(times)[::-1], time_format=time_format) == [0, 1, 2]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["1/1/2021", "1/2/2021", "2/1/2021"], "has '1/2/2021'.*which part is the day.*time_format"),
        (["30-11-10", "01-12-10"], "has '30-11-10'.*the day first or the year first.*time_format"),
        (["25.11.2021", "1/2/2021"], "has '1/2/2021'.*which part is the day"),
        (["1/2/2021", "13/1/2021", "1/13/2021"], "has '1/13/2021'.*month first, but .*has '13/1/2021'"),
        (["2010-12-01", "1291161600"], "has '1291161600', which looks like seconds.*has '2010-12-01'"),
        (["1291161600", "1291161600000"], "has '1291161600000', which looks like milliseconds"),
        (["20101201", "20101201083000"], "mixes kinds of times"),
        (["-1", "44525.5", "1291161600"], "mixes kinds of times"),
        (["2010-12-01", "7"], "mixes kinds of times"),
        (["2010-12-01 08:00", "09:00"], "mixes kinds of times"),
        *(
            (["2021-02-28", bad], f"has '{bad}'.*time_format")
            for bad in ("2021-02-30", "now", "2021-02-28 25:00")
        ),
        (["1", "2", "3a"], "has '3a'"),
        (["2021-02-28 09:00", "2021-02-28 09:00 XYZ"], "has '2021-02-28 09:00 XYZ'"),
        (["1", "", ""], "2 of 3 rows have no value for order_by"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_cannot_be_ordered_is_refused(source_of, times, message):
    with pytest.raises(ValueError, match=message):
        order_of(source_of(times))


@pytest.mark.parametrize("time_format", ["%d/%m/%Y", "%d/%m/%Y %H%M"])
def test_a_cell_that_does_not_fit_time_format_is_named(time_format):
    times = [datetime.datetime(2021, 1, 2).strftime(time_format), None, "1/13/2021"]
    with pytest.raises(ValueError, match=r"row 2 .* has '1/13/2021'.*does not fit time_format"):
        order_of(table(times), time_format=time_format)


@pytest.mark.parametrize(
    "times",
    [
        ["", "26.11.2021", "25.11.2021"],
        ["NULL", "2021-11-26", "2021-11-25"],
        ["0000-00-00 00:00:00", "2021-11-26", "2021-11-25"],
        [np.nan, 2.5, 1],
        pd.array([None, 2**60 + 1, 2**60]),
        pd.to_datetime([None, "2021-11-26", "2021-11-25"]),
    ],
)
def test_a_row_without_a_time_comes_last(times):
    with pytest.warns(UserWarning, match="1 of 3 rows have no value for order_by, such as row 0"):
        assert order_of(table(times)) == [2, 1, 0]

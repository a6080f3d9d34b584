"""Which worker has which share, as workers come and go."""

import pytest

from fastcbow.cluster.workers import assigned


@pytest.mark.parametrize(
    ("before", "present", "after"),
    [
        (["", "", ""], "cb", "bcb"),
        ("bcd", "abcd", "bcd"),
        ("abc", "bc", "bbc"),
        ("abc", "bcd", "dbc"),
        ("bbcc", "abcd", "bacd"),
    ],
    ids=["at the start", "a spare one joins", "one leaves", "one is replaced", "needed ones join"],
)
def test_a_share_moves_only_if_it_must(before, present, after):
    assert assigned(list(before), present) == list(after)

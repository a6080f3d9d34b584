"""Timing a call, and writing figures down."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Table(NamedTuple):
    heading: list[str]
    rows: list[list[str]]
    runs: str  # a sentence on how many runs each figure had

    def markdown(self) -> str:
        heading, *rows = (f"| {' | '.join(row)} |" for row in [self.heading, *self.rows])
        return "\n".join([heading, "|---" * len(self.heading) + "|", *rows])


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - started


def with_range(seconds: Sequence[float]) -> str:
    digits = 2 if max(seconds) < 5 else 1
    spread = f" ({min(seconds):.{digits}f}–{max(seconds):.{digits}f})" if len(seconds) > 1 else ""
    return f"{statistics.median(seconds):.{digits}f}{spread}"


def times_as_fast(seconds: Sequence[float], baseline: Sequence[float]) -> str:
    ratio = statistics.median(baseline) / statistics.median(seconds)
    return f"{ratio:.{2 if ratio < 1 else 1}f}x"

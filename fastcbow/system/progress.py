"""What a terminal shows: progress as a bar or as log lines, and users' words without control characters."""

import contextlib
import logging
import re
import sys
import threading
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

log = logging.getLogger("fastcbow")
SECONDS_BETWEEN_LINES = 30.0
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
_COUNTER = "{desc}: {elapsed}{postfix}"
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def _shows_bars(progress: bool | None) -> bool:
    if progress is not None:
        return progress
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress(contextlib.AbstractContextManager["Progress"]):
    """Shows how far one phase of a job is. `total` is in any unit, or None where it is not known."""

    def __init__(self, phase: str, total: float | None, progress: bool | None, done: float = 0) -> None:
        self._phase = phase
        self._total = total
        self._logs = progress is None
        self._first = done
        self._words = 0.0
        self._started = time.perf_counter()
        self._last_line = self._started
        self._bar: Any = None
        if _shows_bars(progress):
            from tqdm import tqdm

            # tqdm's monitor thread would outlive the bar, and its own lock fixes multiprocessing's start method.
            bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
            bar.set_lock(threading.RLock())
            layout = _BAR if total else _COUNTER
            self._bar = bar(
                desc=phase, total=total, initial=done, bar_format=layout, miniters=0, dynamic_ncols=True
            )

    def update(self, done: float, more_words: float, detail: str) -> None:
        """Show that `done` of the total is reached, by so many more words than at the last call."""
        now = time.perf_counter()
        self._words += more_words
        seconds = max(now - self._started, 1e-9)
        status = f"{rate(self._words / seconds)}, {detail}"
        if self._bar is not None:
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update(done - self._bar.n)
        elif self._logs and now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            if self._total and done > self._first:
                left = timedelta(seconds=round(seconds * (self._total - done) / (done - self._first)))
                status = f"{done / self._total:.0%}, {left} left, {status}"
            log.info("%s: %s", self._phase, status)

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def rate(per_second: float) -> str:
    return f"{per_second / 1e6:.1f}M words/s" if per_second >= 1e6 else f"{per_second:,.0f} words/s"


@contextlib.contextmanager
def announcing_compiles(what: str, progress: bool | None) -> Iterator[None]:
    """Say so if the block has to compile, since that pause would look like a hang."""
    from numba.core import event

    class Announcer(event.Listener):
        said = progress is False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                message = f"Compiling {what} for this CPU. Later runs skip this."
                if _shows_bars(progress):
                    print(message, file=sys.stderr, flush=True)
                else:
                    log.info(message)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


def printable(word: str) -> str:
    """Return the word with escapes for control characters, which would break a terminal or an SVG."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], word)

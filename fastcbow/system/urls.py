"""Reading from a URL: with a timeout, with plain errors, and without repeating the secrets in it."""

import contextlib
import errno
import io
import re
import sys
from collections.abc import Iterator
from typing import Any

from .version import __version__

TIMEOUT_SECONDS = 60.0
# Wikimedia turns away a client that does not name itself.
_HEADERS = {"Accept-Encoding": "identity", "User-Agent": f"fastcbow/{__version__} (word-vector trainer)"}
_WEB = ("http://", "https://")
# The second form is for S3's secret keys, which may hold a slash.
_LOGIN = re.compile(r"(?<=://)(?:[^/?]*@|[^/:]*:(?!\d+/).*@)")


def _is_web(url: str) -> bool:
    return url.lower().startswith(_WEB)


def without_secrets(url: str) -> str:
    """Return a URL without its login and its query. In a bucket, "?" starts no query and is part of a name."""
    url = _LOGIN.sub("", url, count=1)
    return re.split("[?#]", url)[0] if _is_web(url) else url


def _cause(error: BaseException, unrelated: BaseException | None) -> str:
    """Describe the first error of a chain, which says what happened. Those wrapped around it add only noise."""
    while (earlier := error.__cause__ or error.__context__) and earlier is not unrelated:
        if isinstance(error, ImportError):  # smart_open's names the extra to install
            break
        error = earlier
    if isinstance(error, TimeoutError):
        return f"no answer for {TIMEOUT_SECONDS:g} s"
    if type(error).__name__ == "IncompleteRead":  # http.client and urllib3 each have one
        return "the connection broke before the end"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return re.sub(r"\?\S+|(?<=://)\S*@", "", text.partition(" for url:")[0])


class Download(io.RawIOBase):
    """The bytes at a URL. Whatever goes wrong is an `OSError` that names it."""

    def __init__(self, url: str) -> None:
        import smart_open  # slow to import

        self._url = url
        self._has_ranges = None if _is_web(url) else True  # None until the server is asked
        self._open = contextlib.ExitStack()
        with self._plain_errors():
            web = {"timeout": TIMEOUT_SECONDS, "headers": dict(_HEADERS)} if _is_web(url) else {}
            stream = smart_open.open(url, "rb", compression="disable", transport_params=web)
            self._stream = self._open.enter_context(stream)
        response = getattr(self._stream, "response", None) if web else None
        coding = response.headers.get("Content-Encoding", "identity") if response else "identity"
        self.is_encoded = coding != "identity"
        if response and self.is_encoded:  # some servers compress though we ask them not to
            response.raw.decode_content = True
            self._has_ranges = False

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        handled = sys.exception()  # by whoever called us
        try:
            yield
        except Exception as error:  # each scheme has exceptions of its own
            message = f"cannot read {without_secrets(self._url)}: {_cause(error, handled)}"
            # Without the chain, since a traceback would print the whole URL.
            if isinstance(error, ImportError):
                raise ImportError(message) from None
            raise OSError(getattr(error, "errno", None) or errno.EIO, message) from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        with self._plain_errors():
            data = self._stream.read(len(view))
        view[: len(data)] = data
        return len(data)

    def seekable(self) -> bool:
        """Whether the server sends ranges. Its headers often say nothing or the wrong thing, so this asks for one."""
        if self._has_ranges is None:
            import requests

            with self._plain_errors():
                headers = {"Range": "bytes=0-", **_HEADERS}
                with requests.get(self._url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as answer:
                    self._has_ranges = answer.status_code == 206 and self._stream.content_length >= 0
        return self._has_ranges and self._stream.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._plain_errors():
            return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def close(self) -> None:
        self._open.close()
        super().close()

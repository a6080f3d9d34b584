"""`save` and `load` in gensim's own format, for the classes of this package."""

import datetime
import logging
import platform
import sys
from collections.abc import Collection
from typing import Any, ClassVar, Self

from fastcbow.system.version import __version__
from fastcbow.vectors.formats.gensim_reading import SavedObject, read_gensim
from fastcbow.vectors.formats.gensim_writing import LARGE_ARRAY, Layout, write_gensim
from fastcbow.vectors.formats.streams import File, name_of

logger = logging.getLogger("gensim.utils")

_OUR_CLASSES: dict[str, type["SaveLoad"]] = {}  # by the full name of gensim's class


class SavedModel:
    """The vectors and options of a model that fastcbow does not train, as `load` returns them.

    A `FastText` has its vectors in `wv`. A `Doc2Vec` has those of words in `wv`, and those of documents in `dv`.
    """

    def __init__(self, kind: str, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self.kind = kind

    def __repr__(self) -> str:
        return f"<the vectors of a saved {self.kind}>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{name} is not available: of a saved Doc2Vec or FastText, fastcbow reads only the vectors, "
            'in wv and dv. To embed new documents, train with preset="documents" and call embed'
        )


class SaveLoad:
    """The base of the classes that are saved as one of gensim's, which each names with `gensim_class=`."""

    _gensim_class: ClassVar[str]
    lifecycle_events: list[dict[str, Any]] | None

    def __init_subclass__(cls, gensim_class: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if gensim_class is not None:
            cls._gensim_class = gensim_class
            _OUR_CLASSES[gensim_class] = cls

    def add_lifecycle_event(self, event_name: str, log_level: int = logging.INFO, **event: Any) -> None:
        """Note an event, such as training or saving, in `lifecycle_events` and in the log.

        log_level: the level of the line in the log, or False for none.
        event: further facts to record.

        Set `lifecycle_events` to None to keep no record.
        """
        event["datetime"] = datetime.datetime.now().isoformat()
        event["fastcbow"] = __version__
        event["python"] = sys.version
        event["platform"] = f"{platform.system()}-{platform.release()}-{platform.machine()}"
        event["event"] = event_name
        if log_level:
            logger.log(log_level, "%s lifecycle event %s", type(self).__name__, event)
        events = vars(self).setdefault("lifecycle_events", [])
        if events is not None:
            events.append(event)

    def save(
        self,
        fname_or_handle: File,
        separately: Collection[str] | None = None,
        sep_limit: int = LARGE_ARRAY,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Write a file that `load` opens, both here and in gensim 4.

        fname_or_handle: a path or URL, compressed if it ends in ".gz" or ".bz2", or an open binary file.
        separately: the arrays that go into files of their own, beside a path. By default, the large ones.
        sep_limit: how many numbers make an array large.
        ignore: attributes to leave out.
        pickle_protocol: the version of Python's pickle format.

        Raises OSError if a file cannot be written. Earlier files of these names then stay as they were.
        """
        self.add_lifecycle_event("saving", fname_or_handle=name_of(fname_or_handle))
        layout = Layout(
            separately=separately, sep_limit=sep_limit, ignore=ignore, pickle_protocol=pickle_protocol
        )
        write_gensim(fname_or_handle, self._as_saved(), layout)

    @classmethod
    def load(cls, fname: File, mmap: str | None = None) -> Any:
        """Open what `save` wrote, here or in gensim 4. No code from the file is run, and callbacks are left out.

        fname: a path or URL, compressed if it ends in ".gz" or ".bz2", or an open binary file.
        mmap: "r" maps the arrays that have files of their own, so that processes share their memory.

        Returns what was saved: a `KeyedVectors` or a `Word2Vec`. A `Doc2Vec` or `FastText` gives a `SavedModel`.
        Raises ValueError for a damaged file, one from before gensim 4, or one that holds objects of other types.
        """
        own_name = f"{cls.__module__}.{cls.__qualname__}"
        saved = read_gensim(fname, mmap, more_classes={own_name: cls._gensim_class})
        loaded = _restored(saved, preferred=cls)
        if isinstance(loaded, SaveLoad):
            loaded.add_lifecycle_event("loaded", fname=name_of(fname))
        return loaded

    def _as_saved(self) -> SavedObject:
        attributes = {
            name: value._as_saved() if isinstance(value, SaveLoad) else value
            for name, value in self._saved_attributes().items()
        }
        return SavedObject(self._gensim_class, attributes)

    def _saved_attributes(self) -> dict[str, Any]:
        """Return what a file holds of this object, as the attributes that gensim's class expects."""
        return dict(vars(self))

    @classmethod
    def from_gensim(cls, original: Any) -> Self:
        """Return our object for gensim's own of the same name. The two share their arrays, keys and attributes."""
        converted = object.__new__(cls)
        converted._restore(vars(original))
        return converted

    def _restore(self, attributes: dict[str, Any]) -> None:
        """Set up a new object, whose `__init__` has not run, from the attributes in a file."""
        vars(self).update(attributes)


def _restored(saved: SavedObject, preferred: type[SaveLoad] | None = None) -> SaveLoad | SavedModel:
    """Make our object for a saved one. `preferred` is used if it is saved as the same class of gensim's."""
    attributes = {
        name: _restored(value) if isinstance(value, SavedObject) else value
        for name, value in saved.attributes.items()
    }
    if preferred is not None and preferred._gensim_class == saved.gensim_class:
        restored = object.__new__(preferred)
    elif saved.gensim_class in _OUR_CLASSES:
        restored = object.__new__(_OUR_CLASSES[saved.gensim_class])
    else:
        return SavedModel(saved.gensim_class.rpartition(".")[2], attributes)
    restored._restore(attributes)
    return restored

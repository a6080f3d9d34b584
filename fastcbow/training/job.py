"""What a user asks for, checked before anything is read."""

from typing import Any

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import as_source, fitted
from fastcbow.options import Settings

from .starting import Start


class Job:
    """`given`, `reading` and `settings` are the checked options of those three groups."""

    def __init__(
        self, source: object, given: dict[str, Any], reading: dict[str, Any], settings: Settings
    ) -> None:
        if settings.resume and settings.checkpoint is None:
            raise ValueError("resume needs checkpoint, the folder to resume from")
        if settings.patience and settings.validation is None:
            raise ValueError("patience needs validation, the held-out text whose loss it watches")
        self.settings, self.given, self.source = settings, given, as_source(source)
        self.validation = None if settings.validation is None else as_source(settings.validation)
        self.start = Start(settings)
        self.options, self.how = self.start.options(given), self.start.reading(reading)
        if isinstance(self.source, Corpus):
            self.source = fitted(self.source, reading, self.how, settings.scratch)

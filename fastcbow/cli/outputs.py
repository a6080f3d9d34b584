"""The files that `train` writes: checked before anything is read, and written so that no failure loses the run."""

import contextlib
import dataclasses
import errno
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fastcbow.system.files import STANDARD_INPUT, check_writable, is_device, is_url
from fastcbow.system.own_files import is_own_file, is_working_name

from .messages import describe, write_json

if TYPE_CHECKING:
    from fastcbow.model import Model


def _real(name: str | Path) -> Path:
    return Path(os.path.realpath(Path(name).expanduser()))


def is_one_of(file: Path, names: Iterable[str]) -> bool:
    """By the file itself, since links and file systems that ignore case give it many names."""
    for name in names:
        with contextlib.suppress(OSError):  # a URL, or a missing file
            found = os.fstat(0) if name == STANDARD_INPUT else Path(name).expanduser().stat()
            if file.is_file() and os.path.samestat(file.stat(), found):
                return True
    return False


def _is_read(file: Path, inputs: list[str]) -> bool:
    if is_one_of(file, inputs):
        return True
    if not file.is_file() or is_own_file(file):  # which a folder's files do not include
        return False
    from fastcbow.corpus import Files
    from fastcbow.corpus.folder import is_encoded

    folders = [name for name in inputs if not is_url(name) and _real(name).is_dir() and not is_encoded(name)]
    return bool(folders) and is_one_of(file, Files(folders).paths)


def _save_weights(model: "Model", path: str) -> None:
    """A model without its exported vectors, which are then made when it is opened."""
    from fastcbow.model.model import stored_parts
    from fastcbow.system import storage

    storage.write(path, "model", *stored_parts(model))


@dataclasses.dataclass
class Outputs:
    vectors: str | None
    model: str | None
    report: str | None
    options: Mapping[str, str | None]  # of which those that name files and folders matter here
    written: list[str] = dataclasses.field(default_factory=list)

    def _given(self, *options: str) -> list[str]:
        return [name for option in options if (name := self.options[option]) is not None]

    def check(self, corpus: Iterable[str]) -> None:
        """Refuse now whatever `write` would refuse, and any output that would take the place of an input."""
        texts = [*corpus, *self._given("validation", "frozen")]
        # A model or vectors may replace those that training started from.
        outputs = [
            (self.model, self._given("initial_vectors")),
            (self.vectors, self._given("continue_from")),
            (self.report, self._given("initial_vectors", "continue_from")),
        ]
        if all(name is None for name, _ in outputs):
            raise click.UsageError(
                "say where the result goes: -o vectors.txt, --model model.safetensors, or both"
            )
        folders = map(_real, self._given("checkpoint", "scratch"))
        taken = {place for folder in folders for place in (folder, *folder.parents)}
        folders_in_use = [_real(name) for name in [*texts, *self._given("checkpoint")]]
        for name, other_inputs in outputs:
            if name is None:
                continue
            if name == STANDARD_INPUT:
                raise ValueError("an output must be a path; for standard output, give /dev/stdout")
            check_writable(name)
            file = _real(name)
            in_use = is_working_name(file.name) and any(map(file.is_relative_to, folders_in_use))
            if in_use or file in taken or _is_read(file, texts + other_inputs):
                raise ValueError(
                    f"{name} is also an input or another output; give each file a name of its own"
                )
            if name != os.devnull:
                taken.add(file)
        if self.vectors is not None:
            from fastcbow.vectors.saving import check_vector_name

            check_vector_name(self.vectors)

    def write(self, model: "Model", report: Callable[[], object]) -> None:
        """Each output is tried, whatever became of the others."""
        failures: list[Exception] = []
        steps: list[tuple[str | None, Callable[[str], None]]] = [
            (self.model, lambda path: self._write_model(model, path)),
            (self.vectors, lambda path: model.vectors.save(path)),
            (self.report, lambda path: write_json(report(), path)),
        ]
        for path, step in steps:
            if path is not None:
                try:
                    step(path)
                except Exception as error:
                    failures.append(error.with_traceback(None))  # its frames may hold much memory
                else:
                    self.written += [path] * (path not in self.written)
        if not failures:
            return
        if all(isinstance(error, OSError) and error.errno == errno.EPIPE for error in failures):
            raise failures[0]
        parts = [*dict.fromkeys(map(describe, failures)), self.summary(), self._rescue(model)]
        message = " ".join(f"{part.rstrip('.')}." for part in parts if part)
        raise click.ClickException(message) from failures[0]

    def _write_model(self, model: "Model", path: str) -> None:
        from fastcbow.network.export import is_input

        # The system may end a process that runs out of memory in the export, so the weights go first.
        if not is_input(model.options) and not is_device(path):
            _save_weights(model, path)
            self.written.append(path)
        model.save(path)

    def _rescue(self, model: "Model") -> str:
        """Keep the model somewhere else if no output has the run's result, and say where."""
        if any(name in self.written and not is_device(name) for name in (self.model, self.vectors) if name):
            return ""
        if self.model is None and self.vectors is None:
            return ""
        for folder in [*self._given("scratch"), tempfile.gettempdir(), "."]:
            path = str(_real(folder) / f"fastcbow-{os.urandom(4).hex()}.safetensors")
            try:
                _save_weights(model, path)
            except OSError:
                continue
            return f"The model is kept in {path}, from which `fastcbow convert` writes the vectors."
        return ""

    def summary(self) -> str:
        return f"Wrote {', '.join(self.written)}." if self.written else ""

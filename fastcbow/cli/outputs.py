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


def _real_path(name: str | Path) -> Path:
    return Path(os.path.realpath(Path(name).expanduser()))


def is_one_of(file: Path, names: Iterable[str]) -> bool:
    """Return whether one of the names leads to this file.

    The files themselves are compared, since links and file systems that ignore case give a file many names.
    """
    for name in names:
        with contextlib.suppress(OSError):  # a URL, or a missing file
            found = os.fstat(0) if name == STANDARD_INPUT else Path(name).expanduser().stat()
            if file.is_file() and os.path.samestat(file.stat(), found):
                return True
    return False


def is_read(file: Path, inputs: list[str]) -> bool:
    """Return whether the file is one of the inputs, or would be read as part of an input's folder."""
    if is_one_of(file, inputs):
        return True
    if not file.is_file() or is_own_file(file):  # our own results in a folder are never read
        return False
    from fastcbow.corpus import Files
    from fastcbow.corpus.folder import is_encoded

    folders = [
        name for name in inputs if not is_url(name) and _real_path(name).is_dir() and not is_encoded(name)
    ]
    return bool(folders) and is_one_of(file, Files(folders).paths)


def _save_weights(model: "Model", path: str) -> None:
    """Save a model without its exported vectors, which are then made when it is opened."""
    from fastcbow.model.model import stored_parts
    from fastcbow.system import storage

    storage.write(path, "model", *stored_parts(model))


@dataclasses.dataclass
class Outputs:
    """The paths of a run's results, each None if it is not wanted, and those that have been written."""

    vectors: str | None
    model: str | None
    report: str | None
    options: Mapping[str, str | None]  # the command's options, for those that name files and folders
    written: list[str] = dataclasses.field(default_factory=list)

    def _given(self, *options: str) -> list[str]:
        """Return the values of those of these options that were given."""
        names = (self.options[option] for option in options)
        return [name for name in names if name is not None]

    def check(self, corpus: Iterable[str]) -> None:
        """Refuse now whatever `write` would refuse, and any output that would take the place of an input."""
        texts = [*corpus, *self._given("validation", "frozen")]
        # Each output, with the further inputs that it must not replace. A model may replace the model that
        # training started from, and vectors the initial vectors.
        outputs = [
            (self.model, self._given("initial_vectors")),
            (self.vectors, self._given("continue_from")),
            (self.report, self._given("initial_vectors", "continue_from")),
        ]
        if all(name is None for name, _ in outputs):
            raise click.UsageError(
                "say where the result goes: -o vectors.txt, --model model.safetensors, or both"
            )
        folders = map(_real_path, self._given("checkpoint", "scratch"))
        taken = {place for folder in folders for place in (folder, *folder.parents)}
        folders_in_use = [_real_path(name) for name in [*texts, *self._given("checkpoint")]]
        for name, other_inputs in outputs:
            if name is None:
                continue
            if name == STANDARD_INPUT:
                raise ValueError("an output must be a path; for standard output, give /dev/stdout")
            check_writable(name)
            file = _real_path(name)
            in_use = is_working_name(file.name) and any(map(file.is_relative_to, folders_in_use))
            if in_use or file in taken or is_read(file, texts + other_inputs):
                raise ValueError(
                    f"{name} is also an input or another output; give each file a name of its own"
                )
            if name != os.devnull:
                taken.add(file)
        if self.vectors is not None:
            from fastcbow.vectors.saving import check_vector_name

            check_vector_name(self.vectors)

    def write(self, model: "Model", report: Callable[[], object]) -> None:
        """Write the outputs. Each is tried even if another fails, and then one error tells what was kept."""
        failures: list[Exception] = []
        steps: list[tuple[str | None, Callable[[str], None]]] = [
            (self.model, lambda path: self._write_model(model, path)),
            (self.vectors, lambda path: model.vectors.save(path)),
            (self.report, lambda path: write_json(report(), path)),
        ]
        for path, step in steps:
            if path is None:
                continue
            try:
                step(path)
            except Exception as error:
                failures.append(error.with_traceback(None))  # its frames may hold much memory
            else:
                if path not in self.written:
                    self.written.append(path)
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
        results = [name for name in (self.model, self.vectors) if name is not None]
        if not results or any(name in self.written and not is_device(name) for name in results):
            return ""
        for folder in [*self._given("scratch"), tempfile.gettempdir(), "."]:
            path = str(_real_path(folder) / f"fastcbow-{os.urandom(4).hex()}.safetensors")
            try:
                _save_weights(model, path)
            except OSError:
                continue
            return f"The model is kept in {path}, from which `fastcbow convert` writes the vectors."
        return ""

    def summary(self) -> str:
        """Return a sentence that names the files that have been written, or "" if there are none."""
        return f"Wrote {', '.join(self.written)}." if self.written else ""

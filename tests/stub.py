"""Writes fastcbow/__init__.pyi, from which editors complete and explain the options: python -m tests.stub"""

import inspect
import textwrap

import fastcbow
from tests.samples import ROOT

PATH = ROOT / "fastcbow" / "__init__.pyi"
HEAD = """\
# Written by `python -m tests.stub` from the definitions in options/.
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from distributed import Client

from .corpus import Corpus, Files
from .corpus.sources import SourceLike
from .graphs import Walks
from .model import Epoch, Model, load
from .system.files import PathLike
from .vectors import Vectors

__all__ = ["Corpus", "Files", "Model", "Vectors", "Walks", "load", "train"]
__version__: str
"""


def text():
    first, *options = inspect.signature(fastcbow.train).parameters.values()
    parameters = "".join(f"    {parameter},\n" for parameter in (first, "*", *options)).replace("'", '"')
    docstring = textwrap.indent(f'"""{fastcbow.train.__doc__}\n"""', "    ")
    return f"{HEAD}\ndef train(\n{parameters}) -> Model:\n{docstring}\n"


if __name__ == "__main__":
    PATH.write_text(text(), "utf-8")

"""What a file really is, by its first bytes, and what opens it."""

import contextlib
import re
from pathlib import Path

from fastcbow.system.files import PathLike, reading, shown

from .rows import HEADER

SAFETENSORS = re.compile(rb'.{4}\x00{4}\{"', re.DOTALL)

_FASTTEXT = rb"\xba\x16\x4f\x2f"
_ROW = re.compile(rb"[^\n\0]*?(?:[ \t]+[-+]?\.?\d[-+.\deE]*+){2,}+[ \t]*(?:[\r\n]|\Z)")
# The first that matches counts.
_KINDS = {
    _FASTTEXT + rb".{32}\x03": "a fastText classifier; get its word vectors with "
    "model = fasttext.load_model(path), then Vectors(model.words, [model[word] for word in model.words])",
    # Before its magic number, fastText began with its options, of which the loss and the model are 1 to 3.
    _FASTTEXT + rb"|..\0\0.{20}(?:[\x01-\x03]\0\0\0){2}": "a fastText model; use its .vec file or, if there "
    "is none, Vectors.from_gensim(gensim.models.fasttext.load_facebook_vectors(path))",
    rb"\x80[\x02-\x05].{,40}gensim\.": "a pickle of gensim's; if you trust it, open it with "
    "Vectors.from_gensim(gensim.models.KeyedVectors.load(path))",
    rb"\x80[\x02-\x05]": "a pickle; if you trust it, open it with pickle.load",
    rb"\x93NUMPY": "a NumPy array, which holds no words; use Vectors(words, numpy.load(path))",
    rb"PK\x03\x04.{26}[^\0]{,99}\.npy": "a NumPy archive; use numpy.load, then Vectors(words, matrix)",
    rb"PK\x03\x04.{26}(?:\[Content_T|_rels/|docProps/|xl/|mimetype)": "an office file; save it as text",
    rb"PK\x03\x04": "a zip archive; unpack it first",
    rb".{257}ustar[ \0]{,2}\0|7z\xbc\xaf|Rar!\x1a": "a tar, 7z or rar archive; unpack it first",
    rb"\x1f\x8b": "compressed with gzip; unpack it, or end its name in .gz",
    rb"BZh\d1AY&SY": "compressed with bzip2; unpack it, or end its name in .bz2",
    rb"\xfd7zXZ": "compressed with xz; unpack it, or end its name in .xz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it, or end its name in .zst",
    rb"PAR1\x15|\x89HDF|SQLite format 3\0": "a Parquet, HDF5 or SQLite file; use that format's library",
    rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:': "JSON; read it with the json module",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with git lfs pull",
    rb"(?i)\s*<(?:!doctype html|html[^\n]*\s*<head)": "a web page; download the file that it links to",
}


def refuse_foreign(path: PathLike, head: bytes) -> None:
    """Refuse what begins like an archive or like another program's own format, and say what opens it."""
    for start, kind in _KINDS.items():
        if re.match(start, head, re.DOTALL):
            raise ValueError(f"{shown(path)} is {kind}")


def refuse_other_than_model(path: PathLike) -> None:
    """Refuse a sound file of another kind, which would else be called a damaged model."""
    head = b""
    if Path(path).expanduser().is_file():
        with contextlib.suppress(OSError, ValueError), reading(path) as stream:  # opening it will say why
            head = stream.read(1024).removeprefix(b"\xef\xbb\xbf")
    if SAFETENSORS.match(head):
        return
    refuse_foreign(path, head)
    if HEADER.match(head) or _ROW.match(head.rstrip(b"-+.eE")):
        raise ValueError(
            f"{shown(path)} holds word vectors, not a whole model; open it with fastcbow.Vectors.load"
        )

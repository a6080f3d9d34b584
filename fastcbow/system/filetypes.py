"""Recognising other programs' files by their first bytes."""

import functools
import re

SAFETENSORS = rb'(?s).{4}\x00{4}\{"'
# Before it had a magic number, fastText began with its options, of which the loss and the model are 1 to 3.
FASTTEXT = rb"\xba\x16\x4f\x2f|..\0\0.{20}(?:[\x01-\x03]\0\0\0){2}"
GENSIM = rb"(?:\x80[\x02-\x05]|c\w+\n).{,120}gensim\."

_RENAME = "unpack it, or end its name in"
# How each format starts, and what to tell the user. The first that matches counts.
_BINARY = {
    FASTTEXT: "a fastText model; open its vectors with fastcbow.Vectors.load(path)",
    GENSIM: "a file that gensim saved; open its vectors with fastcbow.Vectors.load(path), "
    "or all of it with the load of fastcbow.gensim's Word2Vec or KeyedVectors",
    rb"\x80[\x02-\x05]": "a pickle; if you trust it, open it with pickle.load",
    rb"\x93NUMPY": "a NumPy array; open it with numpy.load. For vectors, use Vectors(words, numpy.load(path))",
    rb"PK\x03\x04.{26}[^\0]{,99}\.npy": "a NumPy archive; open it with numpy.load",
    rb"PK\x03\x04.*(?:\[Content_Types\]\.xml|_rels/|docProps/|mimetypeapplication/)|%PDF-\d|\xd0\xcf\x11\xe0": (
        "an office document, a PDF or an e-book; save it as plain text or CSV"
    ),
    rb"PK(?:\x03\x04|\x05\x06)": "a zip archive; unpack it. A corpus may instead have a name that ends in .zip",
    rb".{257}ustar(?:\x0000|  \0)": "a tar archive; unpack it. A corpus may instead have a name that ends in .tar",
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18": "a 7z, RAR or LZ4 archive; unpack it first",
    rb"\x1f\x8b": f"compressed with gzip; {_RENAME} .gz",
    rb"BZh\d1AY&SY": f"compressed with bzip2; {_RENAME} .bz2",
    rb"\xfd7zXZ\0": f"compressed with xz; {_RENAME} .xz",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard; {_RENAME} .zst",
    rb"PAR1\x15": "a Parquet file; to train on it, pass --format parquet (format= in Python). "
    "If it holds vectors, open it with fastcbow.Vectors.load",
    rb"ARROW1\0|\xff{4}..\0\0": "an Arrow file; open it with pyarrow or datasets, and pass that to fastcbow.train",
    rb"\x89HDF|SQLite format 3\0": "an HDF5 or SQLite file; open it with that format's library",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with git lfs pull",
}
_TEXT = {
    rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:': "JSON; read it with the json module",
    rb"(?i:\s*<(?:!doctype html|html[^\n]*\s*<head))": "a web page; download the file that it links to",
}


def refuse_foreign(head: bytes, name: str, text_too: bool = True) -> None:
    """Raise a ValueError that says what to do, if a file's first bytes are those of another program's format.

    With `text_too`, JSON and web pages are refused as well: they are no files of vectors.
    """
    for start, description in _patterns(text_too):
        if start.match(head):
            raise ValueError(f"{name} is {description}")


@functools.cache
def _patterns(text_too: bool) -> list[tuple[re.Pattern[bytes], str]]:
    formats = _BINARY | _TEXT if text_too else _BINARY
    return [(re.compile(start, re.DOTALL), description) for start, description in formats.items()]

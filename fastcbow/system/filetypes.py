"""What a file really is, by its first bytes: another program's, or one that fastcbow wrote."""

import re
from pathlib import Path

from .files import PathLike, format_suffix, reading

SAFETENSORS = rb'(?s).{4}\x00{4}\{"'

_FASTTEXT = rb"\xba\x16\x4f\x2f"
_RENAME = "unpack it, or end its name in"
# The first that matches counts.
_BINARY = {
    _FASTTEXT + rb".{32}\x03": "a fastText classifier; get its word vectors with "
    "model = fasttext.load_model(path), then Vectors(model.words, [model[word] for word in model.words])",
    # Before its magic number, fastText began with its options, of which the loss and the model are 1 to 3.
    _FASTTEXT + rb"|..\0\0.{20}(?:[\x01-\x03]\0\0\0){2}": "a fastText model; use its .vec file or, if there "
    "is none, Vectors.from_gensim(gensim.models.fasttext.load_facebook_vectors(path))",
    rb"\x80[\x02-\x05].{,40}gensim\.": "a pickle of gensim's; if you trust it, open it with "
    "Vectors.from_gensim(gensim.models.KeyedVectors.load(path))",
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
    rb"PAR1\x15": "a Parquet file; to train on it, pass --format parquet (format= in Python)",
    rb"ARROW1\0|\xff{4}..\0\0": "an Arrow file; open it with pyarrow or datasets, and pass that to fastcbow.train",
    rb"\x89HDF|SQLite format 3\0": "an HDF5 or SQLite file; open it with that format's library",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with git lfs pull",
}
_TEXT = {
    rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:': "JSON; read it with the json module",
    rb"(?i:\s*<(?:!doctype html|html[^\n]*\s*<head))": "a web page; download the file that it links to",
}
CLUSTER_FOLDER_PREFIX = "fastcbow-cluster-"
CHECKPOINT_FILE = "checkpoint.safetensors"
_WORKING_NAME = re.compile(r"tokens-[0-9a-f]{16}\.u32|(checkpoint|corpus)\.safetensors")
_STORED_OR_REPORT = re.compile(
    rb'.{8}\{"__metadata__":\{"fastcbow"|\{\n  "version": "[^"]+",\n  "options": \{', re.DOTALL
)
_VECTORS_HEADER = re.compile(rb"\d+ (\d+)\r?\n")
_NUMBER = re.compile(rb"-?\d+(\.\d*)?(e[-+]?\d+)?")
_LONGEST_ROW = 1 << 22


def refuse_foreign(head: bytes, name: str, text_too: bool = True) -> None:
    """Refuse an archive or another program's binary format, and text that is taken for vectors by mistake."""
    for start, what in (_BINARY | _TEXT if text_too else _BINARY).items():
        if re.match(start, head, re.DOTALL):
            raise ValueError(f"{name} is {what}")


def is_working_name(name: str) -> bool:
    """Whether a checkpoint or an encoded corpus gives one of its files this name."""
    return bool(_WORKING_NAME.fullmatch(name))


def is_own_file(path: PathLike) -> bool:
    """Whether this regular file is a word2vec file, a model, a report, or part of a checkpoint or encoded corpus."""
    file = Path(path)
    try:
        if not file.is_file():
            return False
        if is_working_name(file.name) or (file.name == "lock" and not file.stat().st_size):
            return True
        if any(folder.startswith(CLUSTER_FOLDER_PREFIX) for folder in file.parts[:-1]):
            return True
        with reading(file.absolute()) as stream:
            head = stream.read(64)
            if not (header := _VECTORS_HEADER.match(head)):
                return bool(_STORED_OR_REPORT.match(head))
            row = (head[header.end() :] + stream.readline(_LONGEST_ROW)).partition(b"\n")[0]
    except (OSError, ValueError):  # whoever reads it as text will say what is wrong
        return False
    numbers = row.split()[1:]
    # Lines of integer tokens can have this shape too, but no fractions.
    is_text = len(numbers) == int(header[1]) and all(map(_NUMBER.fullmatch, numbers)) and b"." in row
    return is_text or format_suffix(file) == ".bin"

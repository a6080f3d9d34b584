"""Binary files that were about to be read as text, and what to do with each."""

import re

_RENAME = "give it a name that ends in {}, or unpack it"
_KINDS = [
    (rb"PK\x03\x04.*(\[Content_Types\]\.xml|mimetypeapplication/)", "an office document or e-book",
        "save it as plain text or CSV"),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive", _RENAME.format(".zip")),
    (rb".{257}ustar(\x0000|  \0)", "a tar archive", _RENAME.format(".tar")),
    (rb"\x1f\x8b", "packed with gzip", _RENAME.format(".gz")),
    (rb"BZh\d1AY&SY", "packed with bzip2", _RENAME.format(".bz2")),
    (rb"\xfd7zXZ\0", "packed with xz", _RENAME.format(".xz")),
    (rb"\x28\xb5\x2f\xfd", "packed with Zstandard", _RENAME.format(".zst")),
    (rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18", "a 7z, RAR or LZ4 archive", "unpack it first"),
    (rb"PAR1\x15", "a Parquet file", "pass --format parquet (format= in Python)"),
    (rb"ARROW1\0|\xff{4}..\0\0", "an Arrow file", "open it with pyarrow or datasets, and pass that to fastcbow.train"),
    (rb"%PDF-\d|\xd0\xcf\x11\xe0", "a PDF or office document", "save it as plain text or CSV"),
]  # fmt: skip
_ANY = re.compile(b"|".join(magic for magic, _, _ in _KINDS), re.DOTALL)


def refuse_binary(head: bytes, name: str) -> None:
    for magic, kind, cure in _KINDS if _ANY.match(head) else ():
        if re.match(magic, head, re.DOTALL):
            raise ValueError(f"{name} is not text: it is {kind}; {cure}")

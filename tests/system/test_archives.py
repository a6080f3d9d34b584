"""Archives as programs write them, whole and damaged."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile

import pytest

from fastcbow.system.archives import members

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FILES = {"a.txt": b"".join(b"line %d\n" % (k * k) for k in range(1000)), "more/b.txt": b"cold soup"}
ZIP_METHODS = ["ZIP_STORED", "ZIP_DEFLATED", "ZIP_BZIP2", "ZIP_LZMA", "ZIP_ZSTANDARD"]


def read(content, suffix):
    found = {}
    for path, open_member in members(io.BufferedReader(io.BytesIO(content)), suffix, f"c{suffix}"):
        with open_member() as file:
            found[path] = file.read()
    return found


def unpadded_tar(files):
    """Make a tar that stops after its two blocks of zeros."""
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        return stream.getvalue() + bytes(1024)


TAR = unpadded_tar(FILES)
ROOM = -len(TAR) % tarfile.RECORDSIZE
PADDED = TAR + bytes(ROOM)


@pytest.mark.parametrize(
    "padding",
    [b"", bytes(ROOM), b"\xff" * ROOM, b"x" * (64 * 512 - len(TAR)), TAR[-tarfile.RECORDSIZE :][:ROOM]],
    ids=["none", "zeros", "other bytes", "a larger record", "the record before"],
)
def test_the_last_record_of_a_tar_may_hold_anything(padding):
    assert ROOM
    assert read(TAR + padding, ".tar") == FILES


@pytest.mark.parametrize("first", [TAR, PADDED, TAR + b"x" * ROOM], ids=["bare", "padded", "with junk"])
@pytest.mark.parametrize(
    "second", [unpadded_tar({"c.txt": b"tea"}), gzip.compress(TAR), b"more text"], ids=["tar", "tgz", "text"]
)
def test_what_was_joined_to_a_tar_is_not_lost(first, second):
    with pytest.raises(ValueError, match="joined"):
        read(first + second, ".tar")


@pytest.mark.parametrize("junk", [b"x" * 512, bytes(512)], ids=["junk", "zeros"])
def test_a_damaged_header_is_not_the_end(junk):
    start = TAR.index(b"more/b.txt")
    with pytest.raises(ValueError, match=r"c\.tar is cut off, damaged"):
        read(TAR[:start] + junk + TAR[start + 512 :], ".tar")


@pytest.mark.parametrize("codec", [gzip, bz2, lzma, zstd])
def test_a_tar_that_is_compressed_though_its_name_does_not_say_so(codec):
    packed = codec.compress(PADDED)
    assert read(packed, ".tar") == FILES
    assert read(codec.compress(PADDED[:700]) + codec.compress(PADDED[700:]), ".tar") == FILES
    with pytest.raises(ValueError, match="cut off, damaged"):
        read(packed[:-4], ".tar")


@pytest.mark.parametrize("method", [name for name in ZIP_METHODS if hasattr(zipfile, name)])
@pytest.mark.parametrize("offset", [4, 200])
def test_a_damaged_member_of_a_zip_is_named(method, offset):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", getattr(zipfile, method)) as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    packed = stream.getvalue()
    assert read(packed, ".zip") == FILES
    start = packed.index(b"a.txt") + len("a.txt") + offset
    with pytest.raises(ValueError, match=r"c\.zip/a\.txt is cut off, damaged"):
        read(packed[:start] + b"\xffunk" + packed[start + 4 :], ".zip")

import bz2
import gzip
import json
import lzma
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

from fastcbow.system import files, storage
from tests.samples import environment

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXT = b"".join(b"line %d\n" % (k * k) for k in range(5000))
CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}


def read(name):
    with files.reading(name) as stream:
        return stream.read()


def write(name, content):
    with files.writing(name) as stream:
        stream.write(content)


@pytest.mark.parametrize(
    ("name", "shown", "suffix", "compressed"),
    [
        ("a/V.BIN.GZ", "a/V.BIN.GZ", ".bin", True),
        ("what?.txt", "what?.txt", ".txt", False),
        ("-", "standard input", "", False),
        ("https://host/a.txt.gz?sig=x.bin", "https://host/a.txt.gz", ".txt", True),
        ("https://me:secret@host:8/@me/v.bin?to=a@b.gz#c", "https://host:8/@me/v.bin", ".bin", False),
        ("http://host:8/@me/v.bin#c", "http://host:8/@me/v.bin", ".bin", False),
        ("s3://key:sec/ret@bucket/why?.csv.zst", "s3://bucket/why?.csv.zst", ".csv", True),
    ],
)
def test_names(name, shown, suffix, compressed):
    assert (files.shown(name), files.format_suffix(name)) == (shown, suffix)
    assert bool(files.compression_suffix(name)) == compressed


@pytest.mark.parametrize(("ending", "codec"), CODECS.items())
def test_archives_whole_joined_and_damaged(tmp_path, ending, codec):
    write(path := tmp_path / f"a.txt{ending}", TEXT)
    packed = path.read_bytes()
    assert codec.decompress(packed) == TEXT
    path.write_bytes(packed + codec.compress(b"more"))
    assert read(path) == TEXT + b"more"
    for damaged in (packed[:-20], packed[:500] + b"junk" + packed[504:], TEXT):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut off, damaged"):
            read(path)


def test_zstd_with_a_long_window(tmp_path):
    with zstd.open(tmp_path / "a.zst", "wb", options={zstd.CompressionParameter.window_log: 28}) as file:
        file.write(TEXT)
    assert read(tmp_path / "a.zst") == TEXT


def test_gzip_has_the_usual_level_and_neither_name_nor_time(tmp_path):
    write(tmp_path / "a.gz", TEXT)
    packed = (tmp_path / "a.gz").read_bytes()
    assert packed[3:8] == bytes(5)
    assert packed[10:] == gzip.compress(TEXT, 6)[10:]


def test_a_check_changes_nothing(tmp_path):
    write(tmp_path / "old", b"precious")
    files.check_writable(tmp_path / "old")
    files.check_writable(tmp_path / "new.gz")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"precious"}


def test_the_next_write_clears_what_a_killed_one_left_but_not_what_a_live_one_has(tmp_path):
    path = tmp_path / "a[1].txt"
    code = f"""
from fastcbow.system.files import writing
with writing({str(path)!r}) as stream:
    stream.write(b"half")
    stream.flush()
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=environment(), **pipes) as writer:
        writer.stdout.readline()
        write(path, b"first")
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    write(path, b"second")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"second"]


def test_safetensors_reads_what_is_stored(tmp_path):
    tensors = {
        "odd": np.arange(3, dtype=np.uint8),
        "turned": np.arange(6, dtype=np.float32).reshape(2, 3).T,
        "empty": np.zeros((0, 5)),
        "big_endian": np.arange(3, dtype=">i8"),
        "flags": np.array([True, False]),
    }
    storage.write(tmp_path / "m", "model", {"note": "é"}, tensors)
    loaded = load_file(tmp_path / "m")
    stored = storage.Stored(tmp_path / "m", "model")
    for name, tensor in tensors.items():
        assert loaded[name].dtype.name == tensor.dtype.name
        assert np.array_equal(loaded[name], tensor)
        assert np.array_equal(stored.tensor(name), tensor)


@pytest.mark.parametrize("name", ["input_weights", "counts", "history", "words"])
def test_a_changed_type_is_damage(tmp_path, name):
    kinds = {"input_weights": "f4", "counts": "i8", "history": "f8", "words": "u1"}
    storage.write(path := tmp_path / "m", "model", {}, {name: np.ones(4, kinds[name])})
    content = path.read_bytes()
    code = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])[name]["dtype"]
    other = {"F": "I", "I": "F", "U": "I"}[code[0]] + code[1:]
    path.write_bytes(content.replace(f'"{code}"'.encode(), f'"{other}"'.encode()))
    with pytest.raises(ValueError, match=f"damaged: the type of its {name}"):
        storage.Stored(path, "model").tensor(name)

import contextlib
import gzip
import re
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastcbow import Vectors
from fastcbow.system import storage

CLEAN = b"3 2\nthe 0.5 -1.25\nking 100 0.001\nsaid 0 3\n"
WORDS = ["the", "king", "said"]
NUMBERS = np.array([[0.5, -1.25], [100, 0.001], [0, 3]], np.float32)
quick = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


def binary(words=WORDS, numbers=NUMBERS, end=b"\n", count=None):
    encoded = [word if isinstance(word, bytes) else word.encode() for word in words]
    rows = [
        word + b" " + row.astype("<f4").tobytes() + end for word, row in zip(encoded, numbers, strict=True)
    ]
    return b"%d %d\n" % (count or len(words), numbers.shape[1]) + b"".join(rows)


@pytest.fixture(params=["numpy", "kernel"])
def load(request, tmp_path, monkeypatch):
    """Reads bytes as a file, with each of the two parsers, in blocks so small that rows straddle them."""
    if request.param == "kernel":
        monkeypatch.setattr("fastcbow.vectors.formats.decimals.KERNEL_FROM_BYTES", 0)
    monkeypatch.setattr("fastcbow.vectors.loading.BLOCK_BYTES", 64)

    def load(contents, name="v.txt", **options):
        (tmp_path / name).write_bytes(gzip.compress(contents) if name.endswith(".gz") else contents)
        return Vectors.load(tmp_path / name, **options)

    return load


def assert_holds(vectors, words=WORDS, numbers=NUMBERS):
    assert vectors.index_to_key == words
    assert vectors.vectors.shape == numbers.shape
    assert vectors.vectors.tobytes() == numbers.tobytes()


@pytest.mark.filterwarnings("ignore:.*does not end in a line break")
def test_other_tools_files_read_as_in_gensim(gensim, data):
    files = sorted((data / "vectors").iterdir())
    assert files
    for file in files:
        headerless = file.suffix == ".nodims" or "glove" in file.name
        keyed = gensim.models.KeyedVectors.load_word2vec_format(
            file, binary=file.suffix == ".bin", no_header=headerless, unicode_errors="replace"
        )
        assert_holds(Vectors.load(file, errors="replace"), keyed.index_to_key, keyed.vectors)


@pytest.mark.parametrize("limit", [None, 1, 17, 300, 1000])
@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.xz", "glove.txt", "glove.txt.bz2"])
def test_files_that_gensim_wrote(peer, tmp_path, name, limit):
    peer.save_word2vec_format(str(tmp_path / name), binary=".bin" in name, write_header="glove" not in name)
    assert_holds(Vectors.load(tmp_path / name, limit=limit), peer.index_to_key[:limit], peer.vectors[:limit])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \t \r\n"),
        lambda text: text.replace(b" ", b"  "),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: re.sub(rb"(?<=[a-z]) ", b"\t", text),
        lambda text: re.sub(rb"(?<=\d) ", b"\t", text),
        lambda text: b"\n" + text.replace(b"\n", b"\n \n") + b"\r\n ",
        lambda text: text.replace(b"0.5", b"+.5").replace(b"100", b"1E+2").replace(b"0.001", b"1.e-003"),
        lambda text: text.replace(b"0.5", b"0x1p-1").replace(b"100", b"1.0D2").replace(b" 0 ", b" 1e-999 "),
        lambda text: text.replace(b"0.5", b"000.5" + b"0" * 99).replace(b"100", b"1" + b"0" * 40 + b"e-38"),
    ],
)
def test_text_as_people_save_it(load, change, header):
    assert_holds(load(change(CLEAN if header else CLEAN[4:])))


@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("word", "end"),
    [
        *((word, " ") for word in [". . .", "at name@domain.com", ".\xa0.", "\x85", "a\tb", "\t", "", "1.5"]),
        *((word, "\t") for word in ["ENTITY/Old Mill", "ENTITY/Apollo 11", "1 2 3"]),
    ],
)
def test_odd_words_of_published_files(load, header, place, word, end):
    words = [*WORDS[:place], word, *WORDS[place + 1 :]]
    rows = "".join(f"{word}{end}{x!s} {y!s}\n" for word, (x, y) in zip(words, NUMBERS, strict=True))
    assert_holds(load((header + rows).encode()), words)


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_the_first_of_duplicates_is_kept_as_in_gensim(gensim, load, tmp_path, name):
    words = list("abacdbefa")
    numbers = np.arange(18, dtype=np.float32).reshape(9, 2)
    text = "9 2\n" + "".join(f"{word} {x} {y}\n" for word, (x, y) in zip(words, numbers, strict=True))
    with pytest.warns(UserWarning, match=r"left out 3 .*row 3 \('a'\) repeats row 1") as caught:
        vectors = load(text.encode() if name == "v.txt" else binary(words, numbers), name)
    keyed = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
    assert len(caught) == 1
    assert_holds(vectors, list("abcdef"), keyed[list("abcdef")])


def test_most_words_may_hold_spaces(load):
    assert_holds(load(CLEAN[4:].replace(b"king", b". .").replace(b"said", b"a b")), ["the", ". .", "a b"])


@pytest.mark.parametrize("count", [b"2", b"3"])
def test_gloves_header_need_not_count_its_unknown_word(load, count):
    assert_holds(load(count + CLEAN[1:].replace(b"said", b"<unk>")), ["the", "king", "<unk>"])


def test_a_last_line_without_its_end_reads_with_a_warning(load):
    with pytest.warns(UserWarning, match="cut off.*row 3"):
        assert_holds(load(CLEAN[:-1]))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_other_encodings(load, encoding):
    assert load("1 1\ncafé 1\n".encode(encoding), encoding=encoding).index_to_key == ["café"]


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_rows_with_and_without_a_newline(load, end):
    assert_holds(load(binary(end=end), "v.bin"))


@quick
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f"), min_size=1), unique=True
    ),
    st.integers(1, 5),
    st.sampled_from(["v.txt", "v.bin"]),
    st.randoms(),
)
def test_any_words_and_numbers_come_back(load, tmp_path, words, size, name, random):
    words = [*words, "a\u00a0b\u2028c\x85"]
    numbers = np.nan_to_num(np.frombuffer(random.randbytes(4 * size * len(words)), np.float32)).reshape(
        -1, size
    )
    Vectors(words, numbers).save(tmp_path / name)
    assert_holds(Vectors.load(tmp_path / name), words, numbers)


@quick
@given(st.from_regex(r"[-+]?[0-9]{0,25}\.?[0-9]{0,25}([eE][-+]?[0-9]{0,2})?", fullmatch=True))
def test_a_spelling_reads_as_in_python_or_is_refused(load, spelling):
    expected = np.float32(np.nan)
    with contextlib.suppress(ValueError), np.errstate(over="ignore"):
        expected = np.float32(float(spelling))
    if np.isfinite(expected):
        assert load(f"1 1\nw {spelling}\n".encode()).vectors.tobytes() == expected.tobytes()
    else:
        with pytest.raises(ValueError, match="row 1"):
            load(f"1 1\nw {spelling}\n".encode())


def test_numbers_half_way_between_two_float32s(tmp_path):
    lower = np.random.default_rng(0).normal(size=500).astype(np.float32)
    middles = (lower.astype(float) + np.nextafter(lower, np.inf)) / 2
    numbers = np.concatenate([middles, np.nextafter(middles, 9), np.nextafter(middles, -9)])
    (tmp_path / "v.txt").write_text(
        "".join(f"w{k} {number!r}\n" for k, number in enumerate(numbers.tolist()))
    )
    np.testing.assert_array_equal(Vectors.load(tmp_path / "v.txt").vectors[:, 0], numbers.astype(np.float32))


@quick
@given(st.sampled_from(["v.txt", "v.bin"]), st.integers(0, 40), st.integers(0, 6), st.binary(max_size=6))
def test_any_damage_gives_sound_vectors_or_a_message(load, name, at, removed, added):
    contents = CLEAN if name == "v.txt" else binary()
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            vectors = load(contents[:at] + added + contents[at + removed :], name)
    except ValueError as error:
        assert name in str(error)
    else:
        assert np.isfinite(vectors.vectors).all()


@pytest.mark.parametrize(("name", "contents"), [("v.txt", CLEAN), ("v.bin", binary(end=b""))])
def test_no_cut_goes_unnoticed(load, name, contents):
    for end in range(len(contents)):
        with pytest.raises((ValueError, UserWarning), match=name):
            load(contents[:end], name)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("v.txt", CLEAN.replace(b" 0.001", b""), r"row 2 on line 3 \('king'\): expected 2 .* found 1"),
        ("v.txt", CLEAN[4:].replace(b" 3", b" 3 4"), "row 3 on line 3 .* found 3"),
        ("v.txt", CLEAN.replace(b"said", b"\n\nroute 66"), "row 3 on line 6 .*found 3"),
        ("v.txt", CLEAN.replace(b"\nsaid", b"said"), "row 2 .*'0.001said' is not a number"),
        ("v.txt", CLEAN.replace(b"0.001", b"0,001"), "row 2 .*'0,001' is not a number"),
        ("v.txt", CLEAN.replace(b"100 0.001", b"100-0.001"), "row 2 .* not a number"),
        ("v.txt", CLEAN.replace(b"100", b"NaN"), "row 2 .*NaN is not finite"),
        ("v.txt", CLEAN.replace(b"100", b"-inf"), "row 2 .* not finite"),
        ("v.txt", CLEAN.replace(b"100", b"1e39"), "row 2 .* not finite"),
        ("v.txt", CLEAN.replace(b"3 2", b"4 2"), "promises 4 rows, but it has 3"),
        ("v.txt", CLEAN.replace(b"3 2", b"2 2"), "promises 2 rows, but it has 3"),
        ("v.txt", b"9 3\n" + b"a\n" * 9, "row 1 .* found 0"),
        ("v.txt", b"1 0\na\n", "vector size of 0"),
        ("v.txt", b"the 31\ncat 9\n", "but a vocabulary"),
        ("v.txt", b"<unk>\t0\nthe\t-3.25\n", "but a vocabulary"),
        ("v.txt", b"0.5\t-2.0\t1\n1.0e-07\t0.0\t2\n", "a matrix without words"),
        ("v.txt", b"1 2 0.5\n1 3 0.25\n", "a table of ids"),
        ("v.txt", b"sun moon 4.5\ncat dog 3.5\n", "not a vector file"),
        ("v.txt", b"sun\tmoon\t4.5\t4\t5\ncat\tdog\t3.5\t3\t4\n", "not a vector file"),
        ("v.txt", b"Chapter 1\nIt is a truth\nuniversally acknowledged\n", "not a vector file"),
        ("v.bin", np.arange(9.0).tobytes(), "neither text nor word2vec's binary"),
        ("v.bin", b"2 2\na\t0.1\t0.2\nb\t0.3\t0.4\n", "binary=False"),
        ("v.txt", b"the,0.5,1\n", "with spaces or tabs between"),
        ("v.txt", b"", "is empty"),
        ("v.txt", CLEAN.decode().encode("utf-16"), "utf-16"),
        ("v.txt", gzip.compress(CLEAN, mtime=0), r"\.gz"),
        ("v.txt", binary(), "binary=True"),
        ("v.bin", CLEAN, "binary=False"),
        ("v.bin", CLEAN[4:], "binary=False"),
        ("v.bin", b"2 2\na 0.1 0.2\nb 0.3 0.4\n", "binary=False"),
        ("v.bin", b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model"),
        ("v.bin", binary()[:-3], r"row 3 \('said'\): the file is cut off"),
        ("v.bin", binary(count=4), "promises 4 rows, but it has 3"),
        ("v.bin", binary(count=2), "promises 2 rows, but it has 3"),
        ("v.bin", binary(numbers=np.array([[1], [np.inf], [2]])), "row 2 .* not finite"),
    ],
)
def test_bad_files_get_a_message_with_the_place(load, name, contents, message):
    with pytest.raises(ValueError, match=message) as caught:
        load(contents, name)
    assert name in str(caught.value)


def test_the_option_overrules_the_name(load):
    assert_holds(load(CLEAN, "v.bin", binary=False))
    assert_holds(load(binary(), "v.txt", binary=True))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.gz"])
@pytest.mark.parametrize("count", [10**8, 10**25])
def test_a_header_that_promises_too_much_allocates_nothing(load, name, count):
    contents = binary(count=count) if ".bin" in name else CLEAN.replace(b"3 2", b"%d 2" % count)
    load(CLEAN)
    tracemalloc.start()
    with pytest.raises(ValueError, match="promises"):
        load(contents, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_a_limit_reads_the_start_of_a_cut_off_file(load):
    assert_holds(load(CLEAN.replace(b"3 2", b"3000000 2")[:-3], limit=2), WORDS[:2], NUMBERS[:2])
    assert_holds(load(binary(count=3_000_000)[:-3], "v.bin", limit=2), WORDS[:2], NUMBERS[:2])


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_words_cut_inside_a_character(load, name):
    words = [b"caf\xc3", b"tea", b"caf\xc4"]
    text = CLEAN.replace(b"the", words[0]).replace(b"king", words[1]).replace(b"said", words[2])
    contents = text if name == "v.txt" else binary(words)
    with pytest.raises(ValueError, match=r'row 1 .*errors="replace"'):
        load(contents, name)
    with pytest.warns(UserWarning, match="left out 1 "):
        assert_holds(load(contents, name, errors="replace"), ["caf\ufffd", "tea"], NUMBERS[:2])


@pytest.mark.parametrize("options", [{"limit": 0}, {"encoding": "klingon"}, {"errors": "shrug"}])
def test_bad_options_are_named(load, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        load(CLEAN, **options)


@pytest.mark.parametrize("name", ["model.safetensors", "model.bin"])
@pytest.mark.parametrize("own_vectors", [False, True])
def test_a_saved_model_opens_without_its_output_weights(tmp_path, monkeypatch, name, own_vectors):
    tensors = {"counts": np.array([9, 5, 2]), "input_weights": NUMBERS, "output_weights": NUMBERS + 1}
    tensors |= storage.word_tensors(WORDS) | ({"vectors": NUMBERS * 2} if own_vectors else {})
    storage.write(tmp_path / name, "model", {"options": {}}, tensors)
    read = []
    tensor = storage.Stored.tensor
    monkeypatch.setattr(storage.Stored, "tensor", lambda self, key: read.append(key) or tensor(self, key))
    vectors = Vectors.load(tmp_path / name, limit=2)
    assert_holds(vectors, WORDS[:2], NUMBERS[:2] * (1 + own_vectors))
    assert vectors.counts.tolist() == [9, 5]
    assert "output_weights" not in read


@pytest.mark.parametrize("style", ["%r", "%.6f", "%.14f", "%.15f", "%.18e", "%+.3g"])
def test_decimals_are_rounded_as_python_rounds_them(load, monkeypatch, style):
    monkeypatch.setattr("fastcbow.vectors.loading.BLOCK_BYTES", 1 << 16)
    random = np.random.default_rng(0)
    singles = (random.normal(size=2000) * 10.0 ** random.integers(-6, 4, 2000)).astype(np.float32)
    ties = (singles.astype(float) + np.nextafter(singles, np.float32(0))) / 2
    fields = [style % number for number in [*singles.tolist(), *ties.tolist(), 0.0, -0.0]]
    vectors = load(f"1 {len(fields)}\nword {' '.join(fields)}\n".encode())
    assert_holds(vectors, ["word"], np.array([[float(field) for field in fields]], np.float32))

"""The verdict on a source: prose is never refused, items are read whole, and the rest is refused with its cure."""

import itertools
import json
import lzma
import random
import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastcbow
from fastcbow.corpus.items import split_items
from fastcbow.corpus.sources import checks
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.options import Reading
from tests.corpus.spelling_out import read

ITEMS = Path(__file__).with_name("awkward") / "items"
NAMES = ["whole milk", "rolls/buns", "Yogurt", "soda", "UHT-milk", "root vegetables", "tea", "salt & pepper"]
TAGS = [
    "c",
    "c#",
    "c++",
    ".net",
    "vue.js",
    "python",
    "linux",
    "git",
    "unit-testing",
    "rust",
    "json",
    "docker",
]
SENTENCES = [
    f"{who} {did} {what}"
    for who, did, what in itertools.product(
        ["she", "nobody", "the old man", "we"],
        ["sold", "found", "never saw"],
        ["the boat", "a key", "it", "your map"],
    )
]


def baskets(items, count=80, sizes=(1, 2, 3, 4, 5, 6)):
    rng = random.Random(0)
    return [rng.sample(items, rng.choice(sizes)) for _ in range(count)]


def lines_of(template, count=80):
    """Lines with a running number n, random numbers a and b, a rating r, and a sentence s."""
    rng = random.Random(0)
    return [
        template.format(
            n=n,
            a=rng.randrange(10, 60),
            b=rng.randrange(10, 60),
            r=rng.randint(1, 5),
            s=rng.choice(SENTENCES),
        )
        for n in range(1, count + 1)
    ]


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="a.txt", end="\n"):
        path = tmp_path / name
        path.write_bytes("".join(line + end for line in lines).encode())
        return path

    return save


PROSE = {
    "tweets": lines_of("RT @user_{a}: {s} #day{b} https://t.co/aB{n}x 😂"),
    "tweets with tight commas": lines_of("lol,{s},and {s} ok\n{s} and {s}\nso {s},really"),
    "a chat with times": lines_of("[12:{a}] <ann{r}> {s}"),
    "a chat with dates": lines_of("12/01/2020, 10:{a} - Ann: {s}, {s}"),
    "a chat with tabs": lines_of("2020-01-12 10:{a}:{b}\tann{r}\t{s}"),
    "a chat with names": lines_of("Ann: {s}?\nBob: ok"),
    "a play": lines_of("ANN.\n\tO, {s};\n\tAnd {s},"),
    "a server's log": lines_of('10.0.0.{a} - - [10/Oct/2000:13:55:{b} -0700] "GET /{n} HTTP/1.0" 200 {a}'),
    "a log without times": lines_of("worker {r} finished job {n} in {a}.{b} seconds"),
    "a log of pairs": lines_of('ts=2024-01-01T10:{a}:{b}Z level=info msg="{s}" id={n}'),
    "verse": lines_of("And {s},\nAlas, {s};"),
    "short verse": [
        "Tyger Tyger, burning bright,",
        "In the forests of the night;",
        "What immortal hand or eye,",
    ],
    "numbered verses": lines_of("{r}:{n} And {s}, and {s}."),
    "a law": lines_of("§ {n}({r}) Subject to 12 U.S.C. § {a}(b)(ii), {s}; and"),
    "clauses after tabs": lines_of("{n}.{r}\tThe tenant agrees that {s}.\n(a)\tunless {s}; or"),
    "bullets": lines_of("•\t{s} today"),
    "citations": lines_of("[{n}] Smith, J., Doe, A. (19{a}). {s}. J. Tea, {r}({b}), 1-{a}."),
    "sums": lines_of("She paid {a},000 for {r} boats."),
    "sentences of one length": lines_of("she bought {r} apples there"),
    "clauses that recur": lines_of("yesterday, {s}"),
    "tokenized": lines_of("well , {s} ; so {s} ."),
    "made-up words": lines_of("W{a} w{b} w{r} w{n} w{a} w{b} w{r}."),
    "made-up words among real ones": lines_of("w{a} w{b} w{r} w{n} w{a}, w{b} w{r} w{a} w{b} w{n} York"),
    "commas without spaces": lines_of("{s} on day {n},and {s} after {n} days,so {s} at {n}"),
    "a refrain": lines_of("Oh, {s} on day {n}, baby\nYeah, yeah, {s} at {n}"),
    "ingredients": lines_of("{a} cups flour, sifted\n{b} leeks, sliced\n{r} large red onions, sliced"),
    "addresses": lines_of("{n} Mill Street, Town{n}, NY 1{a}{b}"),
    "speakers before tabs": lines_of("ANN:\t{s}\nMr. Bob:\t{s}"),
    "verses before tabs": lines_of("{r}:{n}\tAnd {s}."),
    "marked sentences of one length": [
        f"s{k} and so she sold the old boat for ten coins" for k in range(300)
    ],
    "sentences of two words": ["cats sleep", "dogs sleep", "cats eat", "dogs eat", "birds eat", "birds sing"],
    "one word": ["Hello"],
    "a greeting": ["Hi, Bob!", "ok"],
    "a date": ["Paris, 12 May 1998"],
    "Greek": ["Καλημέρα, τι κάνεις;", "Καλά, εσύ;"],
    "Russian": ["Да, конечно, приду", "Нет, спасибо"],
    "Arabic": ["مرحبا، كيف حالك؟", "بخير، شكرا"],
    "Hindi": ["नमस्ते, आप कैसे हैं?", "मैं ठीक हूँ।"],
    "Korean": ["안녕하세요, 반갑습니다", "네, 저도요"],
    "segmented Chinese": ["我们 今天 去 公园 ， 天气 很 好 。", "他 说 ： 好 的 ， 走 吧 。"] * 20,
    "segmented Japanese": [
        f"{k} 日 に コンピューター を 買い まし た 、 とても 便利 です" for k in range(40)
    ],
}


@pytest.mark.parametrize("kind", PROSE)
def test_prose_is_read_as_words(saved, kind):
    lines = "\n".join(PROSE[kind]).split("\n")
    words = [word for line in lines for word in BUILT_IN["words"](line)]
    for source in (saved(lines), lines):
        assert list(itertools.chain(*read(source))) == words


def test_any_passage_of_a_novel_is_prose(austen):
    with lzma.open(austen, "rt", encoding="utf-8") as file:
        paragraphs = file.readlines(200_000)
    clauses = [part.lower().strip(".\n") for text in paragraphs for part in re.split(r"(?<=[.?!;]) ", text)]
    narrow = [line for text in paragraphs[:200] for line in textwrap.wrap(text, 36)]
    rng = random.Random(0)
    for lines, size, _ in itertools.product([paragraphs, clauses, narrow], [1, 2, 3, 10, 100], range(20)):
        start = rng.randrange(len(lines) - size)
        assert checks.judge("\n".join(lines[start : start + size]), "a.txt", Reading()).kind == "prose"


@pytest.mark.parametrize("separator", [",", ", ", ";", "; ", "|", " | ", "\t", " > ", "::", "、"])
@pytest.mark.parametrize("items", [NAMES, TAGS], ids=["names", "tags"])
def test_items_stay_whole(saved, separator, items):
    rows = baskets(items)
    lines = list(map(separator.join, rows))
    assert read(saved(lines, "a.csv", "\r\n")) == read(saved(lines), separator=separator.strip(" ")) == rows
    assert read(lines) == read([{"tags": line} for line in lines], field="tags") == rows


MANY = [f"Organic {fruit} No. {k} Large" for k in range(3000) for fruit in ("Plum", "Fig")]
FIRMS = [f"Acme {k} Tools Ltd." for k in range(50)]
LAYOUTS = {
    "a large catalogue": (baskets(MANY), ",".join),
    "a large catalogue of titles": (baskets([f"Thing, The ({k})" for k in range(5000)]), "|".join),
    "a large catalogue after spaces": (baskets([f"Item {k}" for k in range(5000)]), ", ".join),
    "long names after commas and spaces": (baskets(MANY[:100]), ", ".join),
    "names as long as sentences": (baskets([f"{name} In A Box Of Six" for name in MANY[:50]]), "|".join),
    "names with a full stop": (baskets(FIRMS), ";".join),
    "in angle brackets": (baskets(TAGS), lambda row: "".join(f"<{tag}>" for tag in row)),
    "padded with NaN": (baskets(NAMES), lambda row: ",".join(row + ["NaN"] * (6 - len(row)))),
    "padded with NA": (baskets(NAMES), lambda row: ",".join(row + ["NA"] * (6 - len(row)))),
    "sorted": (list(map(sorted, baskets(NAMES))), ",".join),
    "of one size": (baskets(NAMES, sizes=[4]), ",".join),
    "mostly single": (baskets(NAMES, 200, sizes=[1, 1, 1, 2, 3]), ",".join),
    "padded": (baskets(NAMES), lambda row: ",".join(row + [""] * (8 - len(row)))),
    "padded long names": (baskets(MANY), lambda row: ",".join(row + [""] * (8 - len(row)))),
    "quoted": (baskets([*NAMES, "Monsters, Inc."]), lambda row: ",".join(f'"{item}"' for item in row)),
    "quoted as a whole": (baskets(NAMES), lambda row: f'"{",".join(row)}"'),
    "bars all round": (baskets(TAGS), lambda row: f"|{'|'.join(row)}|"),
    "in brackets": (baskets(NAMES), lambda row: f"[{', '.join(row)}]"),
    "in braces": (baskets(NAMES), lambda row: f"{{{','.join(row)}}}"),
    "printed lists": (baskets(NAMES), repr),
    "Chinese": (baskets(["全脂牛奶", "面包", "有机绿茶饮料", "鸡蛋", "苹果", "香蕉", "酸奶"]), ",".join),
    "signed, after commas": (baskets([str(k) for k in range(-9, 9)]), ",".join),
    "signed, after spaces": (baskets([str(k) for k in range(-9, 9)]), " ".join),
    "codes": (baskets([f"SKU-{k}-aB" for k in range(5000)]), " ".join),
    "decimal codes": (baskets([f"{k}.01" for k in range(250, 290)]), " ".join),
    "pages": (baskets([f"/shop/{tag}/Index" for tag in TAGS]), " ".join),
    "tags after spaces": (baskets(TAGS), " ".join),
    "sorted tags after spaces": (list(map(sorted, baskets(TAGS))), " ".join),
    "tagged words": ([[f"{word}/NN" for word in line.split()] for line in SENTENCES], " ".join),
    "walks by their start": (
        [[f"N{k // 10}", *row] for k, row in enumerate(baskets(MANY[:40], sizes=[5]))],
        "\t".join,
    ),
    "names after spaces": (baskets(["Paris", "Rome", "Oslo", "Bern", "Lima", "Kyiv", "Riga"]), " ".join),
    "short walks": (baskets([str(k) for k in range(50)], sizes=[5]), " ".join),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_items_as_people_save_them(saved, layout):
    rows, written = LAYOUTS[layout]
    assert read(saved(map(written, rows))) == rows


@pytest.mark.parametrize("missing", ["", "NaN"])
def test_ids_that_pandas_has_padded_have_one_spelling(tmp_path, missing):
    rows = baskets(range(10, 60))
    table = pd.DataFrame([row + [None] * (6 - len(row)) for row in rows])
    table.to_csv(tmp_path / "a.csv", index=False, na_rep=missing)
    assert read(tmp_path / "a.csv") == [list(map(str, row)) for row in rows]


@pytest.mark.parametrize("header", ["0,1,2,3,4,5", "Item 1,Item 2,Item 3,Item 4,Item 5,Item 6"])
def test_a_header_that_numbers_the_columns_is_no_basket(saved, header):
    rows = baskets(NAMES)
    assert read(saved([header, *(",".join(row + [""] * (6 - len(row))) for row in rows)], "a.csv")) == rows


@pytest.mark.parametrize(
    ("name", "options", "split"),
    [
        ("baskets.csv", {}, lambda line: line.split(",")),
        ("signed_ids.txt", {}, str.split),
        ("molecules.txt", {}, str.split),
        ("padded_walks.txt", {}, lambda line: line.replace("-1", "").split()),
        ("tags.csv", {"field": "tags"}, lambda line: line != "id,tags" and line.split(",")[1].split(";")),
        ("name_lists.jsonl", {"field": "ingredients"}, lambda line: json.loads(line)["ingredients"]),
        ("subtitles.srt", {}, lambda line: re.findall("[a-z]+", line.lower())),
    ],
)
def test_reported_files(name, options, split):
    lines = (ITEMS / name).read_text("utf-8").splitlines()
    assert read(ITEMS / name, **options) == list(filter(None, map(split, lines)))


@pytest.mark.parametrize(
    "cue",
    [
        "{n}\n00:00:{a},440 --> 00:00:{b},880\n<i>{s}</i>\n",
        "00:{a}.440 --> 00:{b}.880 align:start position:0%\n{s}\n{s}\n",
        "0:00:{a}.599,0:00:{b}.160\n{s}\n",
        "{r}:{a}\n{s}",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_time_codes_are_no_words(saved, cue, end):
    lines = "\n".join(lines_of(cue)).split("\n")
    said = [
        line.removeprefix("<i>").removesuffix("</i>").split() for line in lines if re.match("[a-z<]", line)
    ]
    assert read(saved(lines, end=end)) == read(["\n".join(lines)]) == said


@pytest.mark.parametrize("code", ["[00:{a}.{b}]", "[00:{a}.000 --> 00:{b}.500]  ", "{{{n}}}{{{a}}}"])
def test_time_codes_before_the_words_are_none(saved, code):
    lines = lines_of(code + "{s}")
    assert read(saved(lines)) == [re.findall("[a-z]+", line) for line in lines]


def test_the_styled_parts_of_a_message_are_its_text():
    lines = read(ITEMS / "chat_export.json", field="messages.text")
    assert lines[2] == ["they", "opened", "the", "map"]
    assert {len(line) for line in lines} == {4}
    with pytest.raises(ValueError, match=r"row 0 .* dict"):
        read([{"text": ["It was good tea, he said.", {"url": "x"}]}])


@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        ("edges.txt", "--walks"),
        ("event_rows.dat", "no header.*--group-by"),
        ("sequences.fasta", "k-mers"),
        ("treebank.conllu", "table"),
        ("verses.txt", "segmenter"),
        (lines_of("{a} {b}"), "--walks"),
        (lines_of("{n}00 {n}11"), "--walks"),
        (["0 1", "1 2", "2 0", "2 3", "3 4"], "two names.*--walks"),
        (["a,b", "b,c", "c,a", "c,d", "d,e"], "two names.*--walks"),
        (["Ann Bob", "Bob Cy", "Cy Ann", "Cy Di", "Di Ed"], "two names.*--walks"),
        (["0 1 0.5", "1 2 1.5", "2 0 0.25", "2 3 1.0", "3 4 2.0"], "--walks"),
        (
            [",".join(NAMES), *(",".join(str(name in row) for name in NAMES) for row in baskets(NAMES))],
            "yes or no",
        ),
        (
            ["2 99", *(f"w{k} " + " ".join(map(str, np.sin(np.arange(99) + 99 * k))) for k in (0, 1))],
            "vectors",
        ),
        (["# FromNodeId\tToNodeId", *lines_of("{a}\t{b}")], "--walks"),
        (lines_of("ann{a},ann{b}"), "--walks"),
        (lines_of("{a} {b} {{}}"), "--walks"),
        (lines_of("{a} {b} 0.{n}"), "--walks"),
        (lines_of("{a} {b} 1"), "--walks"),
        (lines_of("ann{a} ann{b} {n}"), "--walks"),
        (lines_of("e{a}\trelation{r}\te{b}"), "--walks"),
        (lines_of("{a} {n} {r} 15068486{b}"), "--group-by"),
        (lines_of("2020-01-01 10:{a}:00 u{b} i{n}"), "--group-by"),
        (
            ["[Events]"] * 30 + lines_of("Dialogue: 0,0:00:{a}.00,0:00:{b}.00,Main,,0,0,0,,{s}", 40),
            "time codes|table",
        ),
        (lines_of("u{a}|i{b}|{r}"), "--group-by"),
        (lines_of("2020-01-01 10:{a}:00,ann{b},whole milk"), "--group-by"),
        (lines_of("word{n} NNP B-NP O\nword{a} VBZ I-VP B-ORG"), "table"),
        (
            [
                "Item(s),a,b,c,d,e,f",
                *(",".join([str(len(r)), *r, *[""] * (6 - len(r))]) for r in baskets(NAMES)),
            ],
            "table",
        ),
        (["".join(random.Random(k).choices("ACGT", k=70)) for k in range(40)], "k-mers"),
        (
            textwrap.wrap("，".join(map("".join, baskets([*"山水天地日月雲雨花鳥"], sizes=[4]))), 20),
            "segmenter",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_no_corpus_is_refused_with_its_cure(saved, lines, cure):
    with pytest.raises(ValueError, match=cure):
        read(ITEMS / lines if isinstance(lines, str) else saved(lines))


@pytest.mark.parametrize("delimiter", ["::", " "])
def test_adding_a_header_is_a_cure_that_works(saved, delimiter):
    rows = [["user", "item", "rating"], ["1", "7", "5"], ["2", "8", "1"], ["1", "9", "3"]]
    assert read(saved(map(delimiter.join, rows)), field="item", group_by="user") == [["7", "9"], ["8"]]


def test_pairs_are_baskets_if_the_separator_is_named(saved):
    lines = lines_of("Ann {a},Ann {b}")
    assert read(saved(lines), separator=",") == [line.split(",") for line in lines]


def test_any_text_gets_a_verdict_and_its_items_are_those_of_the_plain_rule():
    rng = random.Random(0)
    signs = [
        *',,;|\t\t  "#{}[]()',
        "\n",
        "\n",
        "\r",
        "::",
        "-1",
        "7",
        "0.5",
        "1:30",
        "a",
        "Tea",
        "é",
        "山水",
        "\xa0",
    ]
    for attempt in range(600):
        alphabet = rng.sample(signs, rng.randint(2, 9))
        row = rng.choices(alphabet, k=rng.randrange(9))
        lines = ["".join(rng.choice([sign, sign, sign, *alphabet[:1]]) for sign in row) for _ in range(40)]
        text = "\n".join(lines[: rng.choice([1, 2, 40])])
        assert checks.judge(text, "a.txt", Reading()).reason
        if attempt % 6 == 0 and not {"-1", "[", "{"} & set(alphabet):
            separator = rng.choice([",", "\t", "::", "é"])
            rows = [split_items(line, separator) for line in re.split("[\r\n]", text)]
            assert read([text], separator=separator, format="text") == list(filter(None, rows))


def test_all_files_are_split_as_the_first(saved, tmp_path):
    rows = baskets(NAMES)
    saved(map(",".join, rows), "a.txt")
    saved(["whole milk"], "b.txt")
    assert read(tmp_path) == [*rows, ["whole milk"]]
    saved(lines_of("Well, {s}, and {s}."), "c.txt")
    with pytest.raises(ValueError, match=r"c\.txt is prose.*--separator"):
        read(tmp_path)


@pytest.mark.parametrize(
    "line", ["M{a}#X/{n}@&={b} `{r}Q", "Team{a} {r} {b} 0.{n}", "{a}\t{b}\t0.{n}", "ACGT" * 9 + "{s}"]
)
def test_a_post_among_others_may_go_on_with_figures(saved, tmp_path, line):
    saved(["Dear all, we met today."], "a.txt")
    start = ["From: Ann", "Subject: the figures", "Here they are,", "as I promised", "last week."]
    saved([*start, *lines_of(line, 200)], "b.txt")
    assert read(tmp_path) == read(tmp_path, format="text")


def test_a_model_keeps_its_separator(saved, tmp_path):
    path = saved(map(";".join, baskets(NAMES)))
    corpus = fastcbow.Corpus.encode(path, tmp_path / "encoded")
    assert fastcbow.Corpus.open(tmp_path / "encoded").verdict == corpus.verdict
    assert str(corpus.verdict) == "items separated by ';': 100% of the first pieces between them recur"

    fastcbow.train(corpus, epochs=1, workers=1).save(tmp_path / "model")
    model = fastcbow.load(tmp_path / "model")
    assert model.options.preset == "items"
    assert model.tokenize("whole milk; Yogurt") == ["whole milk", "Yogurt"]
    assert model.loss(["whole milk;tea"]) == model.loss([["whole milk", "tea"]])
    assert model.loss(["whole milk/tea"], separator="/") == model.loss([["whole milk", "tea"]])
    with pytest.raises(ValueError, match="only one"):
        read(path, separator=";", tokenizer="words")


def test_a_run_of_minus_one_ends_the_rows_of_an_array():
    walks = np.array([[3, -1, 4, -1], [-1, -1, -1, -1], [5, -7, -1, -1]])
    expected = [["3", "-1", "4"], ["5", "-7"]]
    assert read(walks) == read(list(walks)) == expected
    assert read(pd.DataFrame({"text": list(walks[::2])})) == expected


@pytest.mark.parametrize(
    "items", [NAMES, MANY, FIRMS, ["extra virgin olive oil", "finely chopped red onion", *TAGS[:4]]]
)
def test_a_list_of_names_is_a_sequence_of_them(items):
    rows = baskets(items)
    assert read([{"text": row} for row in rows]) == read(rows) == rows


def test_a_few_baskets_of_one_size_are_no_labelled_texts():
    rows = [["whole milk", "Rye Bread", "jam"], ["nails", "claw hammer", "-7"]] * 300
    assert read(rows) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [("pos", "a whole sentence")],
        [("pos", "Great film"), ("neg", "Too long")] * 5,
        [(7, sentence, "2020", "en") for sentence in SENTENCES],
        [["今天的天气非常好", "pos"]] * 10,
    ],
)
def test_rows_of_a_label_and_a_text_are_refused(rows):
    with pytest.raises(ValueError, match=r"whole sentences.*row\[\d\] for row"):
        read(rows)

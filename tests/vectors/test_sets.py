"""Reading evaluation sets."""

import pytest

from fastcbow.vectors.evaluation.sets import read_set
from tests.vectors.pairs import PAIRS, table


@pytest.mark.parametrize(
    "text",
    [
        *(table(separator) for separator in ["\t", ",", ";", " ", ", ", "   ", " \t"]),
        *(table(s, [("Word 1", "Word 2", "Human (mean)"), *PAIRS]) for s in "\t,; "),
        "\ufeff" + table(end="\r\n"),
        table(end="\r"),
        table(",", end=",,\n,,,,\n"),
        table().upper().rstrip(),
        "# a comment, with; all\tsorts 1\n\n" + table(",") + "# the end\n",
        "Ratings of 2024\n\nfirst;second;score\n" + table(";"),
        "A report\t\t\n" + table(),
        "Ratings of some words\nfirst second score\n" + table(" "),
        "sep=;\n" + table(";").replace(".", ","),
        table(",", [[f'"{cell}"'.replace(".", ",") for cell in row] for row in PAIRS]),
        ",a,b,score\n" + table(",", [(str(k), *row) for k, row in enumerate(PAIRS)]),
        table().replace("8.5", "+85e-1"),
    ],
)
def test_pair_files_as_people_save_them(evaluate, peer, tmp_path, text):
    (tmp_path / "clean.tsv").write_text(table(), "utf-8")
    score = evaluate(text)
    assert score.value == pytest.approx(peer.evaluate_word_pairs(tmp_path / "clean.tsv")[1].statistic)
    assert (score.measure, score.covered, score.total) == ("spearman", 5, 6)


@pytest.mark.parametrize(
    "text",
    [
        "man king woman queen\nman king woman dwarf",
        "// Copyright 2013\n: royal\nman king woman queen\nman king woman dwarf",
        "man\u00a0king woman queen\n\u00a0\nman king woman dwarf",
        "\ufeff# note\r\n:royal\r\n\r\nMAN\tKing  woman queen \r\nman king woman dwarf\r\n",
    ],
)
def test_analogy_files_as_people_save_them(evaluate, vectors, text):
    vectors.vectors[1] = vectors.get_mean_vector(["king", "woman", "man"], [1, 1, -1])
    assert str(evaluate(text)) == "set.txt: accuracy 1.000 on 1 of 2 (50.0%)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table() + "king\tman\n", "line 7 .*two words and a rating"),
        (table() + "king,man,3\n", "line 7"),
        (table() + "king\t\t3\n", "line 7"),
        (table() + "king\tman\t1e999\n", "line 7 .*not finite"),
        *(
            (f"king\tman\t{rating}\n" + table(), "line 1")
            for rating in ["", "NaN", "n/a", "7.5x", "?", "about 7.5"]
        ),
        *((f"a,b,score\nking,man,{rating}\n" + table(","), "line 2") for rating in ["NaN", "about 7"]),
        ("king,man,3\n" + table(), "line 1"),
        ("a\tb\tscore\n", "no word pairs"),
        (table(" ") + "new york city 3\n", "line 7 .*ambiguous"),
        ("a,b,similarity,relatedness\nking,man,3,5\ntea,cup,1,9\n", "line 2 .*ambiguous"),
        ("king,man,3,0.5\ntea,cup,1,0.25\n", "line 1 .*ambiguous"),
        ("a,b,score\nking,man,3,5\ntea,cup,1,25\n", "line 2 .*ambiguous"),
        ("king man 3 4 2 5\ntea cup 1 2 1 9\n", "line 1 .*ambiguous"),
        ("king man boy 3.5\ntea cup pot 1.5\n", "line 1 .*ambiguous"),
        ("word2\tPOS\tSimLex999\tconcQ\nman\tN\t3\t4\ncup\tV\t1\t2\n", "line 2 .*ambiguous"),
        ("king;man;980\nking;queen;1,200\n", "line 2 .*decimals or thousands"),
        (": part\nman king woman\n", "line 2 .*four words"),
        ('{"a": "king", "score": 3, "b": "man"}\n', "is JSON"),
        (": part\n", "no questions"),
        ("# nothing\n", "no analogies and no word pairs"),
    ],
)
def test_unclear_lines_are_named(evaluate, text, message):
    with pytest.raises(ValueError, match=message):
        evaluate(text)


def test_another_encoding_must_be_named(evaluate, vectors, tmp_path):
    assert evaluate(table(), encoding="cp1252").covered == 5
    with pytest.raises(ValueError, match=r"line 4.*encoding="):
        vectors.evaluate(tmp_path / "set.txt")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        pytest.param(
            "word1\tword2\tPOS\tSimLex999\tconc(w1)\tconc(w2)\tconcQ\tAssoc(USF)\tSimAssoc333\tSD(SimLex)",
            "{a}\t{b}\tN\t{r}\t4.1\t4.2\t4\t1.5\t{v}\t0.{k}",
            id="SimLex-999",
        ),
        pytest.param("", "{a}\t{b}\tV\t{r}\t{relation}", id="SimVerb"),
        pytest.param("", "{a}\t{b}\t{r}\t{v}\t7\t6\t1{more}", id="Rare Words"),
        pytest.param("Word 1,Word 2,Human (mean),1,2,3", "{a},{b},{r},{v},7.5,6", id="WordSim set1"),
        pytest.param("#i = identical tokens", "{tag}\t{a}\t{b}\t{r}", id="WordSim by relation"),
        pytest.param(
            "WORD1 WORD2 POS TYPE AVG_SCORE AVG_SCORE_0_10 STD SCORES..",
            "{a} {b} N {relation} {r} {r}e1 0.{k} {v} 5 6{more}",
            id="HyperLex",
        ),
        pytest.param("Mean,Stdev,Term1,Term2,CUI1,CUI2", '{r},0.{k},"{a}","{b}",C{k}1,C{k}2', id="UMNSRS"),
        pytest.param(
            "", "{k}\t{a}\tn\t{b}\tv\t{k} is one of the words in this long line\t{r}\t1\t2", id="SCWS"
        ),
        pytest.param("", "{r} {a} -- {b}", id="Rel-122"),
        ("", "{r}\t{a}\t{b}"),
        ("", "{a}\t{b}\t{low}\t{high}\t{r}"),
        ("", "{a};{r};{b}"),
        ("", "{k},{a},{b},{r}"),
        ("", "{a},{b},{r},note {k}"),
        ("", "{a},,{b},{r}"),
        (",0,1,2", "{k},{a},{b},{r}"),
        ('"x" "y" "z"', '"{k}" "{a}" "{b}" {r}'),
        ("a,b,score_1,score_2,mean_score", "{a},{b},{v},{k},{r}"),
        ("", "{a}\t{b}\t{r}\t{low}\t{high}"),
        ("a,b,mean,spread", "{a},{b},{r},0.{k}"),
        ("id;sd;n_ratings;rating;first;second", "{v};0.{k};9;{r};{a};{b}"),
        ("pair,relation,word_1,word_2,gold", "p{k},{relation},{a},{b},{r}"),
    ],
)
@pytest.mark.parametrize("count", [3, 6])
def test_columns_in_any_number_and_order(tmp_path, header, row, count):
    relations = ["NONE", "SYNONYMS", "ANTONYMS"]
    lines = [
        row.format(
            a=a,
            b=b,
            r=r,
            low=float(r) - 1,
            high=float(r) + 1,
            k=k,
            v=k * 5 % 3,
            relation=relations[k % 3],
            tag="isM"[k % 3],
            more="\t4" * (k % 2),
        )
        for k, (a, b, r) in enumerate(PAIRS[:count])
    ]
    (tmp_path / "set.txt").write_text("\r\n".join([header, *lines]), "utf-8")
    pairs = read_set(tmp_path / "set.txt", "utf-8")
    assert pairs.questions == [[a, b] for a, b, _ in PAIRS[:count]]
    assert pairs.ratings == [float(r) for *_, r in PAIRS[:count]]


@pytest.mark.parametrize(
    "text", ["42 7 3\n7 9 1.5\n", ",x,y,z\n0,42,7,3\n1,7,9,1.5\n", "w1,w2,n,score\n42,7,5,3\n7,9,5,1.5\n"]
)
def test_ids_are_words(tmp_path, text):
    (tmp_path / "set.txt").write_text(text)
    assert read_set(tmp_path / "set.txt", "utf-8")[:2] == ([["42", "7"], ["7", "9"]], [3, 1.5])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("sun\tmoon\ncat\tdog\ncar\troad/sun\n", id="BATS"),
        pytest.param("good better rough\ngood best rough\n", id="MSR questions"),
        pytest.param(
            "good better rough JJ_JJR rougher\ngood best rough JJ_JJS roughest\n", id="MSR with tags"
        ),
        "new york\tbig apple\nlos angeles\tla la\n",
        "sun moon N high\ncat dog N low\n",
        "high sun -- moon\nlow cat -- dog\n",
        "man, king, woman, queen\n",
        "It was very late.\nWe all went home.\n",
        "the 0.1 0.2\ncat 0.4 0.5\n",
        "2 3\nthe 0.1 0.2 0.3\ncat 0.4 0.5 0.6\n",
        ": 0.1 0.2 0.3\ncat 0.4 0.5 0.6\n",
        "the 31\ncat 9\n",
        pytest.param("7\tthe\t31\n2\tcat\t9\n5\tdog\t7\n", id="gensim's Dictionary"),
        pytest.param("".join(f"ant-n\tinsect\tattri\tw{k}-j\n" for k in range(20)), id="BLESS"),
        "cat animal hypernym True\ndog tail part False\n",
    ],
)
def test_a_file_of_another_kind_is_told_which_layouts_are_read(evaluate, text):
    with pytest.raises(ValueError, match=r"two words and a rating.*four words a line"):
        evaluate(text)


def test_mens_lemma_form_is_scored_like_the_plain_one(evaluate):
    tagged = evaluate(table(" ", [(f"{a}-n", f"{b}-j", rating) for a, b, rating in PAIRS]))
    assert tagged.covered == 5
    assert tagged == evaluate(table())

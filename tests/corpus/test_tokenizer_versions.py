"""What version 3 of the rules changes, and that the models of version 2 keep theirs."""

from pathlib import Path

import pytest

import fastcbow
from fastcbow.corpus.tokenizers import RULES
from tests.corpus.spelling_out import read

WHOLE = "don't city's o'clock all's dell's l's y'all d'you c'mon ma'am aujourd'hui ankara'ya xqualcun'altro"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("L'eau coule. Un verre d’eau, jusqu'à l'Œuvre", "l eau coule un verre d eau jusqu à l œuvre"),
        (
            "Dell'acqua c'è un'idea: l'FBI nell'800 qualcun'altro",
            "dell acqua c è un idea l fbi nell 800 qualcun altro",
        ),
        ("s'ha d'anar l'aujourd'hui", "s ha d anar l aujourd'hui"),
        (WHOLE, WHOLE),
        ("جميل جميـــل ـــ", "جميل جميل"),
        ("Москва\u0301 за\u0301мок бѝло ѝ сѐ ѓ с\u0301 cafe\u0301", "москва замок било ѝ сѐ ѓ с\u0301 café"),
        ("м\u02bcясо м’ясо don\u02bct l\u02bceau", "м'ясо м'ясо don't l eau"),
    ],
)
def test_one_spelling_for_each_word(line, words):
    assert read([line]) == [RULES[3]["words"](line)] == [words.split()]


def test_a_stored_model_keeps_its_rules():
    model = fastcbow.load(Path(__file__).parents[1] / "formats" / "model-2.safetensors")
    assert model.tokenize("L'eau за\u0301мок") == ["l'eau", "за\u0301мок"]

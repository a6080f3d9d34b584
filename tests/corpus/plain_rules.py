"""Each version of the `words` tokenizer, character by character. Nothing here comes from the package."""

import functools
import re
import unicodedata

INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)
ENGLISH_ENDINGS = {"s", "d", "t", "m", "ll", "re", "ve", "em", "you", "ye"}
ARTICLES = {"l", "all", "dall", "dell", "nell", "sull", "coll", "quell"}
BEFORE_A_VOWEL = {
    *("c", "d", "j", "m", "n", "s", "t", "v", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu"),
    *("un", "nessun", "ciascun", "qualcun", "alcun", "gl", "agl", "dagl", "degl", "negl", "sugl"),
    *("quest", "quant", "quand", "tutt", "bell", "buon", "sant", "anch", "senz", "mezz"),
    *("dov", "com", "cos", "vent", "trent"),
}
VOWELS = "aeiouyhàáâãäåæèéêëìíîïòóôõöùúûüœ"


def words_of_version_1(line):
    line = unicodedata.normalize("NFC", re.sub("[‘’]", "'", line.replace("\xad", "")))
    kinds = "".join(
        "w" if unicodedata.category(c)[0] in "LMN" else "j" if c in "'_\u200c\u200d" else " " for c in line
    )
    return [
        unicodedata.normalize("NFC", line[m.start() : m.end()].lower())
        for m in re.finditer("w+(jw+)*", kinds)
    ]


@functools.cache
def kind_of(before, character, after):
    scripts = {"·": "[A-\u024f]{2}", '"': "[\u0591-\u05f2]{2}", "\u202f": "[\u1820-\u18aa]{2}"}
    if character in "'_\u200c\u200d՚՛՜՞՟״\u070f\u180e‧˗꞉꞊" or re.fullmatch(
        scripts.get(character, "$^"), before + after
    ):
        return "j"
    if character in "\u3164\uffa0\u20e3":
        return " "
    category = unicodedata.category(character)[0]
    return "m" if category == "M" or character in "׳゛゜" else "w" if category in "LN" else " "


def words_of_version_2(line):
    line = unicodedata.normalize("NFC", re.sub("[‘’]", "'", INVISIBLE.sub("", line)))
    kinds = "".join(map(kind_of, f" {line}", line, f"{line[1:]} "))
    words = (line[m.start() : m.end()].lower() for m in re.finditer("w[wm]*(j[wm]+)*", kinds))
    return [unicodedata.normalize("NFC", re.sub("([iįḭị])\u0307+", r"\1", word)) for word in words]


@functools.cache
def unstressed(word):
    word = "".join(
        character
        for before, character in zip(f" {word}", word, strict=False)
        if not (character in "\u0300\u0301\u030f\u0311" and before in "аеиоуыэюяёєіїъ")
    )
    return unicodedata.normalize(
        "NFC",
        "".join(
            {"ѐ": "е", "ѝ": "и"}.get(character, character)
            if re.match(r"\w", word[place + 1 :]) or re.search(r"\w\w$", word[:place])
            else character
            for place, character in enumerate(word)
        ),
    )


def split_at_elision(word):
    first, _, rest = word.partition("'")
    if not rest or re.match(r"\w*", rest)[0] in ENGLISH_ENDINGS:
        return [word]
    if first in ARTICLES or (first in BEFORE_A_VOWEL and (rest[0] in VOWELS or rest[0].isdecimal())):
        return [first, rest]
    return [word]


def words_of_version_3(line):
    words = words_of_version_2(re.sub("[\u0640\u07fa]", "", line.replace("\u02bc", "'")))
    return [part for word in words for part in split_at_elision(unstressed(word))]

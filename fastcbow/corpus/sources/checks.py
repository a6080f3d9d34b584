"""Judging a text by its start: whether reading it as plain words would give something else than its words."""

import html
import itertools
import re
from collections.abc import Iterable

from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.options import Reading

IF_PLAIN = 'If it is plain text, say so with --format text (format="text" in Python)'
GROUP_BY = "if each row is an event, name its user's or order's column with --group-by (group_by= in Python)"
AS_FILES = f"to read the files, give them as arguments (fastcbow.Files(paths) in Python). {IF_PLAIN}"
_DOCUMENT = re.compile(r"\s*<(\?xml|!doctype|html|doc id=)|\{\\rtf", re.IGNORECASE)
_MARKUP = re.compile(r"</(?!s>)[A-Za-z][\w:]*>|\[\[(?<!\S..)[^\W\d][^\[\]\n,]*\]\]")
_CHARACTERS_FOR_A_TAG = 400
_CODE = re.compile(r"^[ \t]*(import|from \S+ import|def|class|#include|package|return|function|const) ", re.M)
_NAME_OF_CODE_OR_LOG = re.compile(
    r"(?i)(\.(py[ix]?|[ch](pp|c|xx)?|cs|java|kt|scala|go|rs|swift|[cm]?[jt]sx?|s?css|php|rb|p[lm]|lua|r|f90|hs|sql"
    r"|(ba)?sh|vim|el|toml|ya?ml|cfg|ini|conf|md|rst|tex)|\b(Makefile|README|METADATA))(\.[a-z]z2?)?$"
)
_LOG_LINE = re.compile(
    r'[^,;|\t"\n]{0,60}(\d:\d\d:\d\d([.,]\d+)?[^\s,;|]?,? +(?!UTC|[AP]M)\S|\b(INFO|DEBUG|WARN|ERROR)\b[ :\]])'
)
_LABELLED = re.compile(
    r'__label__\S+ |[^\s,;|"]{1,20}[\t,;|]"?(?:[^\s,;|]+,? ){3}\S|([-+]?[01]|pos|neg|spam|ham) ([^\W\d]\S* ){2}'
)
_PATH = re.compile(r"(?i)([^ ]*|[^ ]*[/\\].*)\.(txt|csv|tsv|jsonl?|xml|parquet|gz|bz2|xz|zst|zip)\s*$")
_BETWEEN_IDS = re.compile(r"[\s,;|]+")
_ID = re.compile(r"(?=.*(?:\d|[a-z][A-Z]|\w[-./:#+@&=]+\w))[\w./:#+@&=-]+", re.ASCII)
# Runs longer than real words: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{6,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14,}")
_SENTENCE_END = re.compile(r"""[.!?。！？।؟]["'”’»)\] ]*$""")

_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>"  # so that "a <b and c> d" is no tag
_HIDDEN = re.compile(r"<(script|style)\b[^<>]*>[^<]*(?:<(?!/?\1)[^<]*)*</\1>|<![-dD][^<>]*>", re.IGNORECASE)
_BLOCK_TAG = re.compile(
    r"</?(?:[bh]r|p|div|h[1-6]|[oud]l|li|d[dt]|t[dhr]|table|tbody|thead|blockquote|pre|center|html|head|body|title"
    rf"|meta|link|section|article|header|footer|nav|main|figure|figcaption|iframe){_ATTRIBUTES}",
    re.IGNORECASE,
)
_INLINE_TAG = re.compile(
    r"<(?:[abisuq]|em|strong|span|font|code|tt|kbd|small|big|su[bp]|strike|del|ins|mark|cite|abbr|img|label|o:p)"
    rf"""{_ATTRIBUTES}|</[a-z][\w:]*>|<[a-z][\w:]*\s+[\w:-]+=["'][^<>]*>""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")
_WRITTEN_BREAK = re.compile(r"\\(?:r\\n|n(?!(?:u|eq|abla|ewcommand)\b))(?:\\t)*")  # but for LaTeX's commands


def judges_words(read_options: Reading) -> bool:
    """Whether the user has left it to us what the words of a text are."""
    return read_options.tokenizer is None and read_options.format != "text"


def without_html(text: str) -> str:
    """Without HTML's tags and entities, and with a line end for a written \\n."""
    if "<" in text:
        text = _INLINE_TAG.sub(" ", _BLOCK_TAG.sub("\n", _HIDDEN.sub(" ", text)))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
    return _WRITTEN_BREAK.sub("\n", text) if "\\" in text else text


def _most_lines(pattern: re.Pattern[str], head: str) -> str | None:
    """The first of the lines that start with the pattern, if nearly all do."""
    lines = list(filter(None, head.split("\n", 20)[:20]))
    found = list(filter(pattern.match, lines))
    return found[0][:40] if len(found) > max(1, 0.8 * len(lines)) else None


def is_code_or_log(head: str, name: str) -> bool:
    """These are read as they are, though they may look like tables, markup or ids."""
    is_log = _LOG_LINE.match(head) and _most_lines(_LOG_LINE, head)
    is_named_log = re.search(r"(?i)\.log\b", name[-24:]) and re.search(r"\d:\d\d", head[:2048])
    return bool(is_log or is_named_log or _NAME_OF_CODE_OR_LOG.search(name[-24:]))


def refuse_syntax(head: str, name: str) -> None:
    """Markup, paths, and lines that start with a label."""
    if is_code_or_log(head, name):
        return
    tags = len(_MARKUP.findall(head)) if "</" in head or "[[" in head else 0
    is_dense = tags > max(2, len(head) / _CHARACTERS_FOR_A_TAG) and not _CODE.search(head)
    if is_dense or _DOCUMENT.match(head) or (tags and name.lower().endswith((".html", ".htm", ".xml"))):
        raise ValueError(f"{name} is markup or a web page, whose tags would be words; strip them. {IF_PLAIN}")
    if path := _most_lines(_PATH, head):
        raise ValueError(f"{name} is a list of paths, such as {path!r}; {AS_FILES}")
    if line := _most_lines(_LABELLED, head):
        raise ValueError(
            f"{name} has a label on each line, as in {line!r}, which would be a word; take the labels "
            f"off, or add a header and name the column of text with --field (field= in Python). {IF_PLAIN}"
        )


def _share_of_ids(text: str) -> float:
    tokens = _BETWEEN_IDS.split(text.strip())
    return len(list(filter(_ID.fullmatch, tokens))) / len(tokens) if len(tokens) > 3 else 0


def refuse_unspaced(text: str, name: str) -> None:
    runs = [] if text.isascii() else _UNSPACED.findall(text)
    if sum(map(len, runs)) > 0.3 * len(text):
        raise ValueError(
            f"{name} is written without spaces, so whole phrases such as {runs[0][:20]!r} would be words; pass a "
            "word segmenter as tokenizer= in Python, or put spaces between the words, or pass --tokenizer words"
        )


def judged_unit(head: str, name: str, read_options: Reading) -> str:
    """The unit for this text, which is refused if the tokenizer "words" would glue its words or change its ids."""
    if judges_words(read_options) and not is_code_or_log(head, name):
        refuse_unspaced(head[:2048], name)
        if _share_of_ids(head[-400:]) > 0.3 and _share_of_ids(head) > 0.7 and not _CODE.search(head):
            for token in filter(_ID.fullmatch, dict.fromkeys(_BETWEEN_IDS.split(head))):
                if BUILT_IN["words"](token) != [token.lstrip("-")]:
                    raise ValueError(
                        f"{name} holds ids such as {token[:40]!r}, which would be cut up or lose their case; with "
                        'spaces between them, --tokenizer whitespace (tokenizer="whitespace" in Python) keeps them '
                        "whole. If they are words, pass --tokenizer words"
                    )
    return read_options.unit or ("paragraph" if _is_wrapped(head) and not _LOG_LINE.match(head) else "line")


def _are_names(cells: list[str]) -> bool:
    """Those of products or films recur whole. Baskets may too, but are made of far fewer words than there are rows."""
    distinct = set(cells)
    names = [cell for cell in distinct if cell[0].isupper() and cell.count(" ") < 7 and not is_sentence(cell)]
    words = set(_BETWEEN_IDS.split(" ".join(names).lower()))
    return max(50, 0.8 * len(distinct)) < min(len(names), len(words)) and len(distinct) < 0.9 * len(cells)


def refuse_single_items(values: list[str], name: str, read_options: Reading) -> None:
    """A few cells of such a column have a space, as in BANK CHARGES."""
    if read_options.unit == "line" or read_options.format == "text" or callable(read_options.tokenizer):
        return
    cells = [value[:100].strip() for value in values[:1000] if value.strip()]
    several = sum(bool(_BETWEEN_IDS.search(cell) or _UNSPACED.search(cell)) for cell in cells)
    are_single = len(cells) > 3 and several <= min(len(cells) // 5, 1 + len(cells) // 50)
    if are_single or (read_options.field and _are_names(cells)):
        raise ValueError(
            f"{name} has a single item in each row, such as {cells[0][:40]!r}, so none has a neighbour; {GROUP_BY}. "
            "If the rows are text, pass --unit line"
        )


def is_sentence(text: str) -> bool:
    """Names of products have spaces too, but mostly capitals."""
    return sum(map(str.islower, text.split(" ", 20))) >= 3


def are_paragraphs(items: Iterable[object], read_options: Reading) -> bool:
    """Whether the items of a field's lists are sentences or more, and not tokens."""
    texts, are_judged = [item for item in items if isinstance(item, str)], judges_words(read_options)
    prose = {text for text in texts if text.count(" ") > 10 or (are_judged and is_sentence(text))}
    prose |= {text for text in texts if _SENTENCE_END.search(text[-8:]) and (" " in text or len(text) > 15)}
    return sum(len(text) for text in texts if text in prose) > sum(map(len, texts)) / 2


def _is_wrapped(head: str) -> bool:
    """Whether most lines stop in mid-sentence, where the next word would not have fitted."""
    pairs = list(filter(all, itertools.pairwise(map(str.rstrip, head.split("\n" if "\n" in head else "\r")))))
    if len(pairs) < 4 or not 30 <= (width := sorted(len(a) for a, _ in pairs)[len(pairs) * 9 // 10]) <= 140:
        return False
    is_prose, pairs = head.count(", ") + head.count(". ") > len(pairs) / 5, pairs[:: 1 + len(pairs) // 60]
    width -= 10 * (is_prose and len(pairs) >= 8)  # people wrap less evenly than programs do
    full = [a for a, b in pairs if len(a) + len(b.split()[0]) >= width and not _SENTENCE_END.search(a[-4:])]
    if len(full) <= 0.65 * len(pairs) or _share_of_ids(head[-200:]) > 0.7:
        return False
    # Walks and sessions of one length have even lines too.
    lengths = [len(line.split()) for line in full]
    return is_prose or (len(pairs) >= 8 and max(map(lengths.count, lengths)) < 0.8 * len(full))

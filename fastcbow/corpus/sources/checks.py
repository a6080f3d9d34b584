"""One verdict on a text, from measures of its start: prose, items, a table, or none of these.

What is clear is read. The rest is refused, with an option that reads it. `judge` tries the tests in order.
"""

import itertools
import re
from collections.abc import Sequence

from fastcbow.corpus.items import split_items
from fastcbow.corpus.tokenization import ModelReading
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.options import Reading

from . import table_shapes
from .measures import LEADING_TIME_CODE, TIME_CODE_LINE, Sample, is_word, recurring_share, share
from .protocol import Reader, Verdict

IF_PLAIN = 'If it is plain text, say so with --format text (format="text" in Python)'
IF_WORDS = 'If it is prose, pass --tokenizer words (tokenizer="words" in Python)'
GROUP_BY = "if each row is an event, name its user's or order's column with --group-by (group_by= in Python)"
SEPARATOR = "if each row is a basket, name the sign between its items with --separator (separator= in Python)"
WALKS = "if each row is an edge of a graph, pass --walks (fastcbow.Walks in Python)"
AS_FILES = f"to read the files, give them as arguments (fastcbow.Files(paths) in Python). {IF_PLAIN}"

# In the order in which they are tried: a name may hold a comma, but hardly a tab or a bar.
_SEPARATORS = ("\t", "|", "::", "=>", "->", "→", ";", "><", ">", "^", "~", ",", "、", "；", "，", "،")
_PADDINGS = ("-1", "NaN", "nan", "NA", "None", "NULL", "null")
_ENOUGH_PIECES = 50

_NAME_OF_CODE = re.compile(
    r"(?i)(\.(py[ix]?|[ch](pp|c|xx)?|cs|java|kt|scala|go|rs|swift|[cm]?[jt]sx?|s?css|php|rb|p[lm]|lua|r|f90|hs|sql"
    r"|(ba)?sh|vim|el|toml|ya?ml|cfg|ini|conf|md|rst|tex)|\b(Makefile|README|METADATA))(\.[a-z]z2?)?$"
)
_LINE_OF_CODE = re.compile(
    r"(?m)^[ \t]*(import|from \S+ import|def|class|#include|package|return|function|const) "
)
_DOCUMENT_START = re.compile(r"\s*<(\?xml|!doctype|html|doc id=)|\{\\rtf", re.IGNORECASE)
_TAG = re.compile(r"</(?!s>)[A-Za-z][\w:]*>|\[\[(?<!\S..)[^\W\d][^\[\]\n,]*\]\]")
_PATH = re.compile(r"(?i)([^ ]*|[^ ]*[/\\].*)\.(txt|csv|tsv|jsonl?|xml|parquet|gz|bz2|xz|zst|zip)\s*$")
_LABELLED = re.compile(
    r"__label__\S+ "
    rf'|(?!(?:{table_shapes.LINE_MARK.pattern})\t)[^\s,;|"]{{1,20}}[\t,;|]"?(?:[^\s,;|]+,? ){{3}}\S'
    r"|([-+]?[01]|pos|neg|spam|ham) ([^\W\d]\S* ){2}"
)
_MEASUREMENT = re.compile(r"-?\d+\.\d{3,}(e[-+]?\d+)?")
_START_AND_END = re.compile(r"\d:\d\d\.\d+,\d+:\d\d")
_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
# Runs longer than real words: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer.
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{6,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{14,}")
_IN_BRACKETS = re.compile(r"\s*(\[[^\[\]]*\]|\{[^{}]*\})\s*")
_LONG_RUN = re.compile(r"(?<!\S)[A-Za-z*-]{30,}(?!\S)")

# What is taken out of a text before it is split.
_TIME_CODES = re.compile(
    rf"(?m)^(?:[ \t]*\d+[ \t]*|WEBVTT.*|(?=[^\n]{{0,120}}$)(?:{TIME_CODE_LINE.pattern}))\r?$"
)
_LEADING_TIME_CODES = re.compile(rf"(?m)^(?:{LEADING_TIME_CODE.pattern})")
_BRACKETS = re.compile(r"(?m)^[ \t]*[\[{]|[\]}](?=[ \t\r]*$)")
_ANGLE_BRACKETS = re.compile(r"(?m)^[ \t]*<|>(?=[ \t\r]*$)")  # Stack Exchange writes tags as <c#><sql>
_POINT_ZERO = re.compile(r"(?<=\d)\.0(?![\w.])")


def judges_words(read_options: Reading) -> bool:
    """Whether the user has left it to us what the tokens of a text are."""
    return read_options.tokenizer is None and read_options.separator is None and read_options.format != "text"


def judge(text: str, name: str, read_options: Reading, *, are_cells: bool = False) -> Verdict:
    """Give the verdict on the start of a file, or with `are_cells` on the first values of a field."""
    sample = Sample(text)
    verdict = _verdict(sample, name, read_options, are_cells)
    if read_options.unit:
        return verdict._replace(unit=read_options.unit)
    may_be_wrapped = verdict.kind in ("prose", "text") and not verdict.noise
    if may_be_wrapped and sample.is_wrapped and not sample.time_stamped and sample.words > 0.3:
        return verdict._replace(unit="paragraph", reason=f"{verdict.reason}, in wrapped paragraphs")
    return verdict


def among_prose(verdict: Verdict, text: str) -> Verdict:
    """The verdict on a file that follows prose. One that starts as prose may go on with figures or an attachment."""
    if verdict.kind == "sequences":
        return Verdict("prose", "its long runs of letters never recur, and get no vector", unit=verdict.unit)
    if verdict.kind not in ("items", "table"):
        return verdict
    start = Sample("\n".join(Sample(text).all_lines[:5]))
    separator = verdict.separator or " "
    is_separated = separator != " " and share(lambda line: separator in line, start.lines) > 0.3
    if start.words > 0.5 and not is_separated:
        return Verdict("prose", "it starts as prose", unit=verdict.unit)
    return verdict


def judge_layout(text: str, read_options: Reading) -> Verdict | None:
    """The verdict on strings that turn out to be a table's rows, markup, paths or labelled lines."""
    sample = Sample(text)
    if read_options.separator or _code_or_log(sample, "") or _subtitles(sample):
        return None
    return _layout(sample, "")


def _verdict(sample: Sample, name: str, options: Reading, are_cells: bool) -> Verdict:
    judges_layout = not are_cells and options.format != "text"
    if separator := options.separator:
        others = tuple(sign for sign in table_shapes.DELIMITERS if sign != separator)
        table = table_shapes.delimited_table(sample.text, others) if judges_layout else None
        if table and not all(separator in cell for cell in table.first_row[:-1]):
            return _table(table)
        return _items(sample, separator, "as the option separator says")
    if options.format == "text":
        return Verdict("text", "as the option format says")

    verdict = _code_or_log(sample, name)
    if judges_words(options):
        verdict = verdict or _subtitles(sample)
    if judges_layout:
        verdict = verdict or _layout(sample, name)
    if judges_layout and options.tokenizer is None and not verdict:
        table = table_shapes.spaced_table(sample) or table_shapes.pairs(sample)
        verdict = _table(table) if table else None
    # A model of items that were given as lists or as events may be shown baskets.
    is_like_lists = isinstance(options, ModelReading) and options.tokenizer == "whitespace"
    if options.tokenizer is None or is_like_lists:
        verdict = verdict or _separated_items(sample)
    if options.tokenizer is not None:
        return verdict or Verdict("text", "split by the tokenizer that was given")
    verdict = verdict or _unspaced(sample) or _spaced_items(sample)
    return verdict or Verdict("prose", f"{sample.words:.0%} of its first pieces are ordinary words")


def _code_or_log(sample: Sample, name: str) -> Verdict | None:
    """These are read as they are, though they may look like tables, markup or ids."""
    if _NAME_OF_CODE.search(name[-24:]):
        return Verdict("prose", "its name is that of code or documentation")
    is_named_log = re.search(r"(?i)\.log\b", name[-24:]) and re.search(r"\d:\d\d", sample.text[:2048])
    is_stamped = sample.time_stamped > 0.7 and sample.time_codes < 0.2 and sample.leading_time_codes < 0.5
    are_events = is_stamped and sample.words < 0.03 and table_shapes.spaced_table(sample)
    if is_named_log or (is_stamped and not are_events):
        return Verdict("prose", "its lines start with times, as in a log or a chat")
    return None


def _subtitles(sample: Sample) -> Verdict | None:
    if not 0.15 <= sample.time_codes <= 0.6:
        if sample.leading_time_codes > 0.6 and sample.words > 0.2:
            return Verdict(
                "prose", "its lines start with time codes, which are left out", noise=(_LEADING_TIME_CODES,)
            )
        return None
    reason = (
        f"{sample.time_codes:.0%} of its first lines are time codes, which are left out with their counters"
    )
    return Verdict("prose", reason, noise=(_TIME_CODES,))


def _table(table: table_shapes.Table) -> Verdict:
    reason = f"its rows have {len(table.first_row)} cells, and {table.reason}"
    return Verdict("table", reason, separator=table.delimiter, first_row=tuple(table.first_row))


def _layout(sample: Sample, name: str) -> Verdict | None:
    """A table, markup, paths, or lines that start with a label."""
    if table := table_shapes.delimited_table(sample.text):
        return _table(table)
    text = sample.text
    tags = len(_TAG.findall(text)) if "</" in text or "[[" in text else 0
    is_dense = tags > max(2, len(text) / 400) and not _LINE_OF_CODE.search(text)
    if is_dense or _DOCUMENT_START.match(text) or (tags and name.lower().endswith((".html", ".htm", ".xml"))):
        return Verdict("other", f"is markup or a web page, whose tags would be words; strip them. {IF_PLAIN}")
    if share(_START_AND_END.search, sample.all_lines[-20:]) > 0.6:
        cure = "convert it to SRT, or save only its text"
        return Verdict(
            "other", f"has time codes among other fields on each line, as subtitles do; {cure}. {IF_PLAIN}"
        )
    lines = sample.all_lines[:20]
    if _nearly_all_match(_PATH, lines):
        return Verdict("other", f"is a list of paths, such as {lines[0][:40]!r}; {AS_FILES}")
    if _nearly_all_match(_LABELLED, lines) and not _separated_items(sample):
        cure = (
            "take the labels off, or add a header and name the column of text with --field (field= in Python)"
        )
        problem = f"has a label on each line, as in {lines[0][:40]!r}, which would be a word"
        return Verdict("other", f"{problem}; {cure}. {IF_PLAIN}")
    return None


def _nearly_all_match(pattern: re.Pattern[str], lines: list[str]) -> bool:
    """Whether there are several lines, and over four fifths start with the pattern. It stops once that fails."""
    misses = itertools.filterfalse(pattern.match, lines)
    allowed = (len(lines) - 1) // 5
    return len(lines) > 1 and len(list(itertools.islice(misses, allowed + 1))) <= allowed


def _separated_items(sample: Sample) -> Verdict | None:
    """Items with a sign between them. Prose has such signs too, but with a space after, between longer parts."""
    least_count = max(2, 0.3 * len(sample.all_lines), len(sample.text) / 150)
    for separator in _SEPARATORS:
        is_frequent = separator in sample.text and sample.text.count(separator) >= least_count
        if not is_frequent or _is_between_clauses(sample, separator):
            continue
        if reason := _why_items(sample, separator):
            return _items(sample, separator, reason)
    return None


def _is_between_clauses(sample: Sample, separator: str) -> bool:
    """Whether a comma or semicolon plainly is punctuation. This spares prose the slower look."""
    count = sample.text.count(separator)
    is_spaced = separator in ",;" and sample.text.count(f"{separator} ") > 0.75 * count
    if not is_spaced:
        return False
    if sample.sentences > 0.5:
        return True
    parts = f"{separator} ".join(sample.lines).split(f"{separator} ")
    return len(sample.pieces) > 4 * count and recurring_share(parts) < 0.5


def _why_items(sample: Sample, separator: str) -> str | None:
    """Say why the pieces between these signs are items, or return None if they are not."""
    found = sample.separation(separator)
    if found.lines < 0.3 or found.pieces < 4:
        return None
    is_tight = found.tight > 0.9
    # Some names are as long as sentences, or end as those do. They count only if nearly all recur.
    are_like_sentences = found.words > 6 or sample.sentences > 0.5
    if are_like_sentences and (found.recurring < 0.8 or found.clauses > 0.3 or not is_tight):
        return None
    if found.recurring >= 0.5 and found.moving >= 0.3 and (is_tight or found.pieces >= 20):
        return f"{found.recurring:.0%} of the first pieces between them recur"

    # Those of a large catalogue hardly recur in a sample, so their form must show it.
    if len(sample.lines) < 2 or not separator.isascii() or sample.sentences > 0.2:
        return None
    if found.clauses > 0.4 and found.recurring < 0.15:
        return None
    are_short = found.words <= 2 or found.pieces >= _ENOUGH_PIECES
    are_several = found.lines >= 0.6 and found.per_line >= 2.2
    if (
        is_tight
        and are_short
        and are_several
        and not (_unspaced(sample) or _LINE_OF_CODE.search(sample.text))
    ):
        return "no space follows it, and the pieces are short"
    is_list = found.lines >= 0.7 and found.pieces >= _ENOUGH_PIECES and found.per_line >= 3
    have_fixed_parts = found.same_width > 0.9 and found.per_line < 5  # as addresses have
    if is_list and found.words <= 2.5 and not have_fixed_parts:
        return f"the pieces between them have {found.words:.1f} words on average"
    return None


def _items(sample: Sample, separator: str, reason: str) -> Verdict:
    """The verdict on items, with what stands among them that is none: brackets, padding or a header."""
    noise = []
    if separator == "><":
        noise.append(_ANGLE_BRACKETS)
    elif share(_IN_BRACKETS.fullmatch, sample.lines) > 0.9:
        noise.append(_BRACKETS)
    rows = [split_items(line, separator) for line in sample.lines[:200]]
    padding = _padding(rows)
    are_partly_floats = _are_partly_floats({item for row in rows[:-1] for item in row if item != padding})
    if _has_numbered_header(rows, is_from_pandas=are_partly_floats):
        noise.append(re.compile(rf"(?m)^{re.escape(sample.lines[0])}(?=\r?$)"))
        reason += "; the first line only numbers the columns"
    if padding:
        noise.append(re.compile(rf"(?m)(?:[ \t,;|]{{1,3}}{padding})+(?=[ \t\r]*$)"))
        reason += f"; the {padding} at the end of a line is padding"
    if are_partly_floats:
        noise.append(_POINT_ZERO)
        reason += "; ids such as 71.0 are read as 71"
    return Verdict("items", reason, separator, noise=tuple(noise))


def _padding(rows: Sequence[list[str]]) -> str | None:
    """What fills the rows to one width and stands nowhere else, such as -1 or NaN."""
    rows = rows[:-1]  # the last may be cut short
    if len({len(row) for row in rows}) > 1:
        return None
    for padding in _PADDINGS:
        ends = [row[row.index(padding) :] for row in rows if padding in row]
        if ends and all(set(end) == {padding} for end in ends):
            return padding
    return None


def _are_partly_floats(items: set[str]) -> bool:
    """Whether all are whole numbers, in two spellings. pandas writes 71.0 in each column that has a gap."""
    floats = {item for item in items if item.endswith(".0")}
    return 0 < len(floats) < len(items) and all(item.removesuffix(".0").isdecimal() for item in items)


def _has_numbered_header(rows: Sequence[list[str]], is_from_pandas: bool) -> bool:
    """Whether the first row is like item1,item2,item3 or 0,1,2. Above items of that form it may be a basket."""
    if len(rows) < 2 or len(rows[0]) < max(2, *map(len, rows)):
        return False
    stem = rows[0][0].rstrip("01")
    numberings = [[f"{stem}{first + k}" for k in range(len(rows[0]))] for first in (0, 1)]
    is_like_header = re.compile(rf"{re.escape(stem)}\d+").fullmatch
    may_be_items = any(is_like_header(item) for row in rows[1:] for item in row)
    return rows[0] in numberings and (is_from_pandas or not may_be_items)


def _unspaced(sample: Sample) -> Verdict | None:
    """Text whose pieces are too long to be words, and do not recur as names would."""
    text = " ".join(sample.lines)[:4096]
    if not text.isascii():
        runs = _HAN_OR_KANA.findall(text)
        length = sum(map(len, runs))
        is_verse = len(runs) >= 20 and length >= max(3 * len(runs), 0.5 * len(text))
        runs = runs if is_verse else UNSPACED.findall(text)
        if sum(map(len, runs)) > 0.3 * len(text) and recurring_share(text.split()) < 0.5:
            return Verdict("other", unspaced_problem(runs[0]))
    runs = _LONG_RUN.findall(text) if len(text) > 12 * text.count(" ") else []
    if (
        min(len(runs), len(sample.lines)) > 3
        and sum(map(len, runs)) > 0.35 * len(text)
        and recurring_share(runs) < 0.5
    ):
        return Verdict(
            "sequences",
            f"is mostly long runs of letters, such as {runs[0][:30]!r}, as in FASTA; write each sequence on one line "
            "as its k-mers with spaces between them, without the headers, or pass such lists of k-mers in Python. "
            f"{IF_PLAIN}",
        )
    return None


def unspaced_problem(phrase: str) -> str:
    """Say what is wrong with a script that has no spaces, and what to do."""
    return (
        f"is written without spaces, so whole phrases such as {phrase[:20]!r} would be words; pass a word segmenter "
        "as tokenizer= in Python, or put spaces between the words, or pass --tokenizer words"
    )


def _spaced_items(sample: Sample) -> Verdict | None:
    """Items with spaces between them: ids, or names that stand in no order."""
    if sample.words < 0.2:
        return _spaced_ids(sample)
    if sample.punctuated >= 0.01 or len(sample.measured_pieces) < _ENOUGH_PIECES:
        return None
    are_names = sample.names_with_signs >= 0.05 or sample.capitalised > 0.8
    if are_names and not sample.has_word_order:
        return _items(sample, " ", "its pieces have signs or capitals, and stand in no order as words do")
    return None


def _spaced_ids(sample: Sample) -> Verdict | None:
    """The verdict on a text with hardly any ordinary words."""
    pieces = sample.measured_pieces
    is_enough = len(pieces) >= _ENOUGH_PIECES
    repeats = len(sample.all_lines) / len(sample.lines)
    has_several_lines = len(sample.all_lines) > 1 and len(pieces) * repeats >= 4
    if not (is_enough or has_several_lines):
        return None
    if sample.punctuated > 0.2 or sample.sentences > 0.5 or _LINE_OF_CODE.search(sample.text):
        return None
    if is_enough and share(_MEASUREMENT.fullmatch, pieces) > 0.8 and recurring_share(sample.pieces) < 0.2:
        problem = f"is mostly decimal numbers such as {pieces[-2]!r}, as in a file of vectors, and no corpus"
        return Verdict("other", f"{problem}. If they are ids, pass --separator ' ' (separator= in Python)")
    reason = f"{1 - sample.words:.0%} of the first pieces are no words"
    # Numbers may turn out to have signs or letters further on.
    if _has_ids_that_would_change(sample) or (is_enough and all(map(str.isdigit, pieces))):
        return _items(sample, " ", reason)
    return Verdict("items", reason)


def _has_ids_that_would_change(sample: Sample) -> bool:
    """Whether the tokenizer "words" would cut up or respell a piece that is no word."""
    ids = [piece.rstrip(",.;:!?") for piece in dict.fromkeys(sample.pieces) if not is_word(piece)]
    return BUILT_IN["words"].rewrite("\n".join(ids)) != "\n".join(ids)


def accept(verdict: Verdict, text: str, name: str, reader: Reader) -> None:
    """Raise unless the text can be read, and split like all before it. The first text decides how that is."""
    if verdict.kind in ("other", "sequences"):
        raise ValueError(f"{name} {verdict.reason}")
    tokenization = reader.tokenization
    may_change = reader.verdict is None and reader.is_for_training
    if isinstance(reader.options, ModelReading):
        may_change &= reader.options.like.name == "whitespace" and not tokenization.separator
    if may_change and verdict.separator:
        reader.tokenization = tokenization.with_separator(verdict.separator)
    elif reader.is_for_training and not reader.options.separator:
        _check_same_kind(verdict, Sample(text), name, reader)
    if reader.verdict is None and text.strip():
        reader.verdict = verdict


def _check_same_kind(verdict: Verdict, sample: Sample, name: str, reader: Reader) -> None:
    """A small file shows too little to be judged alone, so only a clear difference is refused."""
    own = reader.tokenization
    before = "the model's text was" if isinstance(reader.options, ModelReading) else "the text before it is"
    if own.name == "words" and verdict.separator:
        items = [item for line in sample.lines for item in split_items(line, verdict.separator)]
        if changed := next((item for item in items if BUILT_IN["words"](item) != [item]), None):
            option = f"--separator {verdict.separator!r} (separator= in Python)"
            if verdict.separator == " ":
                option = '--tokenizer whitespace (tokenizer="whitespace" in Python)'
            raise ValueError(
                f"{name} holds ids or items such as {changed[:40]!r}, which would be cut up or lose their case, since "
                f"{before} split into words. If all of it is items, pass {option}. {IF_WORDS}"
            )
    if own.name == "whitespace" and (own.separator or reader.options.tokenizer is None):
        separator = own.separator or " "
        is_prose = (
            verdict.kind in ("prose", "text")
            and len(sample.pieces) >= _ENOUGH_PIECES
            and sample.punctuated > 0.05
        )
        if (verdict.separator or separator) != separator or (is_prose and sample.sentences > 0.5):
            raise ValueError(
                f"{name} is {verdict}, but {before} items with {separator!r} between them; pass only one kind, or "
                f"say how to split all of it with --separator (separator= in Python). {IF_WORDS}"
            )

"""One verdict on a text, from measures of its start: prose, items, a table, or none of these.

What is clear is read. The rest is refused, with an option that reads it. `judge` tries the tests in order.
"""

import itertools
import re

from fastcbow.corpus.tokenization import ModelReading
from fastcbow.options import Reading

from . import cures, item_shapes, table_shapes
from .measures import LEADING_TIME_CODE, TIME_CODE_LINE, Sample, share
from .protocol import Verdict
from .unspaced import unspaced_verdict

_NAME_OF_CODE = re.compile(
    r"(?i)(\.(py[ix]?|[ch](pp|c|xx)?|cs|java|kt|scala|go|rs|swift|[cm]?[jt]sx?|s?css|php|rb|p[lm]|lua|r|f90|hs|sql"
    r"|(ba)?sh|vim|el|toml|ya?ml|cfg|ini|conf|md|rst|tex)|\b(Makefile|README|METADATA))(\.[a-z]z2?)?$"
)
_DOCUMENT_START = re.compile(r"\s*<(\?xml|!doctype|html|doc id=)|\{\\rtf", re.IGNORECASE)
_TAG = re.compile(r"</(?!s>)[A-Za-z][\w:]*>|\[\[(?<!\S..)[^\W\d][^\[\]\n,]*\]\]")
_PATH = re.compile(r"(?i)([^ ]*|[^ ]*[/\\].*)\.(txt|csv|tsv|jsonl?|xml|parquet|gz|bz2|xz|zst|zip)\s*$")
_LABELLED = re.compile(
    r"__label__\S+ "
    rf'|(?!(?:{table_shapes.LINE_MARK.pattern})\t)[^\s,;|"]{{1,20}}[\t,;|]"?(?:[^\s,;|]+,? ){{3}}\S'
    r"|([-+]?[01]|pos|neg|spam|ham) ([^\W\d]\S* ){2}"
)
_START_AND_END = re.compile(r"\d:\d\d\.\d+,\d+:\d\d")

# What is taken out of a text before it is split.
_TIME_CODES = re.compile(
    rf"(?m)^(?:[ \t]*\d+[ \t]*|WEBVTT.*|(?=[^\n]{{0,120}}$)(?:{TIME_CODE_LINE.pattern}))\r?$"
)
_LEADING_TIME_CODES = re.compile(rf"(?m)^(?:{LEADING_TIME_CODE.pattern})")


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
        return item_shapes.items_verdict(sample, separator, "as the option separator says")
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
        verdict = verdict or item_shapes.separated_items(sample)
    if options.tokenizer is not None:
        return verdict or Verdict("text", "split by the tokenizer that was given")
    verdict = verdict or unspaced_verdict(sample) or item_shapes.spaced_items(sample)
    return verdict or Verdict("prose", f"{sample.words:.0%} of its first pieces are ordinary words")


def _code_or_log(sample: Sample, name: str) -> Verdict | None:
    """The verdict on code and logs, which are read as prose though they may look like tables, markup or ids."""
    if _NAME_OF_CODE.search(name[-24:]):
        return Verdict("prose", "its name is that of code or documentation")
    is_named_log = re.search(r"(?i)\.log\b", name[-24:]) and re.search(r"\d:\d\d", sample.text[:2048])
    is_stamped = sample.time_stamped > 0.7 and sample.time_codes < 0.2 and sample.leading_time_codes < 0.5
    are_events = is_stamped and sample.words < 0.03 and table_shapes.spaced_table(sample)
    if is_named_log or (is_stamped and not are_events):
        return Verdict("prose", "its lines start with times, as in a log or a chat")
    return None


def _subtitles(sample: Sample) -> Verdict | None:
    """Prose with time codes, on lines of their own or before the words."""
    if 0.15 <= sample.time_codes <= 0.6:
        lines = f"{sample.time_codes:.0%} of its first lines"
        reason = f"{lines} are time codes, which are left out with their counters"
        return Verdict("prose", reason, noise=(_TIME_CODES,))
    if sample.leading_time_codes > 0.6 and sample.words > 0.2:
        reason = "its lines start with time codes, which are left out"
        return Verdict("prose", reason, noise=(_LEADING_TIME_CODES,))
    return None


def _table(table: table_shapes.Table) -> Verdict:
    reason = f"its rows have {len(table.first_row)} cells, and {table.reason}"
    return Verdict("table", reason, separator=table.delimiter, first_row=tuple(table.first_row))


def _layout(sample: Sample, name: str) -> Verdict | None:
    """A table, markup, paths, or lines that start with a label."""
    if table := table_shapes.delimited_table(sample.text):
        return _table(table)
    text = sample.text
    tags = len(_TAG.findall(text)) if "</" in text or "[[" in text else 0
    is_dense = tags > max(2, len(text) / 400) and not sample.has_code
    if is_dense or _DOCUMENT_START.match(text) or (tags and name.lower().endswith((".html", ".htm", ".xml"))):
        return Verdict(
            "other", f"is markup or a web page, whose tags would be words; strip them. {cures.IF_PLAIN}"
        )
    if share(_START_AND_END.search, sample.all_lines[-20:]) > 0.6:
        cure = "convert it to SRT, or save only its text"
        return Verdict(
            "other",
            f"has time codes among other fields on each line, as subtitles do; {cure}. {cures.IF_PLAIN}",
        )
    lines = sample.all_lines[:20]
    if _nearly_all_match(_PATH, lines):
        return Verdict("other", f"is a list of paths, such as {lines[0][:40]!r}; {cures.AS_FILES}")
    if _nearly_all_match(_LABELLED, lines) and not item_shapes.separated_items(sample):
        cure = (
            "take the labels off, or add a header and name the column of text with --field (field= in Python)"
        )
        problem = f"has a label on each line, as in {lines[0][:40]!r}, which would be a word"
        return Verdict("other", f"{problem}; {cure}. {cures.IF_PLAIN}")
    return None


def _nearly_all_match(pattern: re.Pattern[str], lines: list[str]) -> bool:
    """Whether there are several lines, and over four fifths start with the pattern. It stops once that fails."""
    misses = itertools.filterfalse(pattern.match, lines)
    allowed = (len(lines) - 1) // 5
    return len(lines) > 1 and len(list(itertools.islice(misses, allowed + 1))) <= allowed

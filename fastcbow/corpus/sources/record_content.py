"""Making text or rows of tokens of the values in one field."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastcbow.options import Reading

from . import accepting, cells, checks, cleaning, cures, printed_lists, text
from .fields import Fields
from .protocol import Content, Place, Reader, Records, TokenRows, Verdict
from .records import check_length, tidied, utf8_of

_END = b"\xff"  # marks the end of a record for a while, since UTF-8 never has this byte


def record_content(batches: Iterable[Records], fields: Fields, reader: Reader) -> Content:
    """The text or the tokens in the records of one file or table. With `group_by`, the records themselves."""
    if group_by := reader.options.group_by:
        reader.verdict = Verdict("table", f"the rows with the same {group_by!r} are one sequence of items")
        yield from batches
        return
    column = _Column(fields.name, reader)
    records = 0
    empty_before = reader.empty_records
    for columns, place in batches:
        if reader.id_field and reader.ids is not None:
            reader.ids += _ids(columns[-1], reader.options, place)
        records += len(columns[0])
        yield from column.content(columns[0], place)
    fields.check_text_is_not_elsewhere(records, reader.empty_records - empty_before)


def _ids(values: Iterable[Any], options: Reading, place: Place) -> Iterator[str]:
    """The text of each record's id. A number is the same id in a column of floats."""
    for number, value in enumerate(tidied(values, options, place)):
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, list | Mapping) or not str(value).strip():
            raise ValueError(
                f"{place(number)} has {value!r:.60} as its id; each record needs a name or a number"
            )
        yield str(value).strip()


class _Column:
    """The values of one field in one file. Its first batch with any value is judged, and decides for the rest."""

    def __init__(self, name: str, reader: Reader) -> None:
        self._name = name
        self._reader = reader
        self._options = reader.options
        self._type: type | None = None  # str or list
        self._holds_printed_lists = False
        self._verdict: Verdict | None = None

    def content(self, values: list[Any], place: Place) -> Content:
        """The text or the tokens of a batch, with a document for each value."""
        reader = self._reader
        values = self._typed(values, place)
        if self._type is list and reader.lists_are_text is None:
            self._judge_lists([row for row in values[:200] if row])
        if self._type is list and not reader.lists_are_text:
            reader.empty_records += values.count("")
            yield TokenRows([row or [] for row in values], place)
            return
        if self._type is list:
            values = [_joined_paragraphs(row, place, number) for number, row in enumerate(values)]
        empty = values.count("") + sum(map(str.isspace, values))
        reader.empty_records += empty
        if empty < len(values):
            yield from self._blocks(values, place)
        elif empty:
            yield text.Block(b"\n" * empty)

    def _typed(self, values: list[Any], place: Place) -> list[Any]:
        """The values with "" for each empty one. The others must all be text, or all be lists."""
        are_strings = set(map(type, values)) == {str}
        if not are_strings:
            values = tidied(values, self._options, place)
        if self._type is None and (first_values := [value for value in values if value != ""][:200]):
            self._holds_printed_lists = self._are_printed_lists(first_values)
            self._type = list if self._holds_printed_lists or isinstance(first_values[0], list) else str
        if self._holds_printed_lists:
            values = [_parsed_list(value, place, number) for number, value in enumerate(values)]
        elif are_strings and self._type is str:
            return values
        for number, value in enumerate(values):
            if self._type and value != "" and not isinstance(value, self._type):
                raise ValueError(
                    f"{place(number)} holds {value!r:.60}, of type {type(value).__name__}, and not "
                    f"{'a list' if self._type is list else 'text'}; fix it, or name another field with --field "
                    f"(field= in Python). Or, {cures.GROUP_BY}"
                )
        return values

    def _are_printed_lists(self, values: list[Any]) -> bool:
        options = self._options
        if options.tokenizer not in (None, "whitespace") or options.format == "text":
            return False
        return all(isinstance(value, str) for value in values) and printed_lists.are_lists(values)

    def _judge_lists(self, rows: list[list[Any]]) -> None:
        if not rows:
            return
        reader = self._reader
        items = [item for row in rows for item in row[:100]]
        is_judged = checks.judges_words(self._options)
        reader.lists_are_text = cells.are_sentences(items, only_if_clear=not is_judged)
        if not reader.lists_are_text:
            reader.verdict = reader.verdict or Verdict(
                "tokens", "each item of the field's lists is one token"
            )

    def _blocks(self, texts: list[str], place: Place) -> Iterator[text.Block]:
        reader = self._reader
        if self._verdict is None:
            self._verdict = self._judged(texts, place)
        for noise in self._verdict.noise:
            texts = [noise.sub("", value) for value in texts]
        data = utf8_of(texts, _END, self._options, place)
        is_cleaned = checks.judges_words(self._options) and reader.tokenization.name == "words"
        if is_cleaned and any(sign in data for sign in cleaning.SIGNS):
            data = utf8_of(list(map(cleaning.cleaned, texts)), _END, self._options, place)
        is_unwrapped = self._verdict.unit == "paragraph"
        if is_unwrapped:
            data = text.unwrap(data)
        data = data.replace(b"\n", b"\r").replace(_END, b"\n")
        for block in text.cut([data], reader.separators, None, text.Origin()):
            yield block._replace(is_unwrapped=is_unwrapped)

    def _judged(self, texts: list[str], place: Place) -> Verdict:
        reader = self._reader
        if reader.is_partial:
            return Verdict("prose", "its start was judged", unit=self._options.unit or "line")
        utf8_of(texts[:1000], b"", self._options, place)  # raises for a text that is none, with its row
        head = _head(texts, is_cleaned=checks.judges_words(self._options))
        verdict = checks.judge(head, self._name, self._options, are_cells=True)
        if not reader.is_for_training:  # a text is embedded alike whatever texts come with it
            return Verdict("prose", "it is to be embedded", unit=verdict.unit)
        if verdict.separator in (None, " "):
            cells.refuse_single_items(texts, self._name, self._options)
        accepting.accept(verdict, head, self._name, reader)
        if verdict.noise or (verdict.unit == "paragraph" and not self._options.unit):
            reader.line_format = None
        return verdict


def _head(texts: list[str], is_cleaned: bool) -> str:
    """The first texts, with a blank line after each."""
    first = next(text.in_batches(filter(None, texts), len, text.HEAD_BYTES, text.HEAD_BYTES))
    head = "".join(f"{value[: text.HEAD_BYTES]}\n\n" for value in first)
    return cleaning.cleaned(head) if is_cleaned else head


def _parsed_list(cell: Any, place: Place, number: int) -> Any:
    if not isinstance(cell, str) or not cell.strip():
        return cell if not isinstance(cell, str) else ""
    check_length((cell.count(",") + cell.count(" ")) // 2, lambda _: place(number))
    items = printed_lists.items_of(cell)
    if items is None:
        raise ValueError(f"{place(number)} {printed_lists.problem_with(cell)}")
    return items or ""


def _joined_paragraphs(row: Iterable[Any], place: Place, number: int) -> str:
    paragraphs = [item for item in row if item is not None]
    for item in paragraphs:
        if isinstance(item, Mapping | list):
            raise ValueError(
                f"{place(number)} holds the {type(item).__name__} {item!r:.60} among its texts; name the key of the "
                "text in it, as with --field messages.text (field= in Python)"
            )
    return "\n\n".join(map(str, paragraphs))

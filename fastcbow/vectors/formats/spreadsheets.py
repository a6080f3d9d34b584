"""Keys as the cells of a CSV or TSV file, which a spreadsheet takes for text and which read back the same."""

import re

DELIMITERS = {".csv": ",", ".tsv": "\t"}

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_NEEDS_QUOTES_IN_TSV = re.compile(r'[\t\r\n"]|\A\s*\Z')


def _is_formula(key: str) -> bool:
    """Return whether a spreadsheet would run this key, such as =1+1, or would hide its leading apostrophe."""
    return bool(_FORMULA.match(key)) and not _NEGATIVE_NUMBER.fullmatch(key)


def as_cell(key: str, delimiter: str) -> str:
    """Return the text of a key's cell. An apostrophe keeps a formula from being run."""
    text = f"'{key}" if _is_formula(key) else key
    if delimiter == "\t" and not _NEEDS_QUOTES_IN_TSV.search(text):
        return text
    return '"' + text.replace('"', '""') + '"'


def unescaped(text: str) -> str:
    """Return the key that the unquoted text of a cell stands for."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text

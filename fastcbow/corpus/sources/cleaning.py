"""Taking out of a text what exports leave in it and what is no word: HTML, and escapes that were written out."""

import html
import re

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

_LATEX_COMMANDS = (
    r"nu|neq|nabla|newcommand|newline|noindent|nonumber"
    r"|text[a-z]*|theta|times|tau|to|top|tanh?|tilde|triangle|tfrac|tt|tiny|title|tag"
    r"|rho|right[a-z]*|rangle|rm|ref|rfloor|rceil|rVert"
)
_ESCAPE = re.compile(
    rf"(?P<kept>\b[A-Z]:(?:\\+[^\\\s]+)+|\\(?:{_LATEX_COMMANDS})(?![a-zA-Z]))"  # Windows' paths, and LaTeX
    r"|(?P<code_units>(?:\\{1,4}u[0-9a-fA-F]{4})+)"
    r"|(?P<bytes>(?:\\{1,4}x[0-9a-fA-F]{2})+)"
    r"|\\{1,4}U(?P<code_point>00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"
    r"""|\\{1,4}(?P<letter>[nrt'"])"""
)
_BY_LETTER = {"n": "\n", "r": "\n", "t": " ", "'": "'", '"': '"'}

SIGNS = b"<&\\"  # text without any of these is clean


def cleaned(text: str) -> str:
    """The text without HTML's tags, and with the characters that its entities and escapes stand for."""
    if "\\" in text:
        text = _ESCAPE.sub(_character, text)
    if "<" in text:
        text = _HIDDEN.sub(" ", text)
        text = _BLOCK_TAG.sub("\n", text)
        text = _INLINE_TAG.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
    return text


def _character(escape: re.Match[str]) -> str:
    if escape["kept"]:
        return escape[0]
    if escape["letter"]:
        return _BY_LETTER[escape["letter"]]
    if escape["code_point"]:
        return bytes.fromhex(escape["code_point"]).decode("utf-32-be", "replace")
    data = bytes.fromhex(re.sub(r"\\+.", "", escape[0]))
    if escape["code_units"]:
        return data.decode("utf-16-be", "replace")
    try:
        return data.decode()  # Python prints bytes as their UTF-8, and single characters by their number
    except UnicodeDecodeError:
        return data.decode("latin-1")

"""HTML as a reader sees it: lines and table cells, with quoted history marked by ">" as in plain text."""

import re
from collections import Counter
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.formats import text
from app.formats.limits import HTML_OPEN_TAGS, Limits
from app.formats.model import Cell, Document, Line, Page, Unread, Unreadable

_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|body|meta|div|p|table)\b", re.I)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_UNSEEN = {"head", "script", "style", "title", "template", "del", "s", "strike", "-comment"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "dl", "blockquote", "hr", "li"}
_BLOCKS = {"div", "tr", "td", "dt", "section", "article", "header", "footer", "center", "caption", "address"}
_TAG = re.compile(r"<(/?)([a-z][^\s/<>]*)", re.I)
_NEED_NO_END = {"br", "hr", "img", "col", "wbr", "input", "p", "li", "dt", "dd", "tr", "td", "th", "option"}
_QUOTE_CLASSES = {"gmail_quote", "yahoo_quoted", "protonmail_quote"}


def recognises(data: bytes) -> bool:
    return bool(_START.match(data[:1000].removeprefix(b"\xef\xbb\xbf")))


def read(data: bytes, name: str, limits: Limits, charset: str | None = None) -> Document:
    markup = text.decode(data, charset)
    if len(markup) > limits.markup_characters or markup.count("<") > limits.html_tags or _is_too_deep(markup):
        return Document(name, unread=Unread.TOO_LARGE)
    writer = _Writer(limits)
    try:
        if body := LexborHTMLParser(markup).body:
            writer.visit(body)
    except (RecursionError, Unreadable):
        return Document(name, unread=Unread.TOO_LARGE)
    writer.end_line()
    return Document(name, (Page(tuple(writer.lines)),))


def _is_too_deep(markup: str) -> bool:
    """The parser looks through all open elements at each tag, which takes quadratic time."""
    unclosed: Counter[str] = Counter()
    depth = 0
    for tag in _TAG.finditer(markup):
        is_end, name = tag[1], tag[2].lower()
        if name not in _NEED_NO_END and (unclosed[name] or not is_end):
            step = -1 if is_end else 1
            unclosed[name] += step
            depth += step
            if depth > HTML_OPEN_TAGS:
                return True
    return False


def _is_quote(node: LexborNode) -> bool:
    classes = (node.attributes.get("class") or "").split()
    return node.tag == "blockquote" or not _QUOTE_CLASSES.isdisjoint(classes)


def _is_data_row(row: LexborNode) -> bool:
    """Tables also lay out whole pages. A row of data has several short cells and no table inside."""
    cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
    return len(cells) > 1 and not row.css_first("table") and all(len(c.text(strip=True)) < 200 for c in cells)


class _Writer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.lines: list[Line] = []
        self._words: list[str] = []
        self._is_verbatim = False
        self._verbatim_characters = 0

    def visit(self, node: LexborNode) -> None:
        if node.tag == "-text" and self._is_verbatim:
            self._verbatim(node.text_content or "")
        elif node.tag == "-text":
            self._words.append(re.sub(r"[ \t\r\n]+", " ", node.text_content or ""))
        elif node.tag in _UNSEEN or _HIDDEN.search(node.attributes.get("style") or ""):
            return
        elif node.tag == "br":
            self.end_line(even_if_empty=True)
        elif node.tag == "pre":
            self._preformatted(node)
        elif node.tag == "tr" and _is_data_row(node):
            self._row(node)
        elif node.tag in _PARAGRAPHS or node.tag in _BLOCKS:
            self._block(node)
        else:
            self._children(node)

    def end_line(self, even_if_empty: bool = False) -> None:
        words, self._words = text.clean("".join(self._words)), []
        if words.strip() or even_if_empty:
            self.lines.append(text.to_line(words if self._is_verbatim else words.strip()))

    def _preformatted(self, node: LexborNode) -> None:
        self.end_line()
        was_verbatim, self._is_verbatim = self._is_verbatim, True
        self._block(node)
        self._is_verbatim = was_verbatim

    def _verbatim(self, words: str) -> None:
        self._verbatim_characters += len(words)
        if (
            self._verbatim_characters > self._limits.text_characters
        ):  # Its lines need no tags, which are counted.
            raise Unreadable(Unread.TOO_LARGE)
        first, *others = words.split("\n")
        self._words.append(first)
        for line in others:
            self.end_line(even_if_empty=True)
            self._words.append(line)

    def _children(self, node: LexborNode) -> None:
        for child in node.iter(include_text=True):
            self.visit(child)

    def _block(self, node: LexborNode) -> None:
        self.end_line()
        first = len(self.lines)
        self._children(node)
        self.end_line()
        if _is_quote(node):
            self.lines[first:] = [
                replace(line, cells=(Cell(">"), *line.cells)) for line in self.lines[first:]
            ]
        if node.tag in _PARAGRAPHS and self.lines and self.lines[-1].cells:
            self.lines.append(Line())

    def _row(self, row: LexborNode) -> None:
        self.end_line()
        cells, column = [], 0
        for node in row.iter():
            span = node.attributes.get("colspan") or ""
            width = int(span) if span.isdecimal() and len(span) < 4 else 1
            inner = _Writer(self._limits)
            inner.visit(node)
            inner.end_line()
            if words := " ".join(word for line in inner.lines for word in line.text.split()):
                cells.append(Cell(words, column, column + width))
            column += width
        self.lines.append(Line(tuple(cells)))

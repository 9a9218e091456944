"""HTML as a reader sees it: lines and table cells, with quoted history marked by ">" as in plain text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.formats import superscripts, text
from app.formats.html_styles import Look, Styles
from app.formats.limits import DEPTH, HTML_OPEN_TAGS, Limits
from app.formats.model import Cell, Document, Line, Page, Unread, Unreadable

_START = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|body|meta|div|p|table)\b", re.I)
_UNSEEN = {"head", "script", "style", "title", "template", "del", "s", "strike", "-comment"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "dl", "blockquote", "hr", "li"}
_BLOCKS = {"div", "tr", "td", "dt", "section", "article", "header", "footer", "center", "caption", "address"}
_TAG = re.compile(r"<(/?)([a-z][^\s/<>]*)", re.I)
_NEED_NO_END = {"br", "hr", "img", "col", "wbr", "input", "p", "li", "dt", "dd", "tr", "td", "th", "option"}
_QUOTE_CLASSES = {"gmail_quote", "yahoo_quoted", "protonmail_quote"}
_ENDS_IN_A_NUMBER = re.compile(r"\d[.,]?$")

_Inner = Iterator[tuple[LexborNode, Look]]


def recognises(data: bytes) -> bool:
    return bool(_START.match(data[:1000].removeprefix(b"\xef\xbb\xbf")))


def read(data: bytes, name: str, limits: Limits, charset: str | None = None) -> Document:
    markup = text.decode(data, charset)
    if len(markup) > limits.markup_characters or markup.count("<") > limits.html_tags:
        return Document(name, unread=Unread.TOO_LARGE)
    if _is_too_deep(markup):
        return Document(name, unread=Unread.TOO_DEEP)
    tree = LexborHTMLParser(markup)
    styles = Styles(tree)
    writer = _Writer(limits, styles)
    try:
        if tree.root and tree.body:
            writer.visit(tree.body, styles.look(tree.root, Look()) or Look())
    except Unreadable as refusal:
        return Document(name, unread=refusal.why)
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


def _children(node: LexborNode, look: Look) -> _Inner:
    return ((child, look) for child in node.iter(include_text=True))


class _Writer:
    def __init__(self, limits: Limits, styles: Styles) -> None:
        self._limits, self._styles = limits, styles
        self._open_quotes = 0
        self.lines: list[Line] = []
        self._words: list[str] = []
        self._is_verbatim = False
        self._verbatim_characters = 0

    def visit(self, node: LexborNode, around: Look) -> None:
        """With a stack of its own, as templates nest deeper than Python may recurse."""
        stack = [self._steps(node, around)]
        while stack:
            if inner := next(stack[-1], None):
                stack.append(self._steps(*inner))
            else:
                stack.pop()

    def _steps(self, node: LexborNode, around: Look) -> _Inner:
        """Write what the node itself adds, and give each child when its turn has come."""
        if node.tag == "-text":
            self._text(node.text_content or "", around)
        elif node.tag in _UNSEEN or (look := self._styles.look(node, around)) is None:
            return
        elif node.tag == "br":
            self.end_line(even_if_empty=True)
        elif node.tag == "pre":
            yield from self._preformatted(node, look)
        elif node.tag == "tr" and _is_data_row(node):
            self._row(node, look)
        elif node.tag in _PARAGRAPHS or node.tag in _BLOCKS:
            yield from self._block(node, look)
        else:
            yield from _children(node, look)

    def _text(self, words: str, look: Look) -> None:
        if not look.shows_text and words.strip():
            return
        follows_a_number = look.is_at_the_top and _ENDS_IN_A_NUMBER.search("".join(self._words[-2:])[-2:])
        if look.is_raised or follows_a_number:
            words = superscripts.raised(words)
        if self._is_verbatim:
            self._verbatim(words)
        else:
            self._words.append(re.sub(r"[ \t\r\n]+", " ", words))

    def end_line(self, even_if_empty: bool = False) -> None:
        words, self._words = text.clean("".join(self._words)), []
        if words.strip() or even_if_empty:
            self.lines.append(text.to_line(words if self._is_verbatim else words.strip()))

    def _preformatted(self, node: LexborNode, look: Look) -> _Inner:
        self.end_line()
        was_verbatim, self._is_verbatim = self._is_verbatim, True
        yield from self._block(node, look)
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

    def _block(self, node: LexborNode, look: Look) -> _Inner:
        self.end_line()
        first = len(self.lines)
        is_marked = _is_quote(node) and self._open_quotes < DEPTH  # Each mark copies all the lines within.
        self._open_quotes += is_marked
        yield from _children(node, look)
        self._open_quotes -= is_marked
        self.end_line()
        if is_marked:
            self.lines[first:] = [
                replace(line, cells=(Cell(">"), *line.cells)) for line in self.lines[first:]
            ]
        if node.tag in _PARAGRAPHS and self.lines and self.lines[-1].cells:
            self.lines.append(Line())

    def _row(self, row: LexborNode, look: Look) -> None:
        self.end_line()
        cells, column = [], 0
        for node in row.iter():
            span = node.attributes.get("colspan") or ""
            width = int(span) if span.isdecimal() and len(span) < 4 else 1
            inner = _Writer(self._limits, self._styles)
            inner.visit(node, look)
            inner.end_line()
            if words := " ".join(word for line in inner.lines for word in line.text.split()):
                cells.append(Cell(words, column, column + width))
            column += width
        self.lines.append(Line(tuple(cells)))

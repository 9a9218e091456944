"""DOCX and ODT, as they would print: with headers, tables and text boxes, without what was deleted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from app.formats import text
from app.formats.model import Cell, Document, Found, Line, Page, Unread, Unreadable
from app.formats.office import styles
from app.formats.office.package import Package
from app.formats.opener import Opener

# Word writes each text box twice, the second time as a fallback for its older versions.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "instrText", "tracked-changes", "annotation"}
_BOXES = {"txbxContent", "text-box", "note-body"}
_CHARACTERS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "line-break": "\n",
    "noBreakHyphen": "-",
    "s": " ",
}
_WORDED = {"t", "p", "h", "span", "a", "date", "text-input", "variable-set", "user-field-get"}
_DRAWINGS = (".emf", ".wmf", ".svg", ".svm")


def read_docx(package: Package, main: str, name: str, opener: Opener) -> Found:
    headers, footers = (
        sorted(one for one in package.names if re.fullmatch(rf"word/(?:{kind})\d*\.xml", one))
        for kind in ("header", "footer|footnotes")
    )
    body, targets = package.xml(main), package.targets(main)
    roots = [*map(package.xml, headers), body, *map(package.xml, footers)]
    styles.apply_to_docx(roots, package.xml("word/styles.xml"))
    used = (
        node.get("embed") or node.get("id")
        for node in _seen(body)
        if node.tag in ("blip", "imagedata", "altChunk")
    )
    pasted = [targets[one] for one in used if one in targets]
    return _found(package, roots, pasted, name, opener)


def read_odt(package: Package, name: str, opener: Opener) -> Found:
    body, common = package.xml("content.xml"), package.xml("styles.xml")
    styles.apply_to_odt(body, common)
    pasted = [node.get("href", "") for node in _seen(body) if node.tag == "image"]
    return _found(package, [*common.iter("header"), body, *common.iter("footer")], pasted, name, opener)


def _found(package: Package, roots: Iterable[Element], pasted: list[str], name: str, opener: Opener) -> Found:
    letter = Document(name, (Page(tuple(line for root in roots for line in _lines(root))),))
    if len(letter.text) > opener.limits.text_characters:
        raise Unreadable(Unread.TOO_LARGE)
    found: Found = []
    for member in dict.fromkeys(pasted):
        if member in package.names and not member.lower().endswith(_DRAWINGS):
            found += opener.open(package.read(member), f"{name}/{text.clean(member).rpartition('/')[2]}")
    found = [one for one in found if not (isinstance(one, Document) and one.decorative)]
    if found or letter.text.strip():
        return [letter, *found]
    is_drawn = any(member.lower().endswith(_DRAWINGS) for member in pasted)
    return [replace(letter, unread=Unread.UNSUPPORTED if is_drawn else Unread.ILLEGIBLE)]


def _is_seen(node: Element) -> bool:
    return node.tag not in _UNSEEN and node.find("trPr/del") is None


def _seen(node: Element) -> Iterator[Element]:
    for child in filter(_is_seen, node):
        yield child
        yield from _seen(child)


def _lines(node: Element) -> Iterator[Line]:
    for child in filter(_is_seen, node):
        if child.tag in ("p", "h"):
            yield from _paragraph(child)
        elif child.tag in ("tr", "table-row"):
            yield from _row(child)
        else:
            yield from _lines(child)
            if child.tag in ("tbl", "table"):
                yield Line()


def _paragraph(node: Element) -> Iterator[Line]:
    boxes: list[Element] = []
    lines = text.to_lines("".join(_pieces(node, boxes)))
    yield from lines
    if not lines or len(lines[-1].cells) < 2:  # Paragraphs with tabs in them are the rows of one table.
        yield Line()
    for box in boxes:
        yield from _lines(box)


def _pieces(node: Element, boxes: list[Element]) -> Iterator[str]:
    holds_words = node.tag in _WORDED and not (node.tag == "p" and node.find("r") is not None)
    yield _CHARACTERS.get(node.tag) or (holds_words and node.text) or ""
    for child in node:
        if child.tag in _BOXES:
            boxes.append(child)
        elif _is_seen(child):
            yield from _pieces(child, boxes)
        yield (holds_words and child.tail) or ""


def _row(row: Element) -> Iterator[Line]:
    cells, column, contents = [], 0, []
    for node in (*row.findall("tc"), *row.findall("sdt/sdtContent/tc"), *row.findall("table-cell")):
        span = node.find("tcPr/gridSpan")
        width = int(node.get("number-columns-spanned", 1) if span is None else span.get("val", 1))
        lines = list(_lines(node))
        contents.append([line for line in lines if line.cells])
        if words := " ".join(word for line in lines for word in line.text.split()):
            cells.append(Cell(words, column, column + width))
        column += width
    filled = [lines for lines in contents if lines]
    if (
        len(cells) > 1 and len({len(lines) for lines in filled}) == 1
    ):  # Labels in one cell, amounts beside it.
        for level in zip(*filled, strict=True):
            yield Line(tuple(replace(cell, text=line.text) for cell, line in zip(cells, level, strict=True)))
    elif len(cells) > 1 and all(len(cell.text) < 200 for cell in cells):
        yield Line(tuple(cells))
    else:  # The table only lays out the page.
        yield from (line for lines in filled for line in lines)

"""XML without its namespaces, which differ between versions of the same format."""

from collections.abc import Collection, Iterator
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from xml.parsers import expat

from app.formats import text
from app.formats.model import Unread, Unreadable

_ELEMENT_BYTES = 1_000_000


class TooLong(Unreadable):
    """One element would swell in memory."""


class _Builder(TreeBuilder):
    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        return super().start(_local(tag), {_local(name): value for name, value in attributes.items()})

    def end(self, tag: str, /) -> Element:
        return super().end(_local(tag))

    def doctype(self, *declaration: str) -> None:
        _refuse_doctype()


class _Picker:
    """Builds only the wanted elements."""

    def __init__(self, whole: Collection[str], starts: Collection[str]) -> None:
        self._whole, self._starts = whole, starts
        self._builder, self._depth = TreeBuilder(), 0
        self.found: list[Element] = []
        self.held = 0  # The bytes since an element last ended outside of these.

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        if "}" in "".join(attributes):
            attributes = {_local(name): value for name, value in attributes.items()}
        if self._depth or tag in self._whole:
            self._depth += 1
            self._builder.start(tag, attributes)
        elif tag in self._starts:
            self.found.append(Element(tag, attributes))

    def data(self, characters: str) -> None:
        if self._depth:
            self._builder.data(characters)

    def end(self, tag: str) -> None:
        if self._depth:
            element = self._builder.end(tag.rpartition("}")[2])
            self._depth -= 1
            if self._depth:
                return
            self.found.append(element)
            self._builder = TreeBuilder()
        self.held = 0


def elements(source: IO[bytes], whole: Collection[str], starts: Collection[str] = ()) -> Iterator[Element]:
    """Those named in `whole`, and of `starts` the attributes alone. Nothing that has been passed is kept."""
    picker, parser = _Picker(whole, starts), expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = picker.start, picker.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = picker.data, _refuse_doctype
    chunk = source.read(2**14).lstrip()
    while True:
        picker.held += len(chunk)
        if picker.held > _ELEMENT_BYTES:
            raise TooLong(Unread.TOO_LARGE)
        parser.Parse(chunk, not chunk)
        yield from picker.found
        picker.found.clear()
        if not chunk:
            return
        chunk = source.read(2**14)


def parse(data: bytes) -> Element:
    try:
        return _tree(data.lstrip())
    except (LookupError, ValueError):  # It declares a charset that the parser does not know, such as "ANSI".
        return _tree(text.decode(data).lstrip())


def _tree(source: bytes | str) -> Element:
    parser = XMLParser(target=_Builder())
    parser.feed(source)
    root: Element = parser.close()
    return root


def _refuse_doctype(*declaration: object) -> None:
    """None of our formats has one, and its entities could swell without bound."""
    raise Unreadable(Unread.UNSUPPORTED)


def _local(name: str) -> str:
    return name.rpartition("}")[2]

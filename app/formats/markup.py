"""XML without its namespaces, which differ between versions of the same format."""

from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from app.formats import text
from app.formats.model import Unread, Unreadable


class _Builder(TreeBuilder):
    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        return super().start(_local(tag), {_local(name): value for name, value in attributes.items()})

    def end(self, tag: str, /) -> Element:
        return super().end(_local(tag))

    def doctype(self, *declaration: str) -> None:
        """None of our formats has one, and its entities could swell without bound."""
        raise Unreadable(Unread.UNSUPPORTED)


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


def _local(name: str) -> str:
    return name.rpartition("}")[2]

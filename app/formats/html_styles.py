"""What CSS does to the text of an HTML element: whether it shows, and whether it is raised."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
# At most three steps, and no siblings or pseudo-classes: each makes matching dearer.
_PLAIN_SELECTOR = re.compile(r"[\w.#*-]{1,80}(?:(?: ?> ?| )[\w.#*-]{1,80}){0,2}")
_MOST_SELECTORS = 300
_MOST_COMPARISONS = 100_000_000  # They take about half a second.
_COMPARISONS_A_MATCH = 120  # As much time goes into noting one.
_TELLING = re.compile(r"display|visibility|opacity|text-decoration|vertical-align|font|color|background|top")
_NOUGHT = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_UPWARDS = re.compile(r"super|0*\.[2-9]\d*r?em|(?:[3-9]|[1-9]\d)(?:\.\d+)?p[xt]|[2-9]\d%")
_INLINE = {"span", "small", "font", "a", "b", "i", "em", "strong", "sup"}
_NAMED = {"white": "#ffffff", "black": "#000000"}
_NO_COLOUR = ("", "none", "transparent", "inherit", "initial", "unset")

_Declarations = dict[str, str]


class Look(NamedTuple):
    """What an element hands down to those within it."""

    colour: str = "#000000"
    background: str = "#ffffff"
    has_size: bool = True
    is_visible: bool = True
    is_raised: bool = False
    is_at_the_top: bool = False  # As the cents on a price tag are, but also many a whole line.

    @property
    def shows_text(self) -> bool:
        return self.has_size and self.is_visible and self.colour not in (self.background, "transparent")


class Styles:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._by_element: dict[int, _Declarations] = {}
        sheets = (one for one in tree.css("style") if one.attributes.get("media") in (None, "all", "screen"))
        rules = [rule for sheet in sheets for rule in _rules(sheet.text())]
        most = min(_MOST_SELECTORS, _MOST_COMPARISONS // _comparisons(tree)) if rules else 0
        self._knows_all = len(rules) <= most and not tree.css_first("link[rel=stylesheet]")
        for selector, declarations in sorted(islice(rules, most), key=lambda rule: _specificity(rule[0])):
            with suppress(SelectolaxError):
                for node in tree.css(selector):
                    self._by_element.setdefault(node.mem_id, {}).update(declarations)

    def look(self, node: LexborNode, around: Look) -> Look | None:
        """None if the element is not drawn or is struck out, with all that is in it."""
        attributes = node.attributes
        own = _of_attributes(attributes) | self._by_element.get(node.mem_id, {})
        own |= _declarations(attributes.get("style") or "")
        if not own and node.tag != "sup":
            return around
        is_collapsed = own.get("overflow") == "hidden" and _NOUGHT.fullmatch(own.get("max-height", ""))
        if (
            own.get("display") == "none"
            or "line-through" in own.get("text-decoration", "")
            or _NOUGHT.fullmatch(own.get("opacity", ""))
            or is_collapsed
        ):
            return None
        alignment = own.get("vertical-align", "") if node.tag in _INLINE else ""
        is_shifted = own.get("position") == "relative" and own.get("top", "").startswith("-")
        size, visibility = own.get("font-size"), own.get("visibility")
        background = own.get("background", "")
        return Look(
            # A rule that was not read may set either colour.
            colour=_colour(own["color"]) if "color" in own and self._knows_all else around.colour,
            background=around.background
            if background in _NO_COLOUR or not self._knows_all
            else _colour(background),
            has_size=not _NOUGHT.fullmatch(size) if size else around.has_size or "font" in own,
            is_visible=visibility not in ("hidden", "collapse") if visibility else around.is_visible,
            is_raised=around.is_raised or node.tag == "sup" or bool(_UPWARDS.fullmatch(alignment)),
            is_at_the_top=node.tag in _INLINE
            and (around.is_at_the_top or is_shifted or alignment in ("top", "text-top")),
        )


def _rules(sheet: str) -> Iterator[tuple[str, _Declarations]]:
    """Those within `@media` and the like are left out: they are for phones, printers or dark mode."""
    heads: list[str] = []
    for words, brace in _BRACE.findall(_COMMENT.sub("", sheet)):
        if brace == "{":
            heads.append(words.rpartition(";")[2])
        elif brace and heads:
            head = heads.pop()
            if not heads and _TELLING.search(words.lower()):
                declarations = _declarations(words)
                selectors = (" ".join(one.split()) for one in head.split(","))
                yield from ((one, declarations) for one in selectors if _PLAIN_SELECTOR.fullmatch(one))


def _comparisons(tree: LexborHTMLParser) -> int:
    """What one selector may cost. Three steps are tried on each element with every pair of its ancestors."""
    depths: dict[int, int] = {}
    for node in tree.css("*"):
        depths[node.mem_id] = depths.get(node.parent.mem_id, 0) + 1 if node.parent else 1
    return sum(depth**2 // 2 + _COMPARISONS_A_MATCH for depth in depths.values()) or 1


def _specificity(selector: str) -> tuple[int, int, int]:
    return selector.count("#"), selector.count("."), len(selector.split())


def _declarations(style: str) -> _Declarations:
    found: _Declarations = {}
    for declaration in style.lower().split(";") if style else ():
        name, _, value = (part.strip() for part in declaration.partition(":"))
        value = value.removesuffix("important").rstrip("! ")
        if name in ("background-color", "background-image"):
            if value not in _NO_COLOUR and "(" not in found.get("background", "").removeprefix("rgb("):
                found["background"] = value
        elif name:
            found[name.removesuffix("-line") if name == "text-decoration-line" else name] = value
    return found


def _of_attributes(attributes: dict[str, str | None]) -> _Declarations:
    found = {"display": "none"} if "hidden" in attributes else {}
    for attribute, name in (("text", "color"), ("color", "color"), ("bgcolor", "background")):
        if value := attributes.get(attribute):
            found[name] = value.lower()
    if attributes.get("background"):
        found["background"] = "a picture"
    if attributes.get("size"):
        found["font-size"] = "some"
    return found


def _colour(written: str) -> str:
    """One spelling for the common ways to write a colour. Any other stays as it is."""
    if re.fullmatch(r"#[0-9a-f]{3}", written):
        return "#" + "".join(digit * 2 for digit in written[1:])
    if parts := re.fullmatch(r"rgb\( ?(\d{1,3}), ?(\d{1,3}), ?(\d{1,3}) ?\)", written):
        return "#" + "".join(f"{int(part):02x}" for part in parts.groups())
    return _NAMED.get(written, written)

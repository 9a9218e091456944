"""Apply the styles of a DOCX or ODT to its XML: drop what is struck out or hidden, and raise superscripts."""

import re
from collections.abc import Callable, Iterable, Mapping
from xml.etree.ElementTree import Element

from app.formats import limits, superscripts

_Effects = dict[str, bool]  # Only those that are switched on or off. The others are inherited.

_HIDING = ("strike", "dstrike", "vanish")
_ODT_RAISED = re.compile(r"super|[1-9]\d")  # A word, or a share of the line's height.


def apply_to_docx(roots: Iterable[Element], definitions: Element) -> None:
    styles = _inherited(
        {one.get("styleId", ""): one for one in definitions.iter("style")},
        lambda style: _value(style, "basedOn"),
        _of_word,
    )
    for root in roots:
        for run, around in list(_runs(root, styles)):
            effects = around | styles.get(_value(run, "rPr/rStyle"), {}) | _of_word(run)
            if _hides(effects):
                run.clear()
            elif effects.get("vertAlign") or effects.get("position"):
                for words in run.findall("t"):
                    words.text = superscripts.raised(words.text or "")


def apply_to_odt(body: Element, common: Element) -> None:
    for root, sources in ((body, (common, body)), (common, (common,))):
        named = {one.get("name", ""): one for source in sources for one in source.iter("style")}
        _apply(root, _inherited(named, lambda style: style.get("parent-style-name", ""), _of_odt), {})


def _inherited(
    styles: Mapping[str, Element], parent: Callable[[Element], str], own: Callable[[Element], _Effects]
) -> dict[str, _Effects]:
    found = {}
    for name, style in styles.items():
        effects = own(style)
        for _ in range(limits.DEPTH):
            if not parent(style) or parent(style) not in styles:
                break
            style = styles[parent(style)]
            effects = own(style) | effects
        found[name] = effects
    return found


def _hides(effects: _Effects) -> bool:
    return any(effects.get(name) for name in _HIDING)


def _runs(root: Element, styles: Mapping[str, _Effects]) -> Iterable[tuple[Element, _Effects]]:
    """Each with the effects of its own paragraph's style, which a text box within does not inherit."""
    stack: list[tuple[Element, _Effects]] = [(root, {})]
    while stack:
        node, around = stack.pop()
        if node.tag == "p":
            around = styles.get(_value(node, "pPr/pStyle"), {})
        elif node.tag == "r":
            yield node, around
        stack += ((child, around) for child in node)


def _value(node: Element, path: str) -> str:
    found = node.find(path)
    return "" if found is None else found.get("val", "")


def _of_word(node: Element) -> _Effects:
    effects = {}
    for mark in node.iterfind("rPr/*"):
        value = mark.get("val", "")
        if mark.tag in _HIDING:
            effects[mark.tag] = value not in ("0", "false", "off")
        elif mark.tag == "vertAlign":
            effects[mark.tag] = value == "superscript"
        elif mark.tag == "position":
            effects[mark.tag] = value.isdecimal() and int(value) >= superscripts.LEAST_HALF_POINTS
    return effects


def _of_odt(style: Element) -> _Effects:
    effects = {}
    for properties in style.iterfind("text-properties"):
        if line := properties.get("text-line-through-style"):
            effects["strike"] = line != "none"
        if display := properties.get("display"):
            effects["vanish"] = display == "none"
        if position := properties.get("text-position"):
            effects["position"] = bool(_ODT_RAISED.match(position))
    return effects


def _apply(node: Element, styles: Mapping[str, _Effects], around: _Effects) -> None:
    effects = around | styles.get(node.get("style-name", ""), {})

    def shown(words: str | None) -> str | None:
        if not words or _hides(effects):
            return None
        return superscripts.raised(words) if effects.get("position") else words

    is_hidden_paragraph = node.find("hidden-paragraph[@is-hidden='true']") is not None
    if is_hidden_paragraph or (node.tag == "section" and node.get("display") == "none"):
        node.clear()
    node.text = shown(node.text)
    for child in node:
        _apply(child, styles, effects)
        child.tail = shown(child.tail)

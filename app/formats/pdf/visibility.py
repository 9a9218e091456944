"""Which text of a PDF page shows.

Places and colours only tell which text may be hidden. That text is drawn by itself, and compared with the
page without any text: so transparency, blending and the true shape of a cover need no rules of their own.
"""

import ctypes
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from PIL import Image, ImageChops
from pypdfium2 import raw

from app.formats import layout, limits
from app.formats.model import Box, Unread, Unreadable
from app.formats.pdf import drawing
from app.formats.pdf.drawing import Colour, Drawn, Places

_PIXELS_A_POINT, _LONGEST_SIDE = 2, 2000
_CONTRAST = 24  # Of 255. Nobody sees less.
_PATTERNED = 80
_SLIVER = 0.4  # Of a letter's width or height. A careless cover leaves up to this much.
_THINNEST_COVER = 3  # In points.
_MOST_LAYERS = 4  # Of texts that lie on each other, each of which takes a rendering.
_PAPER = (255, 255, 255, 255)


class Patch(NamedTuple):
    """A part of the page, as a picture."""

    picture: Image.Image
    left: int
    top: int
    scale: float

    def crop(self, box: Box) -> Image.Image:
        """Empty where the box lies outside."""
        left, right = (edge * self.scale - self.left for edge in (box.left, box.right))
        top, bottom = (edge * self.scale - self.top for edge in (box.top, box.bottom))
        width, height = self.picture.size
        xs = (min(max(edge, 0), width) for edge in (math.floor(left), math.ceil(right)))
        ys = (min(max(edge, 0), height) for edge in (math.floor(top), math.ceil(bottom)))
        (left, right), (top, bottom) = xs, ys
        return self.picture.crop((left, top, right, bottom))

    def has_ink(self, box: Box) -> bool:
        return self.crop(box).getbbox() is not None


class Sight:
    def __init__(self, page: pdfium.PdfPage, drawn: Sequence[Drawn]) -> None:
        self._page, self._whole = page, Box(0, 0, *page.get_size())
        self._pictures = [one for one in drawn if one.kind == raw.FPDF_PAGEOBJ_IMAGE]
        self._inks: dict[int, Patch] = {}
        self._without_text: Patch | None = None
        self.texts: list[Drawn] = []
        self.unseen: list[Drawn] = []  # Texts of which nothing at all shows.
        shapes = Places(one for one in drawn if _may_cover(one))
        suspects = []
        for one in (one for one in drawn if one.kind == raw.FPDF_PAGEOBJ_TEXT):
            mode = raw.FPDFTextObj_GetTextRenderMode(one.handle)
            if one.thickness <= 0:  # Spaces.
                continue
            if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not drawing.overlap(one.box, self._whole):
                one.discard()
            elif mode != raw.FPDF_TEXTRENDERMODE_CLIP:
                self.texts.append(one)
                suspects += [one] if _may_be_hidden(one, shapes) else []
        if suspects:
            self._look_at(suspects)

    @property
    def has_suspects(self) -> bool:
        return bool(self._inks)

    def suspects(self, text: Any) -> bool:
        return drawing.address(text) in self._inks

    def shows(self, text: Any, letter: Box) -> bool:
        """Whether this letter of a suspect text object does."""
        crop = self._inks[drawing.address(text)].crop(letter)
        left, top, right, bottom = crop.getbbox() or (0, 0, 0, 0)
        return right - left > _SLIVER * (crop.width - 2) and bottom - top > max(
            _SLIVER * (crop.height - 1), 0
        )

    def is_pictured(self, box: Box) -> bool:
        """Whether a picture shows something of its own here, such as another figure."""
        if not self._without_text or not any(drawing.overlap(one.box, box) for one in self._pictures):
            return False
        shades = [shade for shade, count in enumerate(self._without_text.crop(box).histogram()) if count]
        return bool(shades) and shades[-1] - shades[0] > _PATTERNED

    def ink_of(self, shapes: Sequence[Drawn]) -> Patch:
        """Where they change the page."""
        area = reduce(layout.union, (one.box for one in shapes))
        return _difference(self._render(area, self.texts), self._render(area, [*self.texts, *shapes]))

    def drop_the_unseen(self) -> None:
        for one in self.unseen:
            one.discard()
        gone = {one.order for one in self.unseen}
        self.texts = [one for one in self.texts if one.order not in gone]

    def _look_at(self, suspects: Sequence[Drawn]) -> None:
        area = reduce(layout.union, (one.box for one in suspects))
        self._without_text = self._render(area, self.texts)
        for layer in _layers(suspects):
            own = {one.order for one in layer}
            alone = self._render(area, [one for one in self.texts if one.order not in own])
            ink = _difference(alone, self._without_text)
            self._inks |= {drawing.address(one.handle): ink for one in layer}
            self.unseen += (one for one in layer if not ink.has_ink(one.box))

    def _render(self, area: Box, without: Sequence[Drawn]) -> Patch:
        if any(_pixels(one) > 3 * limits.PIXELS for one in self._pictures if drawing.overlap(one.box, area)):
            raise Unreadable(Unread.TOO_LARGE)
        _, _, width, height = self._whole
        scale = min(_PIXELS_A_POINT, _LONGEST_SIDE / max(width, height))
        margins = (area.left, height - area.bottom, width - area.right, area.top)
        crop = [max(margin - 4 / scale, 0) for margin in margins]
        for one in without:
            one.switch(on=False)
        try:
            bitmap = self._page.render(
                scale, crop=crop, grayscale=True, draw_annots=False, may_draw_forms=False
            )
        finally:
            for one in without:
                one.switch(on=True)
        return Patch(bitmap.to_pil(), math.ceil(crop[0] * scale), math.ceil(crop[3] * scale), scale)


def _may_cover(one: Drawn) -> bool:
    if one.kind == raw.FPDF_PAGEOBJ_TEXT or one.thickness < _THINNEST_COVER:
        return False
    if one.kind != raw.FPDF_PAGEOBJ_PATH:
        return True
    is_filled, stroke = one.paint()
    return is_filled or stroke >= _THINNEST_COVER


def _may_be_hidden(text: Drawn, shapes: Places) -> bool:
    colour = text.colour()
    return (
        _is_like(colour, _PAPER)
        or colour[3] < _CONTRAST
        or any(
            one.order > text.order or (one.kind == raw.FPDF_PAGEOBJ_PATH and _is_like(colour, one.colour()))
            for one in shapes.over(drawing.core(text.box))
        )
    )


def _is_like(a: Colour, b: Colour) -> bool:
    return abs(a[0] - b[0]) <= _CONTRAST and abs(a[1] - b[1]) <= _CONTRAST and abs(a[2] - b[2]) <= _CONTRAST


def _layers(texts: Sequence[Drawn]) -> list[list[Drawn]]:
    """Sets of texts that do not overlap, so that none's ink is taken for another's."""
    layers: list[tuple[Places, list[Drawn]]] = [(Places(), []) for _ in range(_MOST_LAYERS)]
    for one in texts:
        for places, members in layers:
            if not any(places.over(drawing.core(one.box))):
                places.add(one)
                members.append(one)
                break
    return [members for _, members in layers if members]


def _difference(a: Patch, b: Patch) -> Patch:
    changed = ImageChops.difference(a.picture, b.picture).point(lambda value: 255 * (value > _CONTRAST))
    return a._replace(picture=changed)


def _pixels(picture: Drawn) -> int:
    width, height = ctypes.c_uint(), ctypes.c_uint()
    raw.FPDFImageObj_GetImagePixelSize(picture.handle, width, height)
    return width.value * height.value

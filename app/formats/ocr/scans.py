"""Make a photo, fax or scan into what OCR reads best: black on white, level, upright and without rules."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise

from PIL import Image, ImageChops, ImageFilter, ImageMath, ImageOps, ImageStat

_INK = 150  # Darker than this is ink, once the paper is white.
_BLANK = 0.0002  # The share of ink that dust and punched holes stay under.
_SKETCH_SIDE = 800
_MOST_SKEW = 15
_RULE_PIXELS = 90  # No letter has a stroke this long.
_COLOURFUL = 70


def is_colourful(picture: Image.Image) -> bool:
    """As a leaflet's picture is, and paper is not."""
    saturation = (
        picture.resize((64, 64), Image.Resampling.NEAREST).convert("RGB").convert("HSV").getchannel("S")
    )
    return ImageStat.Stat(saturation).mean[0] > _COLOURFUL


def is_blank(page: Image.Image) -> bool:
    """Faint or blurred writing is not blank, though it may be illegible."""
    inner = ImageOps.crop(page.reduce(2), min(page.size) // 50)
    return sum(inner.histogram()[:215]) < _BLANK * inner.width * inner.height


def evenly_lit(grey: Image.Image) -> Image.Image:
    """Divide by the brightness of the paper nearby, which takes out shadows and tint."""
    if ImageStat.Stat(grey).median[0] < 60 and _is_flat(grey):
        grey = ImageOps.invert(grey)  # A screenshot in dark mode.
    paper = grey.reduce(12).filter(ImageFilter.MaxFilter(7)).filter(ImageFilter.MinFilter(7))
    paper = paper.point(lambda value: max(value, 40)).resize(grey.size, Image.Resampling.BILINEAR)
    even = Image.new("L", grey.size)
    for top in range(0, grey.height, 256):  # In strips, as the arithmetic takes four bytes a pixel.
        strip = (0, top, grey.width, min(top + 256, grey.height))
        ratio = ImageMath.lambda_eval(
            lambda x: x["a"] * 270 / x["b"], a=grey.crop(strip), b=paper.crop(strip)
        )
        even.paste(ratio.convert("L"), strip)
    return even


def bearings(page: Image.Image) -> list[float]:
    """The turns, in degrees against the clock, that may set the text upright. The likeliest comes first."""
    ink = ImageOps.invert(page.reduce(math.ceil(max(page.size) / _SKETCH_SIDE)))
    # Rules and dark edges run both ways, so they say nothing about the way that the text runs.
    ink = ImageChops.subtract(ink, _strokes(ink.point(lambda value: 255 * (value > 40)), 61))
    (level, skew), (sideways, other_skew) = (_skew(ink.rotate(turn, expand=True)) for turn in (0, 90))
    angle = skew if level * 1.2 >= sideways else 90 + other_skew
    if _is_upside_down(turn(page.reduce(2), angle)):
        angle += 180
    return [(angle + more) % 360 for more in (0, 180, 90, 270)]


def turn(page: Image.Image, angle: float) -> Image.Image:
    return page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def without_rules(page: Image.Image) -> Image.Image:
    """A table's lines would be read as letters and digits. Bands with white type on them stay."""
    ink = page.point(lambda value: 255 * (value < 190))
    rules = _strokes(ink, _RULE_PIXELS)
    if rules.getbbox():
        bands = _grown(_grown(ink, (5, 5), 250), (9, 9), 0)
        rules = _grown(ImageChops.subtract(rules, bands), (1, 1), 0)
    # Faint rules are found among all that is not quite white, so only faint pixels go with them.
    faint = _strokes(page.point(lambda value: 255 * (value < 245)), 2 * _RULE_PIXELS)
    faint = ImageChops.darker(_grown(faint, (2, 2), 0), page.point(lambda value: 255 * (value > 120)))
    return ImageChops.lighter(page, ImageChops.lighter(rules, faint))


def _is_flat(grey: Image.Image) -> bool:
    return max(grey.histogram()) > grey.width * grey.height / 2


def _strokes(ink: Image.Image, length: int) -> Image.Image:
    sideways = Image.Transpose.TRANSPOSE
    down = _strokes_across(ink.transpose(sideways), length).transpose(sideways)
    return ImageChops.lighter(_strokes_across(ink, length), down)


def _strokes_across(ink: Image.Image, length: int) -> Image.Image:
    """Only the few rows that have a solid stretch are looked at closely."""
    strokes, reach = Image.new("L", ink.size), (length // 2, 0)
    _, rows = ink.reduce((length // 5, 1)).point(lambda value: 255 * (value == 255)).getprojection()
    top = 0
    for is_solid, run in groupby(rows):
        band = (0, top, ink.width, top := top + len(list(run)))
        if is_solid:
            strokes.paste(_grown(_grown(ink.crop(band), reach, 250), reach, 0), band)
    return strokes


def _grown(ink: Image.Image, reach: tuple[int, int], above: int) -> Image.Image:
    """Ink wherever the mean within reach is above a level: 0 spreads the ink, and 250 wears it away."""
    if not ink.getbbox():
        return ink
    return ink.filter(ImageFilter.BoxBlur(reach)).point(lambda value: 255 * (value > above))


def _skew(ink: Image.Image) -> tuple[float, float]:
    """How sharply the rows of ink stand out at best, and at which angle."""

    def sharpness(angle: float) -> float:
        rows = _rows(ink.rotate(angle, Image.Resampling.NEAREST))
        return sum((a - b) ** 2 for a, b in pairwise(rows)) * ink.width

    coarse = max(sorted(range(-_MOST_SKEW, _MOST_SKEW + 1), key=abs), key=sharpness)
    best = max((coarse + step / 10 for step in sorted(range(-6, 7), key=abs)), key=sharpness)
    return sharpness(best), best


def _is_upside_down(page: Image.Image) -> bool:
    """Latin type has more ink above the body of a line than below it."""
    inner = ImageOps.crop(page, min(page.size) // 20)
    above = below = 0.0
    for line in _lines(_rows(inner.point(lambda value: 255 * (value < _INK)))):
        body = [row for row, ink in enumerate(line) if ink > max(line) * 0.45]
        above += sum(line[: body[0]])
        below += sum(line[body[-1] + 1 :])
    return below > above * 1.2


def _lines(rows: list[float]) -> Iterator[list[float]]:
    floor = sorted(rows)[len(rows) // 4] + 0.5
    return (
        [ink - floor for ink in line] for has_ink, line in groupby(rows, lambda ink: ink > floor) if has_ink
    )


def _rows(ink: Image.Image) -> list[float]:
    means = ink.convert("F").reduce((ink.width, 1))
    return list(memoryview(means.tobytes()).cast("f"))

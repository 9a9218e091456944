"""Whether a line runs through a word on a scan. OCR cannot tell, as such lines are wiped like a table's."""

from itertools import product

from PIL import Image

from app.formats.model import Box

_INK = 170
_SHORTEST = 2.5  # In heights of the word. Fewer digits may well touch all along.
_MOST_INK = 0.6  # More is white type on a band.
_UNBROKEN = 0.97
_ENDS = [step / 20 for step in range(21)]  # From the word's top, for either end of the line.
_MIDDLE = (0.25, 0.7)


def is_struck(page: Image.Image, word: Box) -> bool:
    """`page` is upright and still has its rules. The line may slope, but must be straight."""
    ink = page.crop(word).point(lambda value: value < _INK)
    width, height = ink.size
    pixels = ink.tobytes()
    if height < 8 or width < _SHORTEST * height or sum(pixels) > _MOST_INK * len(pixels):
        return False

    def is_unbroken(left: float, right: float) -> bool:
        gaps = 0
        for x in range(width):
            gaps += not pixels[round((left + (right - left) * x / width) * (height - 1)) * width + x]
            if gaps > (1 - _UNBROKEN) * width:
                return False
        return True

    return any(
        is_unbroken(*ends) for ends in product(_ENDS, _ENDS) if _MIDDLE[0] < sum(ends) / 2 < _MIDDLE[1]
    )

"""How sure a share is that was counted in a sample."""

import math

_Z = 1.96


def wilson(part: int, whole: int) -> tuple[float, float]:
    """The 95% interval, which also holds for few cases and for none."""
    centre, size = part + _Z**2 / 2, whole + _Z**2
    spread = _Z * math.sqrt(part * (whole - part) / max(whole, 1) + _Z**2 / 4)
    return max((centre - spread) / size, 0), min((centre + spread) / size, 1)

"""The reader that goes by phrases, layout and arithmetic."""

from app.reading.readers.rules.reader import propose

__all__ = ["propose"]

"""The reader that goes by phrases, layout and arithmetic."""

from app.reading.readers.rules.reader import Findings, examine

__all__ = ["Findings", "examine"]

"""The reader that was trained on labelled mail. `training/` fits its weights."""

from app.reading.readers.trained.reader import propose

__all__ = ["propose"]

"""A language model as a reader: its question, and its answer as a proposal. No call is made here."""

from app.reading.readers.model.answer import Answer, propose

__all__ = ["Answer", "propose"]

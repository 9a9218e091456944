"""What is taken from a page, and what is made of it."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["model", "extractive"]

LEAST_QUESTIONS, MOST_QUESTIONS = 3, 5


@dataclass(frozen=True)
class Content:
    title: str
    text: str


@dataclass(frozen=True)
class Answered:
    question: str
    answer: str


@dataclass(frozen=True)
class Digest:
    summary: str
    questions: list[Answered]
    method: Method
    model: str | None = None
    note: str | None = None

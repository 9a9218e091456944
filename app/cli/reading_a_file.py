"""Read a file as a worker would, letter by letter, but with no database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from app.formats import cutting
from app.formats.bounds import within_limits
from app.formats.files import Scanning, open_post
from app.formats.model import Mail, Page, Unreadable
from app.reading import reader
from app.reading.doubts import Doubt, doubted
from app.reading.index import InquiryIndex
from app.reading.model import Reading
from app.reading.splitting import post
from app.reading.splitting.boundaries import Start

if TYPE_CHECKING:
    from app.cli.with_model import Model


class ModelRefuses(Exception):
    """No call can succeed. The message says why."""


@dataclass(frozen=True)
class FileReader:
    index: InquiryIndex
    model: "Model | None"
    threshold: float

    def read(
        self, content: bytes, name: str, scanned: dict[str, Page] | None = None, depth: int = 0
    ) -> Reading:
        mail = open_post(content, name, Scanning(scanned or {}))
        if not (starts := post.starts(mail) if depth < post.MOST_DEPTH else []):
            return self._one(mail, content)
        try:
            return post.combined(post.cover(mail), list(self._letters(content, name, mail, starts, depth)))
        except Unreadable:
            return doubted(self._one(mail, content), Doubt.UNCUT)

    def _letters(
        self, content: bytes, name: str, mail: Mail, starts: Sequence[Start], depth: int
    ) -> Iterator[Reading]:
        spans = cutting.spans([one.page for one in starts], len(cutting.leaves_of(mail)))
        with TemporaryDirectory() as folder:
            made = cutting.cut(content, name, mail, spans, Path(folder))
            for start, pages, one in zip(starts, spans, made, strict=True):
                deeper = depth + 1 if one.is_a_mail else post.MOST_DEPTH
                reading = self.read(one.path.read_bytes(), one.name, one.scanned, deeper)
                reading.pages = list(pages)
                yield doubted(reading, Doubt.STRAY_PAGE) if start.is_stray else reading

    def _one(self, opened: Mail, content: bytes) -> Reading:
        mail = within_limits(opened)
        candidates = self.index.candidates(mail)
        first = reader.read(mail, candidates, threshold=self.threshold)
        reading = self.model.read(mail, candidates, first, content) if self.model else first
        if isinstance(reading, str):
            raise ModelRefuses(reading)
        return reading

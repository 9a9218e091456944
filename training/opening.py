"""Print, scan and open the writers' mail, as a worker would get it."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from app.formats.files import open_file
from app.formats.model import Mail
from app.local import tesseract
from app.reading.index import InquiryIndex
from app.reading.model import Inquiry
from training import samples
from training.build import as_mail
from training.samples import Sample


class Opened(NamedTuple):
    writer: str
    sample: Sample
    mail: Mail
    candidates: list[Inquiry]  # From all of the writer's inquiries.


def of_writers(writers: Sequence[str]) -> list[Opened]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return [one for own in pool.map(of_writer, writers) for one in own]


def of_writer(writer: str) -> list[Opened]:
    tesseract.fetch_on_demand()
    own = samples.of_writer(writer)
    index = InquiryIndex(inquiry for sample in own for inquiry in sample.inquiries)
    mails = (open_file(as_mail(sample)) for sample in own)
    return [Opened(writer, one, mail, index.candidates(mail)) for one, mail in zip(own, mails, strict=True)]

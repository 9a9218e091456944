import io
import threading
import zipfile

import pytest

from app.errors import TooLarge
from app.importing.inquiry_list import opened
from tests.formats.builders import xlsx, zipped

SMALL = b"id,client_name\n1,Ann Lee\n"
BOOK = xlsx(
    lambda _, sheet: [
        sheet.write_row(y, 0, row.split(",")) for y, row in enumerate(SMALL.decode().splitlines())
    ]
)


def count(data):
    with opened(io.BytesIO(data)) as rows:
        return len(rows)


def test_a_workbook_waits_for_another_and_a_small_list_does_not():
    counted = []
    small, book = (threading.Thread(target=lambda d=data: counted.append(count(d))) for data in (SMALL, BOOK))

    with opened(io.BytesIO(BOOK)):
        small.start()
        small.join()
        book.start()
        book.join(0.2)
        assert counted == [1]
    book.join()

    assert counted == [1, 1]


def test_a_row_of_a_workbook_that_would_swell_in_memory_is_refused():
    with zipfile.ZipFile(io.BytesIO(BOOK)) as book:
        members = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b"</row>", b" " * 2**21 + b"</row>")

    with pytest.raises(TooLarge, match="row"):
        count(zipped(members))

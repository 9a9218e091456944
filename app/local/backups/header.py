"""What a backup says of itself. This decides which `pg_restore` can read it, so that cannot be asked."""

import io
import re
from pathlib import Path

from app.errors import BadInput

_MAGIC = b"PGDMP"
_SHORT_COMPRESSION_FIELD_SINCE = (1, 15)
_DATE_FIELDS = 7


def written_by(backup: Path) -> int:
    """The major version of the `pg_dump` that wrote this file, or this folder in its directory format."""
    try:
        with (backup / "toc.dat" if backup.is_dir() else backup).open("rb") as stream:
            head = io.BytesIO(stream.read(1024))
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}. Name a backup.") from None

    if head.read(len(_MAGIC)) == _MAGIC and len(sizes := head.read(6)) == 6:
        number_size = 1 + sizes[3]  # a sign, then the digits

        def text() -> bytes:
            return head.read(min(int.from_bytes(head.read(number_size)[1:], "little"), 1024))

        head.read(1 if tuple(sizes[:2]) >= _SHORT_COMPRESSION_FIELD_SINCE else number_size)
        head.read(_DATE_FIELDS * number_size)
        _database, _server, tool = text(), text(), text()
        if major := re.match(rb"\d+", tool):
            return int(major[0])
    raise BadInput(f"{backup} is not a backup. Name one from `sortroom backup` or `pg_dump --format=custom`.")

"""An answer that a browser saves, and never shows as a page of ours."""

from collections.abc import Iterator
from itertools import chain

from fastapi.responses import StreamingResponse


def download(chunks: Iterator[bytes], name: str, media_type: str) -> StreamingResponse:
    """`name` goes into a header as it is, so it must be one of ours."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    # The first chunk is made here, while an error can still become a status code.
    return StreamingResponse(chain([next(chunks)], chunks), headers=headers, media_type=media_type)

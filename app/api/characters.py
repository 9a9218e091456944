"""JSON can spell half of a surrogate pair, which no database stores and no answer can repeat."""

import json
from contextlib import suppress

from fastapi import Request

from app.errors import BadInput


async def refuse_broken(request: Request) -> None:
    """For the bodies that FastAPI has parsed. A route that reads its own sees to them itself."""
    if not request.scope["route"].body_field:
        return
    with suppress(ValueError, RecursionError):  # Validation says what is wrong with it.
        try:
            json.dumps(await request.json(), ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise BadInput(
                r"body: a text holds half of a character (\ud800 to \udfff). Do not cut text inside an emoji."
            ) from None

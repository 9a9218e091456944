"""How a document gets into the queue. The web process imports this, so it imports no reader."""

from os import SEEK_END
from typing import IO

from app.db import Database
from app.documents.schemas import RecordSchema
from app.errors import BadInput, TooLarge, Unavailable
from app.jobs.queue import Enqueued
from app.jobs.store.files import enqueue_file
from app.settings import Settings

KIND = "document"
NO_PROVIDER = (
    "Documents are read by a language model, and none is set. Set LLM_PROVIDER to anthropic or openai, "
    "with LLM_MODEL and ANTHROPIC_API_KEY or OPENAI_API_KEY."
)


def require_provider(settings: Settings) -> None:
    if settings.llm_provider == "none":
        raise Unavailable(NO_PROVIDER)


def check_size(settings: Settings, file: IO[bytes], name: str) -> None:
    size = file.seek(0, SEEK_END)
    if not size:
        raise BadInput(f"{name} is empty. Send the document itself.")
    if size > settings.max_upload_bytes:
        raise TooLarge(
            f"{name} is larger than {settings.max_upload_mb} MB. Split it, or raise MAX_UPLOAD_MB."
        )


def accept(
    db: Database, file: IO[bytes], name: str, schema: RecordSchema, *, key: str | None = None
) -> Enqueued:
    return enqueue_file(db, KIND, {"name": name[:255], "schema": schema.source}, file, key=key)

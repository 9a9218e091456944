"""Structured logs on standard error, ours and the libraries' alike.

Logs hold ids. An exception's message can quote whatever it choked on, so only our own are shown.
"""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from app.errors import SortroomError
from app.settings import Settings


def describe(error: BaseException) -> str:
    """What went wrong, in words that are safe to log, store and mail."""
    if isinstance(error, SortroomError):
        return str(error)
    cause = getattr(error, "orig", None) or error  # SQLAlchemy wraps the driver's error
    reason = cause.strerror if isinstance(cause, OSError) else None
    return f"{type(cause).__name__}: {reason}" if reason else type(cause).__name__


def _without_exception_text(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    if info := event.pop("exc_info", None):
        error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
        if error:
            event["error"] = describe(error)
            event["traceback"] = [
                f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
    return event


def configure(settings: Settings) -> None:
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Dramatiq swaps `sys.stderr` for a pipe, which threads cannot share and a forced exit does not empty.
    stream = sys.__stderr__ or sys.stderr
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and stream.isatty())
    enrich: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _without_exception_text,
    ]
    render = (
        structlog.dev.ConsoleRenderer(colors=stream.isatty())
        if as_text
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[*enrich, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(stream),
        cache_logger_on_first_use=True,
    )

    handler = logging.StreamHandler(stream)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=enrich))
    # Libraries narrate addresses and payloads below this level.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("uvicorn").handlers = [handler]
    logging.getLogger("uvicorn").propagate = False
    # An access line holds the query string, and so the names that people search for.
    logging.getLogger("uvicorn.access").handlers = []
    logging.getLogger("uvicorn.access").propagate = False

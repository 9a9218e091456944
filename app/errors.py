"""The base of every error that Sortroom explains to the person who caused it."""

import errno
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class SortroomError(Exception):
    """The message names the cause and the remedy, and never quotes a letter or a secret."""


class NotFound(SortroomError):
    """Nothing has this id."""


class Conflict(SortroomError):
    """The request is well formed, but the thing is in no state for it."""


class BadInput(SortroomError):
    """What was sent cannot be used as it is."""


class TooLarge(BadInput):
    """What was sent is past a stated limit."""


class Unauthorized(SortroomError):
    """The credential is missing or wrong."""


class Forbidden(SortroomError):
    """The credential is good, but not for this."""


class TooOften(SortroomError):
    """There were too many attempts. Wait."""


class Unavailable(SortroomError):
    """Something that Sortroom needs is not set up or not reachable. Try again later."""


def full_disk(error: BaseException) -> Unavailable | None:
    """The error in an operator's words, if a temporary file found no room. Sortroom writes no others."""
    for cause in (error, error.__cause__):
        # `tempfile` says the second when it can write in none of the folders that it tries.
        if isinstance(cause, OSError) and (cause.errno in _NO_ROOM or "No usable temporary" in str(cause)):
            return Unavailable("There is no room for temporary files. Free some, or point TMPDIR elsewhere.")
    return None


def explain(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as `field: what is wrong`, without the values that it would quote."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in islice(faults, 10)
    )

"""Drop uploads that stall, and bound the memory that unfinished ones hold.

Only so many large bodies are read at once. While others wait for their turn, a stalled one is dropped
sooner, so that it keeps no healthy sender out for long.
"""

import asyncio
from contextlib import suppress

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STEP_BYTES = 16 * 1024  # What a sender must deliver within the deadline, again and again.
DEADLINE_SECONDS, CROWDED_DEADLINE_SECONDS = 20, 2
LARGE_BYTES = 64 * 1024
MOST_READ, MOST_WAITING = 24, 100
_TICK_SECONDS = 0.5


def _drop(status: int, detail: str) -> HTTPException:
    return HTTPException(status, detail, {"Connection": "close", "Retry-After": "30"})


class _Room:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MOST_READ)
        self.waiting = 0

    async def enter(self) -> None:
        if self.waiting < MOST_WAITING:
            self.waiting += 1
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(DEADLINE_SECONDS):
                        await self._places.acquire()
                    return
            finally:
                self.waiting -= 1
        raise _drop(503, "Too many uploads are under way. Send it again shortly.")

    def leave(self) -> None:
        self._places.release()


class _Upload:
    def __init__(self, receive: Receive, room: _Room) -> None:
        self._receive, self._room = receive, room
        self._received, self._waited = 0, 0.0
        self._is_complete = self.is_inside = False

    async def receive(self) -> Message:
        if self._is_complete:  # From here on it only listens for a hang-up.
            return await self._receive()
        if self._received > LARGE_BYTES and not self.is_inside:
            await self._room.enter()
            self.is_inside = True
        message = await self._in_time()
        steps = self._received // STEP_BYTES
        self._received += len(message.get("body", b""))
        if self._received // STEP_BYTES > steps:
            self._waited = 0
        self._is_complete = not message.get("more_body")
        return message

    async def _in_time(self) -> Message:
        clock = asyncio.get_running_loop().time
        while self._waited < self._deadline:
            began = clock()
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_TICK_SECONDS):
                        return await self._receive()
            finally:
                self._waited += min(clock() - began, _TICK_SECONDS)  # Any more was our own delay.
        raise _drop(408, "The body stopped arriving. Send it again.")

    @property
    def _deadline(self) -> float:
        return CROWDED_DEADLINE_SECONDS if self.is_inside and self._room.waiting else DEADLINE_SECONDS


class StalledUploads:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._room = _Room()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        upload = _Upload(receive, self._room)
        try:
            await self._app(scope, upload.receive, send)
        finally:
            if upload.is_inside:
                self._room.leave()

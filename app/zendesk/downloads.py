"""Download an attachment, or say why that will never work."""

from dataclasses import dataclass
from typing import IO

import httpx2

from app.fetching import Declined, Fetcher, Home, Oversized, Refused, Unreachable
from app.jobs.errors import Transient, Wait
from app.settings import Settings
from app.zendesk.client import Client
from app.zendesk.messages import File, Flaw

SECONDS_A_FILE = 120


@dataclass(frozen=True)
class Downloader:
    settings: Settings
    client: Client | None

    def download(self, file: File, into: IO[bytes], max_bytes: int) -> Flaw | None:
        """Raises `Wait`, `Hold` or `Transient` for as long as there is hope."""
        if file.flaw:
            return file.flaw
        if file.size > max_bytes:
            return Flaw.FILE_TOO_LARGE
        try:
            self._fetch(file.url, into, max_bytes)
        except Refused:
            return Flaw.FILE_REFUSED
        except Oversized:
            return Flaw.FILE_TOO_LARGE
        except Unreachable as error:
            raise Transient(f"An attachment could not be downloaded. {error}") from None
        except Declined as answer:
            if answer.status == 429:
                raise Wait("waiting for the rate limit of an attachment's host", answer.retry_after) from None
            if answer.status == 408 or answer.status >= 500:
                raise Transient(f"An attachment could not be downloaded. {answer}") from None
            return Flaw.FILE_GONE if answer.status in (404, 410) else Flaw.FILE_REFUSED
        return None

    def _fetch(self, url: str, into: IO[bytes], max_bytes: int, *, may_renew: bool = True) -> None:
        fetcher = Fetcher(self._home(), allow_private=self.settings.attachments_allow_private)
        try:
            fetcher.download(url, into, max_bytes=max_bytes, seconds=SECONDS_A_FILE)
        except Declined as answer:
            if not (self.client and answer.at_home and answer.status == 401):
                raise
            if not may_renew:
                raise self.client.refused() from None
            self.client.forget_token()
            self._fetch(url, into, max_bytes, may_renew=False)

    def _home(self) -> Home | None:
        if self.client:
            return self.client.home
        return Home(httpx2.URL(self.settings.zendesk_url)) if self.settings.zendesk_url else None

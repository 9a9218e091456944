"""Fetch a page politely, and say what each way of failing means for the job."""

import io
import random
from dataclasses import dataclass, field
from datetime import timedelta
from email.message import Message

import httpx2
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.articles import parsing
from app.articles.model import Content
from app.articles.tables import hosts, robots
from app.fetching import Declined, Fetcher, FetchError, Oversized, Refused, Unreachable
from app.formats import sandbox
from app.formats.model import Unreadable
from app.jobs.attempt import Attempt
from app.jobs.errors import JobError, Permanent, Transient, Wait
from app.settings import MEGABYTE, Settings

_HEADERS = {"User-Agent": parsing.AGENT, "Accept": "text/html, application/xhtml+xml, */*;q=0.1"}
_PAGES = ("text/html", "application/xhtml+xml")
_ROBOTS_BYTES = MEGABYTE // 2
_ROBOTS_LAST = timedelta(hours=1)
_LONGEST_GAP_SECONDS = 300
_PATIENCE_WITH_429 = timedelta(days=1)


@dataclass
class Crawl:
    """One visit. It takes one turn at each host that it comes to, for robots.txt and all redirects there."""

    attempt: Attempt
    settings: Settings
    _host: str = ""
    _turns: set[str] = field(default_factory=set)

    def content(self, url: str) -> Content:
        if sandbox.large.is_taken_for_long:
            raise Wait("waiting for a scan to be read", min(max(self._age.total_seconds() / 10, 2), 60))
        try:
            page, charset = self._download(url)
            found = sandbox.large.call(parsing.content, page, charset)
        except FetchError as error:
            raise self._judge(error) from None
        except Unreadable:
            raise Permanent("The page takes too much time or memory to read.") from None
        if found is None:
            raise Permanent(
                "The page has no article. Its text must be in the HTML, with no sign-in or script."
            )
        return found

    @property
    def _fetcher(self) -> Fetcher:
        return Fetcher(allow_private=self.settings.crawl_allow_private, headers=_HEADERS)

    @property
    def _age(self) -> timedelta:
        return self.attempt.job.started_at - self.attempt.job.enqueued_at

    def _download(self, url: str) -> tuple[bytes, str | None]:
        page, header = io.BytesIO(), Message()
        size, seconds = self.settings.crawl_max_mb * MEGABYTE, self.settings.crawl_timeout_seconds
        fetched = self._fetcher.download(
            url, page, max_bytes=size, seconds=seconds, before_hop=self._ask_permission
        )
        header["content-type"] = fetched.content_type or _PAGES[0]
        if header.get_content_type() not in _PAGES:
            raise Permanent("The address has no article: what it serves is not an HTML page.")
        return page.getvalue(), header.get_content_charset()

    def _ask_permission(self, url: httpx2.URL) -> None:
        self._host = url.raw_host.decode().rstrip(".")
        self._fetcher.addresses(url)  # so that nothing is remembered of a host that the guard refuses
        if self._host not in self._turns:
            self._take_turn()
            self._turns.add(self._host)
        is_allowed, delay = sandbox.large.call(parsing.permission, self._robots_txt(url), str(url))
        if delay > 0:
            self._keep_away(min(delay, _LONGEST_GAP_SECONDS))
        if not is_allowed:
            raise Permanent(f"The site's robots.txt forbids this address. It must allow {parsing.AGENT}.")

    def _take_turn(self) -> None:
        row = insert(hosts).values(host=self._host)
        row = row.on_conflict_do_update(index_elements=[hosts.c.host], set_={"host": self._host})
        with self.attempt.db.transaction() as tx:
            free_at, now = tx.execute(row.returning(hosts.c.free_at, sa.func.clock_timestamp())).one()
            if free_at > now:
                # Spread out, or a thousand jobs for one host would all wake for each turn.
                spread = random.uniform(0, min(self._age.total_seconds() / 4, _LONGEST_GAP_SECONDS))
                raise Wait("waiting for its turn at the site", (free_at - now).total_seconds() + spread)
            free_at = now + timedelta(seconds=self.settings.crawl_gap_seconds)
            tx.execute(hosts.update().where(hosts.c.host == self._host).values(free_at=free_at))

    def _keep_away(self, seconds: float) -> None:
        free_at = sa.func.greatest(hosts.c.free_at, sa.func.now() + timedelta(seconds=seconds))
        with self.attempt.db.statements() as connection:
            connection.execute(hosts.update().where(hosts.c.host == self._host).values(free_at=free_at))

    def _robots_txt(self, page: httpx2.URL) -> bytes:
        """By RFC 9309, a file that is not there allows all, and one that cannot be had just now nothing."""
        url = str(page.join("/robots.txt"))
        is_fresh = robots.c.fetched_at > sa.func.now() - _ROBOTS_LAST
        with self.attempt.db.statements() as connection:
            known: bytes | None = connection.scalar(
                sa.select(robots.c.rules).where(robots.c.url == url, is_fresh)
            )
        if known is not None:
            return known
        file = io.BytesIO()
        try:
            self._fetcher.download(
                url, file, max_bytes=_ROBOTS_BYTES, seconds=self.settings.crawl_timeout_seconds
            )
        except (Oversized, Refused):
            pass  # What has come so far counts.
        except Declined as answer:
            if answer.status == 429 or _is_temporary(answer.status):
                raise
        now = {"rules": file.getvalue(), "fetched_at": sa.func.now()}
        with self.attempt.db.statements() as connection:
            row = insert(robots).values(url=url, **now)
            connection.execute(row.on_conflict_do_update(index_elements=[robots.c.url], set_=now))
        return file.getvalue()

    def _judge(self, error: FetchError) -> JobError:
        match error:
            case Declined(status=429):
                self._keep_away(error.retry_after)
                if self._age > _PATIENCE_WITH_429:
                    return Permanent("The site still answers 429 after a day. Raise CRAWL_GAP_SECONDS.")
                return Wait("waiting, as the site answered 429,", error.retry_after)
            case Declined(status=404 | 410):
                return Permanent(f"The page was not found ({error.status}). Check the address.")
            case Declined() if _is_temporary(error.status):
                return Transient(str(error))
            case Unreachable():
                return Transient(str(error))
            case Oversized():
                return Permanent(f"{error} Raise CRAWL_MAX_MB.")
        return Permanent(str(error))


def _is_temporary(status: int) -> bool:
    return status == 408 or status >= 500

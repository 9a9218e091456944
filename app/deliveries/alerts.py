"""Tell the administrator of what stops jobs of any kind."""

import threading
import time
from contextlib import closing
from uuid import uuid4

import sqlalchemy as sa
import structlog

from app.db import Database, advisory_lock
from app.deliveries import smtp
from app.deliveries.outbox import Outbox
from app.logs import describe
from app.settings import Settings

_SUBJECT = "Jobs wait for a migration"
_TEXT = """\
The database's schema is out of date. Run `sortroom migrate`.

Jobs wait until then, and go on by themselves afterwards.
"""

log = structlog.get_logger()


class MailAlerts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._behind_at = 0.0
        self._watching = threading.Lock()

    def hold(self, tx: sa.Connection, cause: str) -> None:
        Outbox(self._settings).alert_hold(tx, cause)

    def schema_is_behind(self) -> None:
        """The outbox may be what is missing, so this one mail goes without it."""
        self._behind_at = time.monotonic()
        if self._settings.smtp_host and self._watching.acquire(blocking=False):
            threading.Thread(target=self._watch_schema, name="schema", daemon=True).start()

    @property
    def _is_behind(self) -> bool:
        return time.monotonic() - self._behind_at < 60 + self._settings.poll_interval_seconds

    def _watch_schema(self) -> None:
        # In an ordinary deploy the migration comes within moments.
        alert_from = time.monotonic() + self._settings.min_backoff_seconds
        try:
            while self._is_behind:
                if self._behind_at > alert_from:
                    self._alert_once()
                time.sleep(0.5)
        except Exception as error:
            log.error("no alert could be sent", error=describe(error))
            time.sleep(self._settings.min_backoff_seconds)
        finally:
            self._watching.release()

    def _alert_once(self) -> None:
        """The worker that sends it keeps a lock while the cause lasts, which tells the others."""
        db = Database(self._settings.require_database(), connections=1)
        with closing(db), advisory_lock(db, "schema alert") as lock:
            if lock:
                smtp.send(self._settings, uuid4(), self._settings.admin_email or "", _SUBJECT, _TEXT)
            while self._is_behind:
                time.sleep(1)

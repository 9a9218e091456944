"""Take in the mail of an IMAP folder that people may be reading too.

Progress is a bookmark in our database, moved after each mail's commit. Whenever the bookmark is behind or
void, mail is fetched again and found to be a duplicate.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from email import message_from_bytes
from email.header import decode_header, make_header
from tempfile import SpooledTemporaryFile
from typing import IO

import sqlalchemy as sa
import structlog
from sqlalchemy.dialects.postgresql import insert

from app.db import Database
from app.errors import BadInput, Unavailable
from app.intake import imap
from app.intake.files import accept_file, accept_stand_in, too_large
from app.intake.oauth import Tokens
from app.intake.tables import mailbox_bookmarks as bookmarks
from app.intake.watcher import Round, Watch
from app.replies.accept import Receipt
from app.settings import MEGABYTE, Settings

# One failure to fetch a mail is most likely the connection's. So many in a row are the mail's.
TRIES = 3
HEAD_BYTES = 64_000

log = structlog.get_logger()


@dataclass(frozen=True)
class Bookmark:
    mailbox: str
    uid_validity: int
    since: date
    last_old_uid: int
    last_taken_uid: int = 0


class Mailbox:
    def __init__(self, settings: Settings) -> None:
        self.name = f"{settings.imap_user} at {settings.imap_host}, {settings.imap_folder}"
        self._settings = settings
        self._tokens = Tokens(settings)
        self._failures: Counter[tuple[int, int]] = Counter()

    def take_in(self, round_: Round) -> None:
        with imap.opened(self._settings, self._tokens) as session:
            bookmark = self._bookmark(round_.db, session)
            for uid in _waiting(session, bookmark):
                if round_.stopping():
                    return
                if receipt := self._take(round_.db, session, uid):
                    round_.wake()
                    log.info("mail taken", uid=uid, job_id=str(receipt.job_id), status=receipt.status)
                _advance(round_.db, bookmark, uid)
                self._failures.clear()

    def _bookmark(self, db: Database, session: imap.Session) -> Bookmark:
        with db.statements() as connection:
            row = connection.execute(bookmarks.select().where(bookmarks.c.mailbox == self.name)).first()
        since = self._settings.imap_since or (row.since if row else datetime.now(UTC).date())
        if row and (row.uid_validity, row.since) == (session.uid_validity, since):
            return Bookmark(*row)
        bookmark = Bookmark(self.name, session.uid_validity, since, session.last_uid())
        values = asdict(bookmark)
        with db.statements() as connection:
            connection.execute(
                insert(bookmarks)
                .values(values)
                .on_conflict_do_update(index_elements=["mailbox"], set_=values)
            )
        log.info("reading the mailbox afresh", since=str(since), uid_validity=session.uid_validity)
        return bookmark

    def _take(self, db: Database, session: imap.Session, uid: int) -> Receipt | None:
        """None if a person has removed the mail meanwhile."""
        with SpooledTemporaryFile(max_size=MEGABYTE) as mail:
            try:
                if self._failures[session.uid_validity, uid] >= TRIES:
                    raise BadInput("The mail server does not hand it over. Save it and send it by hand.")
                if not self._download(session, uid, mail):
                    return None
                return accept_file(db, mail, "mail")
            except BadInput as refusal:
                place = f"It is still in the mailbox of {self.name}, with UID {uid}."
                head = _summary(mail)
                # By its headers where it has any, which outlast a change of UIDVALIDITY.
                mark = head or f"{self.name} {session.uid_validity} {uid}"
                log.warning("mail not taken in", uid=uid, reason=str(refusal))
                return accept_stand_in(
                    db, what="a mail", why=str(refusal), where=f"{place} {head}", mark=mark
                )

    def _download(self, session: imap.Session, uid: int, mail: IO[bytes]) -> bool:
        try:
            for chunk in session.chunks(uid):
                mail.write(chunk)
                if mail.tell() > self._settings.max_upload_bytes:
                    raise BadInput(too_large(self._settings.max_upload_mb))
        except Unavailable:
            self._failures[session.uid_validity, uid] += 1
            if session.has(uid):
                raise
            return False
        # Some servers answer for a mail that has just been removed as if it ended here.
        return bool(mail.tell() % imap.CHUNK_BYTES) or session.has(uid)


def _waiting(session: imap.Session, bookmark: Bookmark) -> list[int]:
    """Mail that was there at the start counts by its date. What came later counts whatever its date,
    so that a person can move an old mail into the folder."""
    taken, last_old = bookmark.last_taken_uid, bookmark.last_old_uid
    old = session.uids(taken, bookmark.since) if taken < last_old else []
    return [uid for uid in old if uid <= last_old] + session.uids(max(taken, last_old))


def _advance(db: Database, bookmark: Bookmark, uid: int) -> None:
    same = sa.tuple_(bookmarks.c.mailbox, bookmarks.c.uid_validity, bookmarks.c.since).in_(
        [(bookmark.mailbox, bookmark.uid_validity, bookmark.since)]
    )
    with db.statements() as connection:
        connection.execute(
            bookmarks.update().where(same, bookmarks.c.last_taken_uid < uid).values(last_taken_uid=uid)
        )


def _summary(mail: IO[bytes]) -> str:
    """The headers by which a person finds the mail."""
    mail.seek(0)
    head = message_from_bytes(mail.read(HEAD_BYTES))
    names = ("From", "Date", "Subject", "Message-ID")
    return "; ".join(f"{name}: {_decoded(str(head[name]))}" for name in names if head[name])


def _decoded(header: str) -> str:
    try:
        return str(make_header(decode_header(header)))
    except Exception:  # an unknown charset, broken base64, and more
        return header


def watch(settings: Settings) -> Watch:
    mailbox = Mailbox(settings)
    return Watch("mailbox", mailbox.take_in, settings.imap_poll_seconds, scope=mailbox.name)


def check(settings: Settings) -> str:
    """Signs in and opens the folder. Takes nothing in."""
    with imap.opened(settings, Tokens(settings)) as session:
        way = "password" if settings.imap_password else "OAuth2"
        return f"signed in by {way}; mails in {settings.imap_folder}: {session.count}"

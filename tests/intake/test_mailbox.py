import os
import signal
from contextlib import closing
from datetime import UTC, date, datetime
from itertools import count

import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from app.db import Database
from app.errors import SortroomError, Unauthorized, Unavailable
from app.intake import imap, mailbox
from app.intake.mailbox import Mailbox
from app.intake.watcher import Round
from app.jobs.store import files
from app.jobs.store.tables import jobs
from app.settings import MEGABYTE, Settings
from tests.support.dovecot import IS_INSTALLED, PASSWORDS, Dovecot
from tests.support.extra_servers import need
from tests.support.office import a_mail, a_statement, an_inquiry
from tests.support.waiting import until

LONG_AGO = datetime(2020, 5, 4, tzinfo=UTC)


@pytest.fixture
def dovecot():
    need("Dovecot", IS_INSTALLED)
    with Dovecot() as server:
        yield server


@pytest.fixture
def more_settings(dovecot):
    return {
        "imap_host": "127.0.0.1",
        "imap_port": dovecot.tls_port,
        "imap_ca_file": dovecot.certificate,
        "imap_user": "office",
        "imap_password": PASSWORDS["office"],
        "imap_poll_seconds": 0.05,
        "max_upload_mb": 3,
    }


@pytest.fixture
def oauth(dovecot):
    return {
        "imap_password": None,
        "imap_oauth_token_url": f"{dovecot.provider.url}/token",
        "imap_oauth_client_id": "sortroom",
        "imap_oauth_client_secret": "client-secret",
    }


def changed(settings, **changes):
    return Settings(**settings.model_dump() | changes)


def poll(settings, db, **changes):
    """One round by a worker that has just started. Gives the number of mails fetched."""
    wakes = count()
    Mailbox(changed(settings, **changes)).take_in(Round(db, wake=wakes.__next__))
    return next(wakes)


def of_size(size):
    mail = a_mail("See below.").replace(b"\n", b"\r\n") + (b"x" * 70 + b"\r\n") * (size // 72)
    return mail[: size - 3] + b"x\r\n"


def test_mail_is_booked_whether_or_not_a_person_has_read_it_and_is_left_as_it_was(dovecot, office, db):
    office.ask(an_inquiry(1), an_inquiry(2))
    dovecot.deliver(a_statement("10.00", 1))
    dovecot.deliver(a_statement("20.00", 2), flags=r"(\Seen)")
    before = dovecot.files()

    assert [poll(office.settings, db), poll(office.settings, db)] == [2, 0]

    office.work()
    assert office.balances() == {"Q-1": ("10.00", 1), "Q-2": ("20.00", 1)}
    assert (len(before), dovecot.files()) == (2, before)


def test_a_mail_that_also_came_by_webhook_is_one_job(dovecot, office, db, queue):
    office.receive(mail := a_statement())
    dovecot.deliver(b"Received: from a relay\n" + mail)

    assert (poll(office.settings, db), queue.count()) == (1, 1)


def test_old_mail_is_left_unless_it_is_moved_in_or_asked_for(dovecot, settings, db, queue):
    dovecot.deliver(a_mail("old"), arrived=LONG_AGO)
    assert poll(settings, db) == 0

    dovecot.deliver(a_mail("old, and moved in"), arrived=LONG_AGO)
    assert poll(settings, db) == 1

    poll(settings, db, imap_since=date(2020, 5, 1))
    assert queue.count() == 2


def test_a_changed_uidvalidity_neither_loses_nor_doubles_a_mail(dovecot, settings, db, queue):
    dovecot.deliver(*(a_mail(f"mail {number}") for number in range(4)))
    poll(settings, db)
    with dovecot.person() as person:
        person.store("1:3", "+FLAGS", r"\Deleted")
        person.expunge()
    dovecot.renumber()
    dovecot.deliver(a_mail("new, with a UID below the bookmark"))

    assert (poll(settings, db), queue.count()) == (2, 5)


def test_a_mail_that_could_not_be_committed_is_fetched_again(dovecot, settings, db, queue):
    dovecot.deliver(a_mail("Hello"))
    impatient = Database(settings.database_url, session={"lock_timeout": "50ms"})
    with closing(impatient), db.transaction() as tx:
        tx.exec_driver_sql("LOCK jobs")
        with pytest.raises((DBAPIError, psycopg.Error), match="lock"):
            poll(settings, impatient)

    assert (poll(settings, db), queue.count()) == (1, 1)


@pytest.mark.parametrize("size", [imap.CHUNK_BYTES, 2 * imap.CHUNK_BYTES + 17])
def test_a_large_mail_arrives_byte_for_byte(dovecot, office, db, size):
    dovecot.deliver(mail := of_size(size))

    poll(office.settings, db)

    with db.statements() as connection:
        assert files.read(db, connection.scalar(jobs.select().with_only_columns(jobs.c.id))) == mail


def test_an_oversized_mail_becomes_one_review_and_the_next_is_booked(dovecot, office, db):
    office.ask()
    dovecot.deliver(b"Auto-Submitted: auto-replied\r\n" + of_size(4 * MEGABYTE), a_statement())

    poll(office.settings, db)
    dovecot.renumber()
    poll(office.settings, db)
    office.work()

    (review,) = office.every("/reviews")
    notice = files.read(db, review["job_id"]).decode()
    assert ("MAX_UPLOAD_MB" in notice, "accounts@halden-energy.example" in notice) == (True, True)
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_mail_that_the_server_cannot_read_becomes_a_review_and_the_next_is_booked(dovecot, office, db):
    office.ask()
    dovecot.deliver(a_mail("Hello"))
    dovecot.files()[0].chmod(0)
    dovecot.deliver(a_statement())
    reader = Mailbox(office.settings)

    for _ in range(mailbox.TRIES):
        with pytest.raises(Unavailable):
            reader.take_in(Round(db))
    reader.take_in(Round(db))

    office.work()
    assert (len(office.every("/reviews")), office.balances()) == (1, {"Q-1": ("1250.40", 1)})


def test_a_mail_that_a_person_removes_during_a_round_is_no_review(dovecot, settings, db, queue):
    dovecot.deliver(*(a_mail(f"mail {number}") for number in range(3)))

    def remove_the_second():
        if queue.count() == 1:
            with dovecot.person() as person:
                person.uid("STORE", "2", "+FLAGS", r"\Deleted")
                person.expunge()

    Mailbox(settings).take_in(Round(db, wake=remove_the_second))

    assert (queue.count(), queue.count(jobs.c.key.startswith("mail:"))) == (2, 2)


def test_starttls_and_names_beyond_ascii_work(dovecot, settings):
    dovecot.deliver(a_mail("Hello"), folder='"Gl&AOQ-ubiger &- Co"')
    folder = changed(settings, imap_tls="starttls", imap_port=dovecot.port, imap_folder="Gläubiger & Co")

    assert mailbox.check(folder).endswith("Gläubiger & Co: 1")
    assert mailbox.check(changed(settings, imap_user="buero", imap_password=PASSWORDS["buero"])).endswith(
        ": 0"
    )


def test_the_check_names_the_setting_to_fix(dovecot, settings, oauth):
    faults = [
        ({"imap_ca_file": None}, "not trusted.*IMAP_CA_FILE"),
        ({"imap_ca_file": None, "imap_tls": "starttls", "imap_port": dovecot.port}, "not trusted"),
        ({"imap_ca_file": os.devnull}, "IMAP_CA_FILE cannot be read"),
        ({"imap_port": dovecot.port}, "IMAP_TLS"),
        ({"imap_folder": "Nowhere"}, "IMAP_FOLDER"),
        ({"imap_password": "wrong"}, "IMAP_PASSWORD"),
        (oauth | {"imap_oauth_client_secret": "wrong"}, "invalid_client.*IMAP_OAUTH_CLIENT_SECRET"),
    ]
    for fault, remedy in faults:
        with pytest.raises(SortroomError, match=remedy):
            mailbox.check(changed(settings, **fault))


def test_a_token_is_kept_until_the_server_refuses_it(dovecot, settings, oauth, db, queue):
    reader = Mailbox(changed(settings, **oauth))
    reader.take_in(Round(db))
    reader.take_in(Round(db))
    dovecot.provider.valid.clear()
    dovecot.deliver(a_mail("Hello"))

    with pytest.raises(Unauthorized):
        reader.take_in(Round(db))
    reader.take_in(Round(db))

    assert (dovecot.provider.grants, queue.count()) == (["client_credentials"] * 2, 1)


def test_an_expired_token_is_renewed_with_the_newest_refresh_token(dovecot, settings, oauth, db):
    dovecot.provider.lifetime = 0
    reader = Mailbox(changed(settings, **oauth, imap_oauth_refresh_token="first"))

    for _ in range(3):
        reader.take_in(Round(db))

    assert dovecot.provider.grants == ["refresh_token"] * 3


def test_a_worker_outlasts_a_restart_of_the_mail_server_and_stops_on_sigterm(dovecot, office, processes):
    office.ask()
    worker = processes.start("app", "worker")
    worker.wait_for("reading the mailbox afresh")
    dovecot.stop()
    worker.wait_for("watcher failed")
    dovecot.start()
    dovecot.deliver(a_statement())

    until(lambda: office.balances().get("Q-1") == ("1250.40", 1))
    worker.send_signal(signal.SIGTERM)

    assert worker.wait(20) == 0
    assert ("Sandvoss" in worker.log, "word\\" in worker.log) == (False, False)


def test_a_round_that_is_told_to_stop_leaves_the_rest_for_the_next(dovecot, settings, db, queue):
    dovecot.deliver(*(a_mail(f"mail {number}") for number in range(3)))

    Mailbox(settings).take_in(Round(db, stopping=lambda: queue.count() > 0))

    assert (poll(settings, db), queue.count()) == (2, 3)

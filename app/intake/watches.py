"""The sources that the settings ask a worker to watch, and the clock for deadlines and for what expires."""

from functools import partial

from app.api import answers
from app.clients import filing
from app.deliveries.outbox import Outbox
from app.intake.watcher import Round, Watch, Watcher
from app.jobs.broker import Broker, Waker
from app.jobs.shutdown import Shutdown
from app.ledger import alerting
from app.privacy import retention
from app.settings import Settings


def wanted(settings: Settings) -> list[Watch]:
    watches = [Watch("upkeep", partial(_keep_up, settings), 60)]
    if settings.imap_host:
        from app.intake import mailbox

        watches.append(mailbox.watch(settings))
    if settings.watch_folder:
        from app.intake import folder

        watches.append(folder.watch(settings))
    if settings.has_zendesk and settings.zendesk_sweep_seconds:
        from app.intake import sweep

        watches.append(sweep.watch(settings))
    if settings.keep_ignored_days or settings.keep_payloads_days or settings.keep_originals_days:
        watches.append(Watch("retention", partial(_expire, settings), retention.EVERY_SECONDS))
    return watches


def _keep_up(settings: Settings, round_: Round) -> None:
    """One watch for all three, since each watch has database connections of its own."""
    if alerting.remind(round_.db, Outbox(settings), stopping=round_.stopping):
        round_.wake()
    _file_leftovers(round_)
    answers.expire(round_.db)


def _file_leftovers(round_: Round) -> None:
    is_due = True
    while is_due and not round_.stopping():
        with round_.db.transaction() as tx:
            is_due = bool(filing.catch_up(tx))


def _expire(settings: Settings, round_: Round) -> None:
    retention.expire(round_.db, settings, stopping=round_.stopping)


def start(settings: Settings, broker: Broker, shutdown: Shutdown) -> None:
    """Watch them in this process until `shutdown` is requested."""
    waker = Waker(broker)
    shutdown.on_cleanup(waker.close)
    for watch in wanted(settings):
        Watcher(watch, settings.require_database(), shutdown, waker.wake).start()

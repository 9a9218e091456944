"""`sortroom worker` with one thing wrong, named by its argument."""

import os
import signal
import sys

from app import cli
from app.deliveries import mongodb
from app.jobs.store import leases
from app.replies import originals


def dies_on_poison():
    open_original = originals.open_original

    def open_or_die(*given):
        mail = open_original(*given)
        if mail.subject == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
        return mail

    originals.open_original = open_or_die


def dies_after_mongodb():
    send = mongodb.send

    def send_and_die(*given):
        send(*given)
        os.kill(os.getpid(), signal.SIGKILL)

    mongodb.send = send_and_die


def has_no_lease_guard():
    for name in ("_FINISH", "_POSTPONE", "_LOCK_LEASE"):
        setattr(leases, name, getattr(leases, name).replace(leases._HELD, "id = %(id)s"))
    leases.renew = lambda tx, held, renew=leases.renew: renew(tx, held) | set(held)


if __name__ == "__main__":
    globals()[sys.argv.pop()]()
    sys.argv.append("worker")
    cli.main()

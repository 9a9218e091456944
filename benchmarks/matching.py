"""What one reply costs among many open inquiries and among few: `python -m benchmarks.matching`.

The same replies are looked up in PostgreSQL and read against both lists, by turns. Exits 1 if the
long list costs more than twice the short one.
"""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from email.message import EmailMessage
from itertools import accumulate, count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psycopg

from app.db import Database, migrate
from app.formats.files import open_file
from app.formats.model import Mail
from app.importing.inquiry_list import Layout
from app.importing.storing import import_inquiries
from app.jobs.worker import service
from app.ledger import inquiries
from app.local.postgres import Postgres
from app.reading import reader
from app.reading.matching.keys import mail_keys
from app.reading.model import Decision, Inquiry

TARGET = 2
SYLLABLES = [start + vowel for start in "bdfgklmnprstwz" for vowel in "aeiou"]
LETTER = """Dear Sir or Madam,

Thank you for your letter about {case}.

The total balance outstanding is EUR 1,250.40. It is made up as follows:

Principal    EUR 1,100.00
Interest     EUR 50.40
Costs        EUR 100.00

We have placed the account on hold for thirty days while you prepare a proposal. If you have any
questions, please call our team on 0100 496 0123, Monday to Friday.

Yours faithfully,
{creditor}
"""


class Skewed:
    """Invented names, drawn so that the one of rank r is as frequent as 1 / (r + offset)."""

    def __init__(self, chance: random.Random, size: int, offset: int, ending: str) -> None:
        self._chance = chance
        words = chance.sample(list(product(SYLLABLES, repeat=3)), size)
        self._names = [f"{''.join(word)}{ending}".title() for word in words]
        self._weights = list(accumulate(1 / (rank + offset) for rank in range(1, size + 1)))

    def draw(self) -> str:
        return self._chance.choices(self._names, cum_weights=self._weights)[0]


def open_inquiries(chance: random.Random) -> Iterator[Inquiry]:
    """The top surname has 1.4% of the clients, the top given name 2.7%, five creditors 28% of the debts."""
    surnames, given_names = Skewed(chance, 30_000, 8, "r"), Skewed(chance, 800, 7, "")
    creditors, ids = Skewed(chance, 2_000, 0, "x"), count(1)
    for client in count(1000):
        name = f"{given_names.draw()} {surnames.draw()}"
        for number in islice(ids, chance.randint(2, 14)):
            creditor = creditors.draw()
            yield Inquiry(
                id=f"Q-{number}",
                client_name=name,
                client_reference=f"AZ-{client}/26",
                creditor_name=f"{creditor} Ltd",
                creditor_email=f"accounts@{creditor.lower()}.example",
                creditor_reference=str(chance.randrange(10**8, 10**9)),
                currency="EUR",
                message_id=f"<letter-{number}@office.example>",
            )


def reply(inquiry: Inquiry, turn: int) -> Mail:
    """By turns in the thread, with both references, with the account masked, and with a bare surname."""
    name, account = inquiry.client_name, inquiry.creditor_reference
    case = (
        name,
        f"{name}, account {account}, your reference {inquiry.client_reference}",
        f"{name}, account ending {account[-4:]}",
        f"Mr {name.split()[-1]}, account {account}",
    )[turn % 4]
    mail = EmailMessage()
    mail["From"], mail["Subject"] = inquiry.creditor_email, "Your letter"
    if turn % 4 == 0:
        mail["In-Reply-To"] = inquiry.message_id
    mail.set_content(LETTER.format(case=case, creditor=inquiry.creditor_name))
    return open_file(mail.as_bytes())


class Trial(NamedTuple):
    lookup_ms: float
    total_ms: float
    candidates: int
    is_booked: bool


def trial(db: Database, mail: Mail, wanted: Inquiry) -> Trial:
    began = time.perf_counter()
    with db.statements() as connection:
        candidates = list(inquiries.filed_under(connection, mail_keys(mail)))
    found = time.perf_counter()
    reading = reader.read(mail, candidates)
    ended = time.perf_counter()
    is_booked = reading.decision is Decision.BOOK
    if wanted not in candidates or (is_booked and [c.inquiry_id for c in reading.claims] != [wanted.id]):
        sys.exit(f"The reply to {wanted.id} missed its inquiry, so the figures would mean nothing.")
    return Trial((found - began) * 1000, (ended - began) * 1000, len(candidates), is_booked)


def stocked(server: Postgres, rows: Sequence[Inquiry]) -> Database:
    name = f"list_{len(rows)}"
    with psycopg.connect(server.url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    migrate(url := server.url.replace("/postgres?", f"/{name}?"))
    with closing(Database(url)) as db:
        began = time.perf_counter()
        import_inquiries(db, rows, Layout())
        print(f"Stored {len(rows):,} inquiries in {time.perf_counter() - began:.1f} s.", file=sys.stderr)
    return Database(url, session=service.SESSION)


def report(size: int, trials: Sequence[Trial]) -> float:
    lookup, total, candidates, booked = map(statistics.fmean, zip(*trials, strict=True))
    if booked < 0.9:
        sys.exit(f"Only {booked:.0%} of the replies were booked, so the figures would mean nothing.")
    slow = statistics.quantiles((one.total_ms for one in trials), n=100)[-1]
    most = max(one.candidates for one in trials)
    print(
        f"| {size:,} | {lookup:.2f} | {total:.2f} | {slow:.1f} | {candidates:.1f} ({most}) | {booked:.1%} |"
    )
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--few", type=int, default=1_000)
    parser.add_argument("--many", type=int, default=100_000)
    parser.add_argument("--replies", type=int, default=600)
    given = parser.parse_args()

    chance = random.Random(1)
    rows = list(islice(open_inquiries(chance), given.many))
    answered = chance.choices(rows[: given.few], k=given.replies)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="sortroom-benchmark-")))
        server = stack.enter_context(Postgres(folder / "postgres"))
        dbs = [stack.enter_context(closing(stocked(server, rows[:n]))) for n in (given.few, given.many)]
        trials: list[list[Trial]] = [[], []]
        for turn, inquiry in enumerate(answered):
            mail = reply(inquiry, turn)
            reader.read(mail, [inquiry])  # so that neither list pays for what is cached
            for db, done in zip(dbs, trials, strict=True):
                done.append(trial(db, mail, inquiry))

    print("| inquiries | lookup, ms | with reading, ms | 99th percentile | candidates (most) | booked |")
    print("| --- " * 6 + "|")
    few, many = report(given.few, trials[0]), report(given.many, trials[1])
    print(f"\nThe long list costs {many / few:.2f} times the short one; the target is at most {TARGET}.")
    sys.exit(many > TARGET * few)


if __name__ == "__main__":
    main()

"""Fill in the senders' form letters of `corpus/forms/`, as their systems would."""

import re
import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from training import samples
from training.samples import Sample

_FOLDER = samples.CORPUS / "forms"
_GIVEN = "Alma Bodo Carys Dilan Edda Fintan Gesa Hamza Ilka Jory Kirsi Lorcan Maren Nuno Orla Piet Runa Sven"
_SYLLABLES = "al ber brock dorn fel gart hal kel lin mar nor pen quist ros sten thal ul ver wick zan"
_STREETS = {
    "EUR": ("{}straße 7", "Am {}bach 12a", "{}er Weg 103", "An der {}mühle 4"),
    "GBP": ("7 {} Road", "Flat 2, 14 {} Court", "103 {} Lane", "The Old {} House"),
}
_MONTHS = "January February March April May June July August September October November December"


def every() -> list[str]:
    return re.split(r"(?m)^=== \w+\n", (_FOLDER / "letters.txt").read_text("utf-8"))[1:]


def stops() -> dict[str, list[str]]:
    """Sentences that a clerk may add, and that make a letter need a person. By the letter's currency."""
    return dict(tomllib.loads((_FOLDER / "stops.toml").read_text("utf-8")))


def filled_in(form: str, name: str, today: date) -> Sample:
    """For a new client. `name` seeds all that is chosen."""
    chance, (head, _, letter) = Random(name), form.partition("--- ")
    sender = dict(line.split(": ", 1) for line in head.splitlines() if line)
    currency, amounts = sender["currency"], _amounts(letter, chance)
    fields = {
        "surname": (surname := _word(chance, 3)),
        "client": f"{chance.choice(_GIVEN.split())} {surname}",
        "street": chance.choice(_STREETS[currency]).format(_word(chance, 2)),
        "town": _word(chance, 2),
        "clerk": f"{chance.choice(_GIVEN.split())} {_word(chance, 2)}",
        "reference": re.sub("9", lambda _: str(chance.randint(1, 9)), sender["reference"]),
        "office_reference": f"SB-26-{name.rpartition('x')[2]:0>4}",
        "born": _day(today - timedelta(days=chance.randint(7_000, 25_000)), currency),
        "today": _day(today, currency),
        "due_date": _day(today + timedelta(days=21), currency),
    } | {field: _money(amount, currency) for field, amount in amounts.items()}

    def fill(field: re.Match[str]) -> str:
        return fields.get(field[1]) or _day(today - timedelta(days=chance.randint(30, 900)), currency)

    known = chance.choice(["", f"{amounts['total'] * chance.randint(70, 110) // 100}.00"])
    address = sender["from"].rpartition("<")[2].rstrip(">")
    inquiry = (
        f"a | {{client}} | {{office_reference}} | {sender['creditor']} | {address} | {{reference}} | {known}"
    )
    lines = (
        name,
        f"inquiry: {inquiry} | {currency} | claim_request",
        f"from: {sender['from']}",
        f"subject: {sender['subject']}",
        f"label: claim_statement book a={amounts['total']}",
        *_chosen_lines(f"--- {letter}", chance),
    )
    return samples.parse(re.sub(r"\{(\w+)\}", fill, "\n".join(lines)))


def _chosen_lines(letter: str, chance: Random) -> Iterator[str]:
    for line in letter.splitlines():
        times = {"?": chance.randint(0, 1), "*": chance.randint(1, 5)}.get(line[:1])
        yield from [line] if times is None else [line[1:].lstrip()] * times


def _amounts(letter: str, chance: Random) -> dict[str, Decimal]:
    def between(low: int, high: int) -> Decimal:
        return Decimal(chance.randint(100 * low, 100 * high)).scaleb(-2)

    parts = {"principal": between(300, 6000), "interest": between(5, 400), "costs": between(5, 300)}
    payments = between(20, 250) if "{payments}" in letter else 0
    total = (
        sum(one for name, one in parts.items() if f"{{{name}}}" in letter) or between(300, 6000)
    ) - payments
    return parts | {
        "total": total,
        "payments": Decimal(payments),
        "instalment": Decimal(5 * chance.randint(2, 20)),
        "limit": Decimal(500 * (int(total) // 500 + 2)),
        "earlier_balance": total + between(-40, 200),
        "daily_interest": between(0, 2),
        "offer": Decimal(int(total) * 6 // 10),
    }


def _word(chance: Random, syllables: int) -> str:
    return "".join(chance.choices(_SYLLABLES.split(), k=syllables)).title()


def _money(amount: Decimal, currency: str) -> str:
    written = f"{amount:,.2f}"
    return written.translate(str.maketrans(",.", ".,")) if currency == "EUR" else written


def _day(day: date, currency: str) -> str:
    return (
        f"{day:%d.%m.%Y}" if currency == "EUR" else f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}"
    )

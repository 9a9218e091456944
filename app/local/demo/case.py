"""Take one client from an empty file to a tallied plan and its schedule, through the API."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from email.message import EmailMessage
from typing import Any
from urllib.parse import quote

from app.local.demo import creditors
from app.local.demo.client import Client
from app.local.demo.creditors import CLIENT, Creditor
from app.local.demo.post_box import PostBox

_FILE = f"clients/{quote(CLIENT['reference'], safe='')}"
_LETTERHEAD = {"address": "Marktgasse 4, 34117 Kassel", "contact": "Telefon 0561 000000"}
_PLAN = {"type": "monthly", "amount": "150.00", "months": 36}
_PATIENCE_SECONDS = 60


class Case:
    def __init__(self, client: Client, box: PostBox, wait_for: Callable[[str], object]) -> None:
        self._client, self._box, self._wait_for = client, box, wait_for
        self._creditors = creditors.every()

    def steps(self) -> Iterator[tuple[str, str]]:
        """Each with what came of it, as the file then says."""
        self._open_the_file()
        yield "File", f"{CLIENT['name']} owes {len(self._file()['debts'])} creditors."

        sent = self._write("claim_request", lambda one: None if one.habit == "late" else one.statement)
        yield "Asked", f"{sent}. Balances booked: {self._stated()}."
        sent = self._write("reminder", lambda one: one.statement)
        yield "Reminded", f"{sent}. Balances booked: {self._stated()}."

        plan = self._client.send("PUT", f"{_FILE}/plan", _PLAN)
        yield "Plan", f"{plan['amount']} EUR for {plan['months']} months is a quota of {plan['quota']}%."
        sent = self._write("settlement_offer", _answer_to_the_offer)
        tally = self._file()["tally"]
        yield "Offered", f"{sent}."
        yield (
            "Tally",
            ", ".join(f"{one['heads']} {name}" for name, one in tally["counts"].items() if one["heads"])
            + ".",
        )

        court, gaps = tally["in_court"], self._client.get(f"{_FILE}/schedule/gaps")["items"]
        verdict = "a" if court["majority_by_heads"] and court["majority_by_sums"] else "no"
        yield "In court", f"With the silent, {court['consenting']['heads']} consent: {verdict} majority."
        yield "Schedule", f"The sheets for Anlage 6 and 7 list {len(gaps)} things still to enter."

    def _open_the_file(self) -> None:
        self._client.send("PUT", "letterhead", _LETTERHEAD)
        self._client.send("POST", "clients", CLIENT)
        for one in self._creditors:
            whom = {
                "creditor_name": one.name,
                "creditor_email": one.email,
                "representative": one.representative,
            }
            debt = whom | {"address": one.address, "creditor_reference": one.reference, "currency": "EUR"}
            self._client.send("POST", f"{_FILE}/debts", debt)

    def _write(self, letter: str, answer: Callable[[Creditor], str | None]) -> str:
        """Draft and release the letters, and let the creditors answer."""
        drafts = self._client.send("POST", f"{_FILE}/letters", {"letter": letter})["items"]
        self._client.send("POST", f"{_FILE}/letters/send", {"ids": [one["id"] for one in drafts]})
        mails = [self._box.letters.get(timeout=_PATIENCE_SECONDS) for one in drafts if one["to"]]
        printed = [one for one in drafts if not one["to"]]
        replies = [
            *(self._by_mail(one, answer) for one in mails),
            *(self._by_post(one, answer) for one in printed),
        ]
        for job_id in filter(None, replies):
            self._wait_for(job_id)
        return f"{len(mails)} by mail" + (f" and {len(printed)} on paper" if printed else "")

    def _by_mail(self, letter: EmailMessage, answer: Callable[[Creditor], str | None]) -> str | None:
        text = answer(creditors.addressee_of(letter, self._creditors))
        return text and self._client.post_mail(letter["Message-ID"], creditors.reply(letter, text))

    def _by_post(self, letter: dict[str, Any], answer: Callable[[Creditor], str | None]) -> str | None:
        self._client.send("POST", "letters/posted", {"ids": [letter["id"]]})
        creditor = next(one for one in self._creditors if one.name == letter["creditor_name"])
        text, today = answer(creditor), f"{datetime.now(UTC):%d.%m.%Y}"
        return text and self._client.upload(creditors.on_paper(creditor, letter["code"], today, text))

    def _file(self) -> Any:
        return self._client.get(_FILE)

    def _stated(self) -> int:
        return sum(debt["total"] is not None for debt in self._file()["debts"])


def _answer_to_the_offer(creditor: Creditor) -> str | None:
    return {"late": None, "agency": creditor.refusal}.get(creditor.habit, creditor.acceptance)

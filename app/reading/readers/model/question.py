"""What the model is asked. docs/privacy.md lists what that tells a provider; keep the two in step."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate, groupby

from app.llm.model import Question
from app.reading.case import Case
from app.reading.matching.signals import ACCOUNT, Fit, Signal
from app.reading.readers.model.answer import SCHEMA, inquiries, label
from app.reading.text.letter import BODY, SUBJECT, Sentence
from app.reading.text.words import WORD, fold

_QUOTED_CHARACTERS = 3_000
# Room to think a little and to list the parts. OpenAI charges the budget for all of it.
_LEAST_OUTPUT, _OUTPUT_AN_AMOUNT, _MOST_OUTPUT = 1_200, 20, 3_000
_MORE_ROOM = 4
_NO_BRACES = str.maketrans("{}", "()")
_EVIDENCE = {
    Signal.THREAD: "the mail answers its Message-ID",
    Signal.CODE: "the mail carries the code of this letter",
    Signal.CREDITOR_REFERENCE: "its account number stands in the mail",
    Signal.LEARNED_REFERENCE: "the sender's reference is known to be this debt's",
    Signal.SHORT_REFERENCE: "its short account number stands in the mail",
    Signal.MASKED_REFERENCE: "the last digits of its account number stand in the mail",
    Signal.MISREAD_REFERENCE: "its account number stands in the scan, slightly misread",
    Signal.CLIENT_REFERENCE: "the office's file number for this client stands in the mail",
    Signal.CLIENT_NAME: "the client's full name stands in the mail",
    Signal.SURNAME: "the client's surname stands in the mail, but not the given name",
    Signal.GIVEN_NAME: "the client's given name stands in the mail",
    Signal.SENDER: "the sender is the creditor",
    Signal.CREDITOR_NAME: "the creditor's name stands in the mail",
    Signal.AGENT: "the sender is known to act for the creditor",
}


def about(case: Case, characters: int, images: Mapping[tuple[int, int], bytes]) -> tuple[Question, bool]:
    """The question, and whether it holds the whole text. `images` are by attachment and page."""
    documents = [list(lines) for lines in _documents(case)]
    kept = [_shortened(lines, characters) for lines in documents]
    mail = "\n".join((*_head(case, images), *(line for lines in kept for line in lines), *_quoted(case)))
    words = set(WORD.findall(fold(mail)))
    tied = case.matcher.choose(answers_offer=False).told_apart
    listed = [
        _inquiry(name, fit, words, is_tied=fit.inquiry in tied) for name, fit in inquiries(case).items()
    ]
    text = "\n".join(("# Inquiries", *(listed or ["None fits."]), "# Mail", mail))
    room = min(_LEAST_OUTPUT + _OUTPUT_AN_AMOUNT * len(case.letter.amounts), _MOST_OUTPUT)
    question = Question(
        "reply", _instructions(), text, SCHEMA, room, tuple(images.values()), _MORE_ROOM * room
    )
    return question, kept == documents


@cache
def _instructions() -> str:
    return files(__package__).joinpath("instructions.txt").read_text("utf-8")


def _inquiry(name: str, fit: Fit, words_of_the_mail: set[str], *, is_tied: bool) -> str:
    """Of a client's name and account number, only what the mail itself holds."""
    inquiry = fit.inquiry

    def as_in_the_mail(text: str) -> str:
        return " ".join(word for word in re.findall(r"\w+", text) if fold(word) in words_of_the_mail)

    reference = inquiry.creditor_reference
    facts = {
        "creditor": inquiry.creditor_name,
        "client, as far as the mail names them": as_in_the_mail(inquiry.client_name),
        "account": reference if fit.signals & ACCOUNT else "",
        "words of its account that the mail has": as_in_the_mail(reference) if is_tied else "",
        "evidence": ", ".join(said for signal, said in _EVIDENCE.items() if signal in fit.signals),
    }
    return _plain(
        "; ".join([f"{name}: {inquiry.letter}", *(f"{key}: {one}" for key, one in facts.items() if one)])
    )


def _head(case: Case, images: Mapping[tuple[int, int], bytes]) -> Iterator[str]:
    yield _plain(f"From: {case.mail.sender_name} <{case.mail.sender}>")
    if case.sent:
        yield f"Date: {case.sent}"
    for number, (attachment, page) in enumerate(images, 1):
        yield f"Image {number} shows page {page} of attachment {attachment + 1}, of which OCR was unsure."


def _documents(case: Case) -> Iterator[Iterator[str]]:
    labels = defaultdict(list)
    for number, amount in enumerate(case.letter.amounts, 1):
        labels[amount.sentence].append(label(number, amount))

    def lines(numbered: Sequence[tuple[int, Sentence]]) -> Iterator[str]:
        yield _heading(case, numbered[0][1])
        for number, sentence in numbered:
            amounts = f" {{{' '.join(labels[sentence])}}}" if labels[sentence] else ""
            yield (
                f"> {_plain(sentence.text)}"
                if sentence.is_ours
                else f"{number}. {_plain(sentence.text)}{amounts}"
            )

    for _, numbered in groupby(enumerate(case.letter.sentences, 1), lambda one: one[1].document):
        yield lines(list(numbered))


def _heading(case: Case, first: Sentence) -> str:
    if first.document in (SUBJECT, BODY):
        return f"## {first.source.capitalize()}"
    origin = ", read by OCR" if first.document in case.letter.scanned else ""
    return _plain(f"## Attachment {first.document + 1}{origin}: {first.source}")


def _quoted(case: Case) -> Iterator[str]:
    if history := case.mail.quoted[:_QUOTED_CHARACTERS].strip():
        yield "## Quoted history"
        yield from (f"> {_plain(line.lstrip('> '))}" for line in history.splitlines() if line.strip("> "))


def _plain(text: str) -> str:
    """On one line and without braces, so that no letter can forge a number or a label."""
    return " ".join(text.translate(_NO_BRACES).split())


def _shortened(lines: list[str], characters: int) -> list[str]:
    """A long statement has its heading at the start and its total at the end."""
    if sum(map(len, lines)) <= characters:
        return lines
    first, last = (
        sum(length <= characters // 2 for length in accumulate(map(len, ordered)))
        for ordered in (lines, lines[::-1])
    )
    return [*lines[:first], "(left out)", *lines[len(lines) - last :]]

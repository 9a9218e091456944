"""One short text, repeated, in each place that is parsed: python -m benchmarks.fuzz.repeats [PLACE...]

A fuzzer's inputs are too short to show that a pattern or a loop takes quadratic time. These show it.
"""

import signal
import sys
import time
import traceback

from benchmarks.fuzz import targets
from benchmarks.fuzz.targets import HEAD

LENGTHS, PATIENCE_SECONDS = (3_000, 12_000, 48_000, 192_000), 3
UNITS = [
    *("\u0301\u0316", '";', "<blockquote>a<br>", "<table><td>a<td>"),
    *[
        "a",
        "A",
        "1",
        ".",
        ",",
        "-",
        "_",
        "*",
        "=",
        ">",
        "<",
        "(",
        "[",
        "{",
        '"',
        "'",
        "@",
        ";",
        ":",
        "/",
        "\\",
        "€",
        "́",
        "a1",
        "1.",
        "1,",
        "1-",
        "a.",
        "a@",
        "a-",
        "A1/",
        "<a",
        "<!",
        "<?",
        "=?",
        "[]",
        "x1",
    ],
    *(
        " ",
        "\t",
        "\n",
        "\r",
        " \n",
        "a ",
        "1 ",
        "11 ",
        "A ",
        ". ",
        "a. ",
        "a\n",
        "1\n",
        "a  ",
        "a;",
        "a;b\n",
        "* ",
    ),
    *("1,00 ", "1.1.2026 ", "Saldo ", "Saldo\n", "nicht ", "Vollmer ", "5501773492\n", "DE89 ", "Az. 12345 "),
    *(
        "From: a\n",
        "Date: a\n",
        "On 1 wrote:\n",
        "> a\n",
        "=?a?q?a?= ",
        "--b\n",
        "<div>",
        "<td>",
        "{\\v ",
        "\\v ",
    ),
    *("weitergeleitete", "extern: ", "mailto:", "Kundennummer ", "From: a@b.example\nDate: 1\n\n"),
]
_LIST = b"id;client_name;creditor_email;creditor_reference;amount;sent_at\n"
PLACES = {
    "subject": lambda text: targets.reply(b"From: a@b.example\nSubject: %s!\n\nFrom: a\nDate: 1\n" % text),
    "headers": lambda text: targets.reply(
        b"From: %s\nReferences: %s\nDate: %s\n\na" % ((text[: len(text) // 2],) * 3)
    ),
    "type": lambda text: targets.reply(HEAD[:-1] + b'Content-Type: multipart/mixed; a="%s\n\na' % text),
    "body": lambda text: targets.words(b"Der Saldo ist 5,00 EUR.\nIhre Kundennummer: %s!" % text),
    "forward": lambda text: targets.reply(
        b"From: a@b.example\nSubject: WG: a\n\n%s!\nFrom: a\nDate: 1" % text
    ),
    "bare": lambda text: targets.reply(text + b"!"),
    "html": lambda text: targets.reply(b"<html>%s!" % text),
    "table": lambda text: targets.reply(b"a;b\nSaldo;5,00\n1;%s!" % text),
    "rtf": lambda text: targets.reply(b"{\\rtf1 %s" % text),
    "list": lambda text: targets.inquiries(text + b"!\n" + _LIST + b"1;a;;;;"),
    "cells": lambda text: targets.inquiries(_LIST + b";".join([text[: len(text) // 81] + b"!"] * 6)),
    "intake": lambda text: targets.intake(b"From: %s!\nSubject: %s\n\n%s" % (text, text, text)),
}


class Hang(BaseException):
    """Not an `Exception`, which the openers would take for a damaged file."""


def _hang(*_):
    raise Hang


def cost(place, unit, length):
    """Seconds of the processor, and where it was if it had to be stopped."""
    started = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    try:
        place((unit * (length // len(unit))).encode())
    except (Exception, Hang) as error:
        ours = [one for one in traceback.extract_tb(error.__traceback__) if "/app/" in one.filename]
        return PATIENCE_SECONDS, f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - started, ""


def _fault(place, unit):
    """The text grows until its time can be measured. Quadratic time grows sixteenfold at each step."""
    before = PATIENCE_SECONDS
    for length in LENGTHS:
        seconds, fault = cost(place, unit, length)
        if fault:
            return fault
        is_steep = seconds > 9 * before
        if is_steep and seconds > 1:
            return f"{seconds:.1f} s for {length:,} characters, {before:.2f} s for a quarter of them"
        if seconds > 0.1 and not is_steep and length > LENGTHS[0]:
            break
        before = seconds
    return None


def main():
    signal.signal(signal.SIGVTALRM, _hang)
    names, faults, started = sys.argv[1:] or PLACES, 0, time.monotonic()
    for name in names:
        cost(PLACES[name], "a ", 10)  # loads what it needs
        for unit in UNITS:
            if fault := _fault(PLACES[name], unit):
                faults += 1
                print(f"FAULT {name} {unit!r}: {fault}", flush=True)
    print(f"{len(names) * len(UNITS)} texts in {time.monotonic() - started:.0f} s, {faults} faults")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()

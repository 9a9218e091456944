"""Answers about a reply, as a model would give them."""

import re


def claim(
    total=None, kind="claim_statement", inquiry="q1", words="", complete=False, as_of=None, iban=None, **parts
):
    """`words` pick its sentence. A part is a value, or several as in "3x650.00+20.00"."""

    def given(question):
        lines = [
            (part, *line.rpartition("x")[::2]) for part, lines in parts.items() for line in lines.split("+")
        ]
        return {
            "inquiry": inquiry,
            "kind": kind,
            "sentence": sentence_with(words, question),
            "total": total and label_of(total, question),
            "parts": [
                {"part": part, "amount": label_of(value, question), "times": int(times or 1)}
                for part, times, value in lines
            ],
            "parts_are_complete": complete,
            "as_of": as_of,
            "iban": iban,
        }

    return given


def says(*claims, kind=None, stop="none", at="", urgent="none", due=None):
    """A function from the question, or a call to the loopback server, to the answer."""

    def answer(question):
        given = [one(question) for one in claims]
        return {
            "kind": kind or given[0]["kind"],
            "claims": given,
            "stop": stop,
            "stop_sentence": sentence_with(at, question),
            "urgent": urgent,
            "urgent_sentence": sentence_with(at, question),
            "due": due,
        }

    return answer


def label_of(value, question):
    """A figure that has no label gets one that is made up."""
    found = re.search(rf"a\d+=-?{re.escape(value)}", question.text)
    return found[0] if found else f"a1={value}"


def sentence_with(words, question):
    found = words and re.search(rf"^(\d+)\. .*{re.escape(words)}", question.text, re.M)
    return int(found[1]) if found else None

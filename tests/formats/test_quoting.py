import pytest

from app.formats.files import open_file
from tests.formats.builders import mail


@pytest.mark.parametrize(
    "sentence",
    [
        "Wie wir Ihnen am 03.11.2026 geschrieben haben, kommt noch Folgendes hinzu:",
        "Wie am 03.11.2026 um 10:11 Uhr geschrieben:",
        "Am 03.11.2026 haben wir an rat@office.example\ngeschrieben:",
        "Am 03.11.2026 schrieb das Amtsgericht Hagen:",
        "Am 03.11.2026 schrieb Frau Muster:",
        "Am 03.11.2026 um 10:11 schrieb uns der Gerichtsvollzieher:",
        "Unsere Mandantin hat am 03.11.2026 geschrieben:",
        "As we wrote on 3 November, the balance is made up as follows:",
        "On 3 November at 10:11 we wrote:",
        "On 3 November the court wrote:",
        "Quoting reference 7, write to post@bank.example about this balance:",
    ],
)
def test_a_sentence_about_writing_cuts_nothing_off(sentence):
    opened = open_file(mail(f"Guten Tag,\n\n{sentence}\n\nKosten 150,00 EUR"))

    assert (opened.body.text.endswith("150,00 EUR"), opened.quoted) == (True, "")


@pytest.mark.parametrize(
    "attribution",
    [
        "Am 03.11.26 um 10:11 schrieb Beratung für die Stadt:",
        "Am 03.11.2026 schrieb Beratung am Markt:",
        "Am Di., 3. Nov. 2026 um 10:11 Uhr schrieb Rat <\nrat@office.example>:",
        "Am Dienstag, 3. November 2026 um 10:11:00 MEZ hat Rat <rat@office.example> Folgendes geschrieben:",
        "Rat <rat@office.example> hat am 03.11.2026 10:11 CET geschrieben:",
        "Rat <wir@office.example> schrieb am Di., 3. Nov. 2026, 10:11:",
        "Rat schrieb am 03.11.2026:",
        "rat@office.example wrote:",
        "On Tue, Nov 3, 2026 at 10:11 AM -0800, Our Advice Centre\n<rat@office.example> wrote:",
        "On 3 November 2026, Citizens Advice wrote:",
        "Le 3 nov. 2026 à 10:11, Rat a écrit :",
        "Op 3 nov. 2026 om 10:11 schreef Rat:",
        "Zitat von Rat <rat@office.example>:",
    ],
)
def test_a_mail_programs_attribution_starts_the_history_without_any_marks(attribution):
    opened = open_file(mail(f"Am 01.11.2026 waren es 5,00 EUR\n{attribution}\n\nWir schätzen 900,00 EUR."))

    assert opened.body.text == "Am 01.11.2026 waren es 5,00 EUR"


MEMO = "Von: Bank\nAn: Beratung\nDatum: 09.11.2026\nBetreff: Akte 7\n\n"


@pytest.mark.parametrize("letterhead", ["", "Bank e.K.\nHauptstr.\n12345 Ort\n\nTELEFAX\n\n"])
def test_a_bare_letter_may_open_with_a_memo_head(letterhead):
    opened = open_file(f"{letterhead}{MEMO}Offen sind 5,00 EUR\n\n{MEMO}900,00 EUR".encode())

    assert opened.body.text == f"{letterhead}{MEMO}Offen sind 5,00 EUR"


@pytest.mark.parametrize("words", ["Erledigt.", "Saldo 5,00 EUR", "Guten Tag,\nalles bezahlt"])
def test_below_a_bare_letters_words_such_a_head_starts_the_history(words):
    assert open_file(f"{words}\n\n{MEMO}900,00 EUR".encode()).body.text == words


@pytest.mark.parametrize(
    "marker", ["##- Please type your reply above this line -##", "-- Reply above this line --"]
)
def test_a_helpdesks_newest_comment_stands_below_its_marker(marker):
    comments = "Ann\nMar 4, 2026, 09:41 GMT\n\nIt is £750.\n\nAdvice\n1 Mar 2026, 8:00 AM\n\nIs it £999?"

    opened = open_file(mail(f"{marker}\n\n{comments}"))

    assert (opened.body.text.endswith("It is £750."), opened.quoted.startswith("Advice")) == (True, True)


@pytest.mark.parametrize(
    "head", ["-- Reply above this line --", "From: rat@office.example\nSubject: Our client"]
)
def test_history_below_an_answer_needs_no_date(head):
    assert open_file(mail(f"It is £750.\n\n{head}\n\nIs it £999?")).body.text == "It is £750."

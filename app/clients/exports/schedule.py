"""The creditor schedule as a sheet: a row for each debt, then one for each currency's sum.

A workbook has the sheets for the court behind it.
"""

from collections.abc import Iterator

from app.clients.exports import court
from app.clients.exports.headings import translated
from app.clients.model import Debt, File
from app.clients.regrouping import DETAILS
from app.spreadsheets import Format, Language, Sheet, workbook

_COLUMNS = (
    *("number", "creditor_name", "representative", "creditor_reference"),
    *("principal", "interest", "costs", "payments", "total", "currency", "as_of", "share"),
    *("estimate", "former_holders", "source", "inquiry_id", "client_name", "client_reference"),
    *("note", *DETAILS, "creditor_address", "representative_address", "creditor_number"),
)


def export(file: File, form: Format, language: Language) -> Iterator[bytes]:
    whose = {"client_name": file.name, "client_reference": file.reference}
    rows = [
        _row(number, debt, language) | whose | _note(file, debt, language)
        for number, debt in enumerate(file.debts, 1)
    ]
    rows += [
        vars(one)
        | {
            "creditor_name": translated("sum", language),
            "note": translated("provisional", language) if one.is_provisional else None,
        }
        for one in file.sums
    ]
    heading = [translated(name, language) for name in _COLUMNS]
    cells = ([row.get(name) for name in _COLUMNS] for row in rows)
    if form is Format.CSV:
        return form.render(heading, cells, language)
    return workbook([Sheet(None, heading, cells), *court.sheets(file, language)], language)


def for_the_court(file: File, language: Language) -> Iterator[bytes]:
    from app.clients.exports import court_pdf

    yield court_pdf.render(file, language)


def _row(number: int, debt: Debt, language: Language) -> dict[str, object]:
    if debt.source is None:
        source = translated("unstated", language)
    elif debt.source.is_corrected and not debt.source.evidence:
        source = translated("corrected", language)
    else:
        source = debt.source.evidence.quote if debt.source.evidence else translated("entered", language)
    return vars(debt) | {
        "number": number,
        "estimate": debt.estimate if debt.total is None else None,
        "former_holders": ", ".join(debt.former_holders),
        "source": source,
        "is_related": "x" if debt.is_related else None,
        "is_disputed": "x" if debt.is_disputed else None,
        "creditor_address": debt.holder and debt.holder.address,
        "representative_address": debt.agent and debt.agent.address,
    }


def _note(file: File, debt: Debt, language: Language) -> dict[str, str]:
    numbers = [str(number) for number, one in enumerate(file.debts, 1) if one.id in debt.may_duplicate]
    return {"note": f"{translated('may_duplicate', language)} {', '.join(numbers)}"} if numbers else {}

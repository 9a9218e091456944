"""Extra sheets for Anlage 6 and 7 of the German consumer insolvency application. They are not the forms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from uuid import UUID

from app.clients import addresses
from app.clients.exports import gaps
from app.clients.exports.headings import translated
from app.clients.model import Debt, File
from app.clients.plans.shares import divide
from app.spreadsheets import Language, Sheet
from app.translations.notation import Notation

# With their widths on paper.
CLAIMS = {
    "number": 4, "creditor_name": 16, "is_related": 10, "principal": 11, "interest": 8, "interest_until": 9,
    "costs": 8, "total": 12, "ground": 18, "is_titled": 7, "creditors_sum": 10, "currency": 7,
}  # fmt: skip
CREDITORS = {
    "number": 4, "creditor_name": 17, "street": 14, "town": 13, "creditor_reference": 13,
    "legal_representative": 13, "agent": 20, "agent_reference": 12, "creditors_sum": 11, "currency": 8,
    "share": 7,
}  # fmt: skip
GAPS = {"number": 4, "creditor_name": 25, "creditor_reference": 20, "lacking": 70}

_Row = dict[str, object]


def sheets(file: File, language: Language) -> list[Sheet]:
    """Call it on a file whose creditors have their numbers."""
    by_creditor = defaultdict(list)
    for debt in gaps.listed(file):
        by_creditor[debt.creditor_number, debt.currency].append(debt)
    groups, write = list(by_creditor.values()), Notation(language)
    born = f"{translated('born', language)} {write.day(file.date_of_birth)}" if file.date_of_birth else ""
    debtor = ", ".join(filter(None, (file.name, born, *addresses.lines(file.address))))
    plan = file.offered_plan or file.plan
    about_the_plan = (translated(plan.type, language), write.day(plan.offered_on)) if plan else ()
    lacking = (
        vars(one)
        | {
            "number": one.creditor_number,
            "creditor_reference": one.reference,
            "lacking": translated(f"lacks_{one.what}", language),
        }
        for one in gaps.of(file)
    )

    def sheet(name: str, columns: Iterable[str], rows: Iterable[_Row], *preamble: str) -> Sheet:
        lines = [translated(f"{name}_title", language), debtor, *filter(None, preamble)]
        cells = [[row.get(column) for column in columns] for row in rows]
        return Sheet(translated(name, language), [translated(one, language) for one in columns], cells, lines)

    sums = list(_sums(groups, language))
    return [
        sheet("annex_6", CLAIMS, [*(row for own in groups for row in _claims(own, language)), *sums]),
        sheet("annex_7", CREDITORS, [*_creditors(groups), *sums], ", ".join(filter(None, about_the_plan))),
        sheet("gaps", GAPS, lacking),
    ]


def _claims(debts: Sequence[Debt], language: Language) -> Iterator[_Row]:
    for debt in debts:
        remarks = (
            debt.ground,
            debt.is_disputed and translated("is_disputed", language),
            debt.payments
            and f"{translated('payments', language)}: {Notation(language).number(debt.payments)}",
            debt.total is None and translated("unstated" if debt.estimate is None else "estimated", language),
        )
        yield vars(debt) | {
            "number": debt.creditor_number,
            "is_related": "x" if debt.is_related else None,
            "total": debt.weight,
            "ground": "; ".join(one for one in remarks if isinstance(one, str) and one),
            "is_titled": "x" if debt.title else None,
            "creditors_sum": _sum(debts) if debt is debts[-1] else None,
            "currency": debt.currency if debt is debts[-1] else None,
        }


def _creditors(groups: Sequence[Sequence[Debt]]) -> Iterator[_Row]:
    shares: dict[UUID, Decimal] = {}
    for currency in {own[0].currency for own in groups}:
        weighed = {
            own[0].id: total
            for own in groups
            if own[0].currency == currency and (total := _sum(own) or Decimal(0)) > 0
        }
        shares |= dict(
            zip(weighed, divide(Decimal(100), list(weighed.values())) if weighed else (), strict=True)
        )
    for debts in groups:
        first = debts[0]
        agents = (
            ", ".join([debt.representative, *addresses.lines(debt.agent.address if debt.agent else "")])
            for debt in debts
            if debt.representative
        )
        yield addresses.parts(first.holder.address if first.holder else "")._asdict() | {
            "number": first.creditor_number,
            "creditor_name": first.creditor_name,
            "creditor_reference": _joined(debt.creditor_reference for debt in debts),
            "legal_representative": first.holder and first.holder.legal_representative,
            "agent": _joined(agents),
            "agent_reference": _joined(debt.agent_reference for debt in debts),
            "creditors_sum": _sum(debts),
            "currency": first.currency,
            "share": shares.get(first.id),
        }


def _sums(groups: Sequence[Sequence[Debt]], language: Language) -> Iterator[_Row]:
    for currency in sorted({own[0].currency for own in groups}):
        debts = [debt for own in groups for debt in own if debt.currency == currency]
        is_final = all(debt.total is not None and not debt.may_duplicate for debt in debts)
        name = translated("sum" if is_final else "provisional_sum", language)
        yield {"creditor_name": name, "creditors_sum": _sum(debts), "currency": currency}


def _sum(debts: Sequence[Debt]) -> Decimal | None:
    weights = [debt.weight for debt in debts if debt.weight is not None]
    return sum(weights, Decimal(0)) if weights else None


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))

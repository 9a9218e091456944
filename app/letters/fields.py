"""The fields that a template may use, and their values for one letter."""

from collections.abc import Iterable, Sequence
from datetime import date

from app.clients import addresses
from app.clients.model import Debt, File
from app.clients.plans.model import Plan, PlanType, Share
from app.clients.plans.shares import per_cent
from app.letters.letterhead import Letterhead
from app.letters.model import Purpose, one_line
from app.letters.recipients import Recipient
from app.letters.wording import phrase
from app.spreadsheets import Language
from app.translations.notation import Notation

_OF_THE_CLIENT = "Enter it in the client's file."
_OF_THE_DEBT = "Enter it on the debt, or put the field into [[ ]] in the template."
_OF_THE_PLAN = "This plan has none. Change the plan, or put the field into [[ ]] in the template."

# With what to do if a template needs one that is empty.
_EVERY_LETTERS = {
    "office_name": "Set OFFICE_NAME, or give the letterhead a name.",
    **dict.fromkeys(("client_name", "client_reference", "client_address", "date_of_birth"), _OF_THE_CLIENT),
    **dict.fromkeys(("creditor_name", "representative", "creditor_reference", "claims"), _OF_THE_DEBT),
    "authority": "Store the client's signed authority in their file.",
    "asked_on": "The earlier letter has no date. Put the field into [[ ]] in the template.",
    "statute": "It is empty with the UK layout. Put the field into [[ ]] in the template.",
    "code": "",
}
_OFFER_FIELDS = """
    creditor_count total_debt circumstances plan_table months starts_on earlier_plan_date
    claim share lump_sum instalment flexible_share sum_of_payments quota
"""
REMEDIES = _EVERY_LETTERS | dict.fromkeys(_OFFER_FIELDS.split(), _OF_THE_PLAN)


def names_for(purpose: Purpose) -> list[str]:
    return list(REMEDIES if purpose is Purpose.SETTLEMENT_OFFER else _EVERY_LETTERS)


def values(
    file: File,
    recipient: Recipient,
    head: Letterhead,
    language: Language,
    *,
    asked_on: date | None,
    has_authority: bool,
) -> dict[str, str]:
    """All but the code."""
    write, debts = Notation(language), recipient.debts
    is_the_client = file.is_the_debtor(debts[0])
    single = {
        "office_name": head.name,
        "client_name": file.name if is_the_client else debts[0].debtor_name,
        "client_reference": file.reference,
        "client_address": ", ".join(addresses.lines(file.address)) if is_the_client else "",
        "date_of_birth": write.day(file.date_of_birth) if is_the_client else "",
        "creditor_name": recipient.creditor_name,
        "representative": debts[0].representative,
        # With several in the subject, an answer about one would seem to be about all.
        "creditor_reference": reference(debts[0]) if len(debts) == 1 else "",
        "authority": phrase(language, "authority") if has_authority else "",
        "statute": phrase(language, "statute") if head.layout == "din_5008" else "",
        "asked_on": write.day(asked_on),
    }
    claims = _listed(_described(debt, language) for debt in debts)
    return {name: one_line(value) for name, value in single.items()} | {"claims": claims}


def of_an_offer(file: File, recipient: Recipient, plan: Plan, language: Language) -> dict[str, str]:
    write = Notation(language, plan.currency or "")
    shares = {debt.id: share for debt in recipient.debts if (share := plan.share_of(debt.id))}
    own, earlier = together(list(shares.values())), next(iter(file.earlier_plans), None)
    parties = {debt.id: debt.party for debt in file.debts}
    holders = {debt.id: debt.creditor_name for debt in file.debts}  # A claim may have been sold since.
    claims = (_described(debt, language) + _figures(shares[debt.id], plan, write) for debt in recipient.debts)
    return {
        "creditor_count": str(len({parties.get(one.debt_id, one.creditor_name) for one in plan.shares})),
        "total_debt": write.money(plan.total_debt),
        "circumstances": one_line(plan.circumstances),
        "claim": write.money(own.claim),
        "share": write.per_cent(own.percent),
        "claims": _listed(claims),
        "lump_sum": write.money(own.amount) if plan.type is PlanType.LUMP_SUM else "",
        "instalment": write.money(own.amount) if plan.type is PlanType.MONTHLY else "",
        "months": str(plan.months or ""),
        "sum_of_payments": write.money(own.total),
        "quota": write.per_cent(own.quota),
        "flexible_share": write.per_cent(own.percent) if plan.type is PlanType.FLEXIBLE else "",
        "starts_on": write.day(plan.starts_on),
        "plan_table": _listed(
            holders.get(one.debt_id, one.creditor_name) + _figures(one, plan, write) for one in plan.shares
        ),
        "earlier_plan_date": write.day(earlier.offered_on if earlier else None),
    }


def together(shares: Sequence[Share]) -> Share:
    """One creditor's, as if they were for one debt."""
    sums = {
        name: None if getattr(shares[0], name) is None else sum(getattr(one, name) for one in shares)
        for name in ("claim", "percent", "amount", "total")
    }
    whole = shares[0].model_copy(update=sums)
    return whole.model_copy(
        update={"quota": None if whole.total is None else per_cent(whole.total, whole.claim)}
    )


def reference(debt: Debt) -> str:
    """The one that whoever gets the letter files it under."""
    return (debt.representative and debt.agent_reference) or debt.creditor_reference


def _described(debt: Debt, language: Language) -> str:
    references = " / ".join(
        dict.fromkeys(filter(None, (debt.creditor_reference, reference(debt), *_revealed(debt))))
    )
    formerly = (
        phrase(language, "formerly", names=", ".join(debt.former_holders)) if debt.former_holders else ""
    )
    known_by = (
        phrase(language, "reference", reference=references)
        if references
        else phrase(language, "no_reference")
    )
    return ", ".join(filter(None, (debt.creditor_name, formerly, known_by)))


def _revealed(debt: Debt) -> list[str]:
    """An agency finds its file by its own number, which its reply has given."""
    return debt.references[-1:] if debt.representative and not debt.agent_reference else []


def _figures(share: Share, plan: Plan, write: Notation) -> str:
    language, claim = write.language, write.money(share.claim)
    said = [
        phrase(language, "estimated", amount=claim) if share.is_estimate else claim,
        phrase(language, "share", percent=write.per_cent(share.percent)),
    ]
    if share.amount is not None:
        payment = "instalment" if plan.type is PlanType.MONTHLY else "payment"
        said.append(phrase(language, payment, amount=write.money(share.amount)))
    return f": {'; '.join(said)}"


def _listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {one_line(item)}" for item in items)

"""Take an opinion as a hint: it can name an amount in the mail that the rules had no name for."""

from collections.abc import Sequence
from decimal import Decimal

from app.reading.opinion import Opinion
from app.reading.readers.rules import arithmetic, unnamed
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, UNNAMED
from app.reading.vocabulary.senses import Role

_OPEN_TO_NAMING = (*UNNAMED, Role.ITEM, Role.DEMAND)


def name_figures(opinion: Opinion, figures: Sequence[Figure]) -> None:
    """An amount that the mail's own words make an instalment, an offer or a quotation keeps that role."""
    roles = {"total": Role.TOTAL, "principal": Role.PRINCIPAL, "interest": Role.INTEREST, "costs": Role.COSTS}
    for claim in opinion.claims:
        for name, role in (roles | {"payments": Role.PAYMENT}).items():
            for figure in figures:
                if figure.value == getattr(claim, name) and figure.role in _OPEN_TO_NAMING:
                    figure.role, figure.is_suggested = role, True


def is_corroborated(total: Figure, figures: Sequence[Figure], hint: Decimal | None) -> bool:
    """An opinion may name any number on the page, so more must speak for it."""
    if not total.is_suggested:
        return True
    rivals = [one for one in figures if one.value > total.value and one.role in (*DEBT, *_OPEN_TO_NAMING)]
    is_a_sum = arithmetic.has_breakdown(total, figures) and arithmetic.adds_up(total, figures)
    is_likely = (
        total.value != hint
        and unnamed.is_likely(total.value, hint)
        and not any(
            unnamed.is_likely(one.value, hint)
            for one in figures
            if one.role in _OPEN_TO_NAMING and one.value != hint
        )
    )
    return not rivals and (is_a_sum or is_likely)

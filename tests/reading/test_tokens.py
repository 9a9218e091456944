from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from app.reading.text.tokens import AMOUNT, tokenise

seeded = settings(derandomize=True, deadline=None)
FORMS = [(",", "."), (".", ","), ("'", "."), ("’", "."), (" ", ","), ("", ","), ("", ".")]


def amounts(text):
    return [token.amount.value for token in tokenise(text) if token.word == AMOUNT]


@seeded
@given(
    st.decimals(0, 9_999_999, places=2),
    st.sampled_from(FORMS),
    st.sampled_from(["{} €", "€{}", "EUR {}", "CHF {}", "£{}", "${}", "{} Euro"]),
)
def test_an_amount_is_read_back_in_every_number_form(value, form, pattern):
    written = f"{value:,.2f}".translate(str.maketrans({",": form[0], ".": form[1]}))

    assert amounts(f"offen: {pattern.format(written)}, danke") == [Decimal(value)]


@seeded
@given(st.dates(), st.sampled_from(["%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%d.%m."]))
def test_a_date_is_never_an_amount(day, form):
    assert amounts(f"Forderung vom {day.replace(year=2024, day=min(day.day, 28)):{form}} ist offen") == []


@seeded
@given(
    st.from_regex(r"(\+49 |0)[1-9]\d{1,3}[ /-]\d{3,7}(-\d\d)?|[A-Z]{1,3}-?\d{4,9}(/\d\d)?", fullmatch=True)
)
def test_a_phone_number_or_a_reference_is_never_an_amount(number):
    assert amounts(f"Forderung {number} ist offen") == []

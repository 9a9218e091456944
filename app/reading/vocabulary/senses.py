"""What a phrase can mean. Each member is a key of the language files, in the table named for its class."""

from enum import Enum, auto


class _Sense(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and senses are looked up all the time.


class Grammar(_Sense):
    COMMON = auto()  # Shows that the text is in a language we know.
    NEGATION = auto()
    LATE_NEGATION = auto()
    DENIAL = auto()  # "We cannot confirm": no amount in the sentence is vouched for.
    PRONOUN = auto()  # "It comes to": the sentence before says what does.
    CONDITION = auto()
    CONCESSION = auto()  # "even if" sets no condition.
    INVERSION = auto()
    PROSPECT = auto()  # "will be": it has not happened yet.
    TENTATIVE = auto()  # "we can accept 500" makes an offer, where "we accept 500" takes one.
    CONTRAST = auto()
    CONJUNCTION = auto()
    GOVERNING = auto()  # "interest *on* the principal": the noun after it is not what the amount is.
    FILLER = auto()  # May stand between a governing word and its noun.
    COPULA = auto()  # "the balance after payments *is* 50": the subject names it, not the nearest noun.
    OF = auto()  # "a payment *of* 50"
    RECKONED_ON = auto()  # "interest *on* 500"
    LINK = auto()  # "20 *in* interest"
    ONWARD = auto()  # "from 500 *to* 400"
    INCLUDED = auto()
    ITEMISED = auto()  # "made up of": what follows is all of it.
    ADDED = auto()
    DEDUCTED = auto()
    AS_OF = auto()
    NOW = auto()
    CONSEQUENCE = auto()  # "that leaves": the amounts just named must lead to this one.
    NO = auto()  # As the answer in a form.
    EXAMPLE = auto()
    UNCHANGED = auto()
    USUALLY = auto()  # "we do not normally settle" is not the answer.

    LOAN = auto()  # Where arrears are only a part of the debt.
    AGEING = auto()  # Heads the columns that share a balance out by its age.
    BEYOND = auto()  # "no *further* claims"
    BARE_AMOUNT = auto()  # Words that make a plain number an amount.
    CLIENT = auto()
    TITLE = auto()
    PERSON = auto()  # The sentence is about a client or an account.
    REFERENCE = auto()  # Stands before the number of a case.
    BANK_DETAILS = auto()  # Its numbers are the creditor's own.
    STALE_ACCOUNT = auto()


class Role(_Sense):
    """What an amount is."""

    TOTAL = auto()
    BALANCE = auto()  # Named as the debt, though not as the whole of it.
    OPEN = auto()  # "is outstanding": a balance, unless a noun says otherwise.
    DEMAND = auto()
    RESULT = auto()  # "comes to": a total only if nothing else is named, or the other amounts lead to it.
    SUM = auto()  # "in all": a total, unless a noun says of what.
    SUBTOTAL = auto()
    PRINCIPAL = auto()
    INTEREST = auto()
    COSTS = auto()
    ITEM = auto()  # Anything else that adds to the debt.
    PAYMENT = auto()
    ARREARS = auto()
    INSTALMENT = auto()
    RECURRING = auto()
    OFFER = auto()
    ASIDE = auto()  # A limit, a daily rate, the firm's share capital.
    QUOTED = auto()  # Our own figure, or one that is denied.
    PAST = auto()
    FUTURE = auto()  # Also what is estimated or hangs on a condition.
    UNKNOWN = auto()  # As a phrase, it hides the shorter ones inside it.


class Cue(_Sense):
    """What speaks for a kind of mail."""

    NOTHING_OWED = auto()
    SETTLED = auto()
    PARTLY = auto()
    FOR_NOW = auto()  # Nothing is due for a while, and the debt stays.
    REVERSED = auto()  # A payment has come back.
    NOT_THE_DEBT = auto()  # The amount inside the phrase is someone else's, or lacks something.
    ACCEPTED = auto()
    DECLINED = auto()
    REFUSABLE = auto()  # Too general to mean yes, but with a "not" it means no.
    COUNTER = auto()
    PROVISO = auto()
    TERMS = auto()
    AS_BEFORE = auto()  # An earlier arrangement goes on.
    UNDECIDED = auto()
    CANNOT_FIND = auto()
    REQUEST = auto()
    HANDED_OVER = auto()
    TAKEN_OVER = auto()
    BOUNCE = auto()
    AWAY = auto()
    ACKNOWLEDGED = auto()
    SUBSTANCE = auto()  # More than an acknowledgement would say.
    OWING = auto()
    UNPAID = auto()
    WITHHELD = auto()  # The total is still to come.
    SEVERAL_ACCOUNTS = auto()
    PORTAL = auto()
    # Single words that need not mean anything, but are too alarming to pass over.
    GIVEN_UP = auto()  # The debt may be gone, or gone elsewhere.
    OBSTACLE = auto()  # An acknowledgement may be asking for something.
    SMALL_PRINT = auto()  # A sentence with this asserts nothing about the case.
    UNRELATED = auto()
    MAILING = auto()  # What only a mailing list says.
    SUPPLIES = auto()  # What the office itself is billed for.
    OUR_LETTER = auto()  # Only an adviser writes this.
    OUR_OFFER = auto()
    OPENING = auto()
    CLOSING = auto()
    CASE = auto()  # Only a letter about someone's debt says this.
    INSTRUCTION = auto()
    HARMLESS = auto()  # Means nothing, and hides the shorter phrases inside it.


Sense = Grammar | Role | Cue

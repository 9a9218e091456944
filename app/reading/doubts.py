"""Why a mail goes to a person. The name of each doubt is its code, and the value its sentence."""

from enum import Enum

from app.reading.model import Decision, Reading


class Doubt(Enum):
    UNREADABLE = "Sortroom could not read this mail."
    UNSUPPORTED = "An attachment is in a format that Sortroom cannot read. Open it, or ask for a PDF."
    OBSCURED = "An amount is struck out or partly covered. Look at the page."
    TOO_DEEP = "The mail or an attachment is nested too deeply to read. Open it, and upload the letter."
    RAISED_DIGITS = "The raised digits after the total may be its cents or a footnote mark."
    ILLEGIBLE = "A scan, photo or other attachment gives no legible text. Look at it, or ask for a new copy."
    NO_TESSERACT = "Tesseract is not installed, so a scan was not read. Install it with German and English."
    ENCRYPTED = "The mail is encrypted. Open it in a mail program that has the key, and upload the letter."
    SEVERAL_MAILS = "Several mails were forwarded in one. Forward each by itself."
    UNCUT = "The file seems to hold several letters, and could not be cut. Upload each by itself."
    STRAY_PAGE = "This page begins no letter, and does not seem to belong to the one before it."
    PASSWORD = "An attachment needs a password. Ask the sender for it, and upload an unlocked copy."
    DAMAGED = "The mail or an attachment is damaged. Ask the sender to send it again."
    TOO_LARGE = "The mail or an attachment is too large to read. Upload only the pages that matter."
    UNKNOWN_LANGUAGE = "The mail is not in German or English."
    PORTAL = "The answer is behind a link or a login."
    INSTRUCTION = "The text tells a machine what to record."

    BOUNCE = "The office's mail was not delivered."
    QUESTION = "The creditor needs something first, or cannot find the account."
    HANDED_OVER = "The claim was sold or passed on."
    COUNTER_OFFER = "The creditor proposes other terms."
    UNCLEAR_ANSWER = "The answer to the offer is not a plain yes or no."
    NOT_AS_OFFERED = "The creditor accepts other figures than were offered, which is a counter-offer."
    EARLIER_VERSION = (
        "The answer is to an earlier version of the plan, and does not count for the present one."
    )
    OLDER_THAN_THE_OFFER = "The answer is dated before the offer, and may be to an earlier one."
    NO_OFFER_MADE = "The mail answers an offer, but the inquiry made none."
    CONDITIONAL = "What the mail says hangs on a condition."
    LEGAL_STEP = "A legal step has been taken or fixed. Look for a deadline."
    NEEDS_A_LOOK = "Something in this mail needs a person's look."
    LOW_CONFIDENCE = "Sortroom is not sure enough of this reading to act on it alone."
    FORM_CHANGED = "This is the sender's usual form letter, but it says something new."
    FORM_CORRECTED = "A person had to correct what was booked from a letter like this one."
    UNCLEAR_KIND = "It is not clear what the mail says."
    OWED_AND_NOT = "The mail says both that something is owed and that nothing is."

    NO_INQUIRY = "No inquiry fits this mail."
    WEAK_MATCH = "Too little ties this mail to an inquiry."
    SEVERAL_INQUIRIES = "Two or more inquiries fit about equally."
    EVIDENCE_DISAGREES = "The thread, references and names point to different inquiries."
    OTHER_ACCOUNT = "The mail names another account than the inquiry does."
    OTHER_PERSON = "The mail names another person than the inquiry does."

    NO_TOTAL = "The mail states no total."
    OUR_OWN_FIGURE = "The total may be the office's own figure, repeated."
    SEVERAL_TOTALS = "The mail gives different totals."
    PARTS_DO_NOT_ADD_UP = "The stated parts do not add up to the total."
    TOTAL_INCOMPLETE = "More may be owed than the amount that looks like the total."
    ESTIMATE = "The figure is an estimate, or provisional."
    FAR_FROM_KNOWN = (
        "The total is far from the last known amount, and neither parts nor a second mention bear it out."
    )
    NOT_IN_THE_MAIL = "The model gave a figure that does not stand in the sender's words."
    CREDIT_BALANCE = "The balance may be in the client's favour."
    UNCLEAR_CURRENCY = "The currency is missing, or is not that of the inquiry."
    UNSURE_SCAN = "The total comes from a scan that is hard to read, and nothing else bears it out."
    BAD_IBAN = "The IBAN fails its check digits."

    TRIAL = "Trial mode is on. Sortroom would have done this by itself."
    MODEL_DISAGREES = "The model reads this mail differently from the rules."
    MODEL_SAW_A_PART = "The mail is too long for the model to see all of it."
    CHANGED_IBAN = "The IBAN is not the one that this creditor gave before. Confirm it by another route."
    UNDATED = "The letter has no date, and may be older than the balance that stands. Give it one."
    MAY_BE_A_COPY = "This may be a copy of a letter whose figure a person has changed since."
    IS_A_COPY = "This looks like a copy of a letter that is booked already. If it is, ignore it."
    FORMER_HOLDER = "The sender has handed this claim over, so the figure may not be what is owed."
    ORIGINAL_REMOVED = "The mail also concerned a client who was erased. Decide by the quotes, or ask again."
    REOPENED = "Someone asked for this mail to be checked. What was booked stands until a person decides."
    UNLEARNED = "It was read by a form that has been withdrawn. Its booking stands until a person decides."
    READ_DIFFERENTLY = "Read again, the mail gives another result. Its booking stands until a person decides."

    @property
    def code(self) -> str:
        return self.name.lower()


def doubted(reading: Reading, doubt: Doubt) -> Reading:
    """The same proposal, for a person to decide."""
    return for_a_person(reading, [*reading.reasons, doubt.value], [*reading.doubts, doubt.code])


def for_a_person(reading: Reading, reasons: list[str], doubts: list[str]) -> Reading:
    held = {"decision": Decision.REVIEW, "passes_checks": False, "reasons": reasons, "doubts": doubts}
    return reading.model_copy(update=held)


def is_only_a_guess(reading: Reading) -> bool:
    """Whether the proposed inquiries may be the wrong client's."""
    return bool(about_whom(reading))


def about_whom(reading: Reading) -> list[str]:
    unsure = (Doubt.WEAK_MATCH, Doubt.EVIDENCE_DISAGREES, Doubt.OTHER_PERSON)
    return [doubt.code for doubt in unsure if doubt.code in reading.doubts]

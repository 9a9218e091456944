"""What a mail asserts. A phrase that is negated, supposed or only foreseen asserts nothing."""

from collections.abc import Iterator, Sequence

from app.reading.readers.rules.labels import DEBT
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.vocabulary.phrases import Hit
from app.reading.vocabulary.senses import Cue, Grammar, Role

_NEGATED = {Cue.GIVEN_UP, Cue.OWING, Cue.SUBSTANCE, Cue.SETTLED, Cue.ACCEPTED, Cue.DECLINED, Cue.HANDED_OVER}
_MUST_BE_FACT = {
    Cue.GIVEN_UP,
    Cue.OBSTACLE,
    Cue.NOTHING_OWED,
    Cue.SETTLED,
    Cue.HANDED_OVER,
    Cue.CANNOT_FIND,
    Cue.REQUEST,
    Cue.DECLINED,
}
_MUST_BE_DONE = {Cue.GIVEN_UP, Cue.SETTLED, Cue.HANDED_OVER}
_ANSWERS = {Cue.ACCEPTED, Cue.DECLINED}
_NEVER_SMALL_PRINT = {
    *_ANSWERS,
    Cue.COUNTER,
    Cue.PROVISO,
    Cue.UNDECIDED,
    Cue.CANNOT_FIND,
    Cue.BOUNCE,
    Cue.GIVEN_UP,
    Cue.OBSTACLE,
}
_OF_THE_CASE = {Cue.OUR_OFFER, Grammar.TITLE}
_ONE_CLAUSE = {Cue.ACCEPTED, Cue.SETTLED}


class Cues:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self._found: dict[Cue, list[Passage]] = {}
        for passage in passages:
            for hit in passage.hits:
                if isinstance(hit.sense, Cue) and (cue := _asserted(passage, hit, hit.sense)):
                    self._found.setdefault(cue, []).append(passage)
        # Beside a plain yes, "we cannot accept cheques" is no refusal.
        for passage in passages if Cue.ACCEPTED not in self else ():
            if any(hit.sense is Cue.REFUSABLE and _refuses(passage, hit) for hit in passage.hits):
                self._found.setdefault(Cue.DECLINED, []).append(passage)

    def __contains__(self, cue: Cue) -> bool:
        return cue in self._found

    def __iter__(self) -> Iterator[Cue]:
        return iter(self._found)

    def all(self, *cues: Cue) -> list[Passage]:
        return [passage for cue in cues for passage in self._found.get(cue, ())]

    def in_letter(self, *cues: Cue) -> list[Passage]:
        """Without the subject, which is mostly our own, sent back."""
        return [passage for passage in self.all(*cues) if passage.document != SUBJECT]

    def first(self, *cues: Cue) -> Passage | None:
        return next(iter(self.all(*cues)), None)


def _asserted(passage: Passage, hit: Hit, cue: Cue) -> Cue | None:
    if cue in _NEVER_SMALL_PRINT and Cue.SMALL_PRINT in passage.senses and not passage.senses & _OF_THE_CASE:
        return None
    if cue not in _NEGATED | _MUST_BE_FACT:
        return cue
    harmless = (other for other in passage.hits if other.sense is Cue.HARMLESS)
    if cue is Cue.ACCEPTED and any(other.start < hit.end <= other.end for other in harmless):
        return None
    # A phrase with a gap may leap an aside between two commas, but does not run on into another clause.
    span = passage.words[hit.start : hit.end]
    if cue in _ONE_CLAUSE and (span.count(",") % 2 or ";" in span):
        return None
    start, _ = passage.clause(hit.start)
    if cue is Cue.ACCEPTED:  # In "it makes no difference: we accept 50", the "no" ends at the colon.
        start = max([start, *(at for at in range(hit.start) if passage.words[at] == ":")])
    is_supposed = passage.says(Grammar.CONDITION, 0, hit.end if hit.has_gap else hit.start)
    if cue in (Cue.NOTHING_OWED, Cue.SETTLED, Cue.GIVEN_UP):
        # German may open a condition with its verb: "Ist die Forderung erledigt, ...".
        is_inverted = passage.says(Grammar.INVERSION, 0, 1) and "," in passage.words
        is_present = cue is Cue.NOTHING_OWED and passage.says(Grammar.NOW, start, hit.end)
        is_doubted = Grammar.DENIAL in passage.senses or (
            Grammar.CONDITION in passage.senses and not is_present
        )
        is_foreseen = passage.says(Grammar.PROSPECT, start, hit.start) and Grammar.CONDITION in passage.senses
        is_supposed = is_doubted or is_foreseen or "?" in passage.words or is_inverted
    if cue in _MUST_BE_FACT and is_supposed:
        return None
    if cue in _MUST_BE_DONE and (passage.says(Grammar.PROSPECT, start, hit.end) or passage.words[-1] == "?"):
        return None
    if cue in _ANSWERS and passage.says(Grammar.USUALLY, start, hit.end):
        return None
    if cue in _ANSWERS and _negations(passage, hit, start) > 1:
        return Cue.UNDECIDED  # "We see no reason not to accept."
    if cue in _NEGATED and _is_negated(passage, hit, start):
        return Cue.DECLINED if cue is Cue.ACCEPTED and not is_supposed else None
    if cue is Cue.ACCEPTED and _follows_a_no(passage, hit):
        return None if Cue.DECLINED in passage.senses else Cue.UNDECIDED
    if (
        cue is Cue.SETTLED
        and passage.senses & {Role.INTEREST, Role.COSTS}
        and passage.senses.isdisjoint(DEBT)
    ):
        return Cue.PARTLY
    return cue


def _refuses(passage: Passage, hit: Hit) -> bool:
    start, _ = passage.clause(hit.start)
    is_hedged = passage.senses & {
        Grammar.CONDITION,
        Grammar.USUALLY,
        Cue.HARMLESS,
        Cue.UNDECIDED,
        Cue.SMALL_PRINT,
    }
    return not is_hedged and _negations(passage, hit, start) == 1


def _follows_a_no(passage: Passage, hit: Hit) -> bool:
    """Whether an earlier clause may negate it, as in "we do not think, on balance, that we can accept"."""
    return _is_negated(passage, hit, passage.last_turn(hit.start))


def _is_negated(passage: Passage, hit: Hit, clause_start: int) -> bool:
    return _negations(passage, hit, clause_start) > 0


def _negations(passage: Passage, hit: Hit, clause_start: int) -> int:
    # The "no" that opens "no objection" belongs to that phrase and negates nothing.
    spoken_for = {other.start for other in passage.hits if other.sense is hit.sense}
    spoken_for |= {
        at for other in passage.hits if other.sense is Cue.HARMLESS for at in range(other.start, other.end)
    }
    # Nor does the "no" within "the answer is no".
    reach = hit.start if hit.sense is Cue.DECLINED and not hit.has_gap else hit.end
    negations = {
        other.start for other in passage.within(clause_start, reach) if other.sense is Grammar.NEGATION
    }
    # German puts the "not" of a finite verb late: "wir akzeptieren das Angebot leider nicht".
    _, clause_end = passage.clause(hit.end - 1)
    clause_end = next(
        (one.start for one in passage.within(hit.end, clause_end) if one.sense is Grammar.CONJUNCTION),
        clause_end,
    )
    is_answered_no = passage.says(Grammar.NO, max(hit.end, len(passage.words) - 1), len(passage.words))
    is_negated_late = is_answered_no or passage.says(Grammar.LATE_NEGATION, hit.end, clause_end)
    inside = sorted(at for at in negations - spoken_for if at > hit.start)
    foreign = sorted(negations - spoken_for - set(inside[: hit.negations]))
    # In "we cannot and will not", the second repeats the first and does not undo it.
    is_repeated = bool(foreign) and passage.says(Grammar.CONJUNCTION, foreign[0], foreign[-1])
    return 1 if is_repeated else len(foreign) or int(is_negated_late)

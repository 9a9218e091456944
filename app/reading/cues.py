"""What a mail asserts. A phrase that is negated, supposed or only foreseen asserts nothing."""

from collections.abc import Sequence

from app.reading.passages import Passage
from app.reading.senses import Cue, Grammar
from app.reading.vocabulary import Hit

_NEGATED = {Cue.SETTLED, Cue.ACCEPTED, Cue.DECLINED, Cue.HANDED_OVER}
_MUST_BE_FACT = {Cue.NOTHING_OWED, Cue.SETTLED, Cue.HANDED_OVER, Cue.CANNOT_FIND, Cue.REQUEST, Cue.DECLINED}
_MUST_BE_DONE = {Cue.SETTLED, Cue.HANDED_OVER}


class Cues:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._found: dict[Cue, list[Passage]] = {}
        for passage in passages:
            for hit in passage.hits:
                if isinstance(hit.sense, Cue) and (cue := _asserted(passage, hit, hit.sense)):
                    self._found.setdefault(cue, []).append(passage)

    def __contains__(self, cue: Cue) -> bool:
        return cue in self._found

    def all(self, *cues: Cue) -> list[Passage]:
        return [passage for cue in cues for passage in self._found.get(cue, ())]

    def first(self, *cues: Cue) -> Passage | None:
        return next(iter(self.all(*cues)), None)


def _asserted(passage: Passage, hit: Hit, cue: Cue) -> Cue | None:
    if cue not in _NEGATED | _MUST_BE_FACT:
        return cue
    start, _ = passage.clause(hit.start)
    is_supposed = passage.says(Grammar.CONDITION, 0, hit.end)
    if cue in (Cue.NOTHING_OWED, Cue.SETTLED):
        is_supposed = Grammar.CONDITION in passage.senses or "?" in passage.words
    if cue in _MUST_BE_FACT and is_supposed:
        return None
    if cue in _MUST_BE_DONE and passage.says(Grammar.PROSPECT, start, hit.end):
        return None
    carries_its_own = not hit.has_gap and passage.says(Grammar.NEGATION, hit.start, hit.end)
    if cue in _NEGATED and not carries_its_own and _is_negated(passage, hit, start):
        return Cue.DECLINED if cue is Cue.ACCEPTED and not is_supposed else None
    return cue


def _is_negated(passage: Passage, hit: Hit, clause_start: int) -> bool:
    # German puts the "not" of a finite verb last: "wir akzeptieren das nicht".
    _, clause_end = passage.clause(hit.end - 1)
    last = passage.words[clause_end - 1]
    return passage.says(Grammar.NEGATION, clause_start, hit.end) or last == "nicht"

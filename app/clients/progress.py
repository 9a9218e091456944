"""Where a case stands, and what comes next. It is worked out from the file, so nobody has to keep it up."""

from collections.abc import Sequence
from datetime import date, timedelta

from app.clients.model import Answer, Debt, NextStep, Progress, Stage, Tally
from app.clients.plans.model import Plan

TIME_TO_ANSWER_AN_OFFER = timedelta(days=28)


def of(debts: Sequence[Debt], plan: Plan | None, tally: Tally | None, today: date) -> Progress:
    owed = [debt for debt in debts if debt.is_owed]
    if not (tally or (plan and plan.frozen_at)):
        return _before_the_offer(debts, plan)
    progress = _after_the_offer(owed, plan, tally, today)
    if plan and not plan.frozen_at and progress.stage is not Stage.AGREED:  # A new version is under way.
        return _with_step(progress.stage, *_to_offer(plan))
    return progress


def _before_the_offer(debts: Sequence[Debt], plan: Plan | None) -> Progress:
    unstated = [debt for debt in debts if not debt.is_stated and debt.is_owed]
    unasked = [debt for debt in unstated if not debt.is_asked]
    has_begun = any(debt.is_asked or debt.is_stated for debt in debts)
    stage = Stage.NEW if not has_begun else Stage.ASKED if unstated else Stage.ANSWERED
    if not debts:
        return _with_step(stage, NextStep.ADD_DEBTS)
    if unasked:
        return _with_step(stage, NextStep.SEND_REQUESTS, len(unasked))
    if doubled := sum(bool(debt.may_duplicate) for debt in debts):
        return _with_step(stage, NextStep.SETTLE_DUPLICATES, doubled)
    if plan:
        return _with_step(stage, *_to_offer(plan))
    return _with_step(stage, NextStep.AWAIT_BALANCES if unstated else NextStep.MAKE_PLAN, len(unstated))


def _after_the_offer(owed: Sequence[Debt], plan: Plan | None, tally: Tally | None, today: date) -> Progress:
    if tally and tally.is_agreed:
        return _with_step(Stage.AGREED, NextStep.PAY)
    if declined := sum(debt.answer is Answer.DECLINED for debt in owed):
        return _with_step(Stage.FAILED, NextStep.GO_TO_COURT, declined)
    unoffered = [debt for debt in owed if not debt.is_offered and debt.answer is Answer.SILENT]
    if unsent := sum(bool(plan and plan.share_of(debt.id)) for debt in unoffered):
        return _with_step(Stage.OFFERED, NextStep.SEND_OFFERS, unsent)
    silent = [debt for debt in owed if debt.is_offered and debt.answer is Answer.SILENT]
    last = max((debt.last_offered_on for debt in silent if debt.last_offered_on), default=None)
    due = last and last + TIME_TO_ANSWER_AN_OFFER
    if due and due < today:
        return _with_step(Stage.FAILED, NextStep.REMIND_OR_GO_TO_COURT, len(silent), due)
    if unsettled := len(unoffered) + sum(debt.answer is Answer.COUNTERED for debt in owed):
        return _with_step(Stage.OFFERED, NextStep.REVISE_PLAN, unsettled, due)
    return _with_step(Stage.OFFERED, NextStep.AWAIT_ANSWERS, len(silent), due)


def _to_offer(plan: Plan) -> tuple[NextStep, int]:
    return NextStep.MAKE_PLAN if plan.obstacle else NextStep.SEND_OFFERS, len(plan.shares)


def _with_step(stage: Stage, step: NextStep, debts: int = 0, due: date | None = None) -> Progress:
    return Progress(stage=stage, next_step=step, debts=debts, answers_due=due)

"""Codes from an authenticator app (TOTP), and recovery codes for when it is lost. Each works once.

`sessions` decides when a code is asked for, and ends the sessions that a change here outdates.
"""

import base64
import re
import secrets
import textwrap
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pyotp
import segno
import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.accounts import hashing
from app.api.accounts.tables import second_factors, users
from app.errors import BadInput, Conflict, TooOften

STEP_SECONDS = 30
RECOVERY_CODES = 10
# A code has only a million values, so each run of wrong ones doubles the wait.
WRONG_CODES_IN_A_RUN = 5
FIRST_WAIT = timedelta(minutes=15)

IS_SET_UP = sa.exists().where(second_factors.c.user_id == users.c.id).label("has_second_factor")


class Offer(BaseModel):
    key: str = Field(repr=False, description="To type into an authenticator app.")
    uri: str = Field(repr=False, description="The same as an `otpauth:` address.")
    qr_code: str = Field(repr=False, description="That address as an SVG image.")


class RecoveryCodes(BaseModel):
    recovery_codes: list[str] = Field(repr=False, description="Shown this once.")


def new_offer(name: str) -> Offer:
    key = pyotp.random_base32()
    uri = pyotp.TOTP(key).provisioning_uri(name, issuer_name="Sortroom")
    return Offer(key=key, uri=uri, qr_code=segno.make_qr(uri).svg_inline(omitsize=True, light="#fff"))


def set_up(tx: sa.Connection, user_id: UUID, key: str, code: str) -> RecoveryCodes:
    """The code shows that the app has the key. Only then does an earlier factor give way."""
    if (step := _step_of(_bare(code), key)) is None:
        raise BadInput(
            "code: This is not the code that the app should show. Check the phone's clock, and try again."
        )
    remove(tx, user_id)
    tx.execute(second_factors.insert().values(user_id=user_id, key=key, last_step=step))
    return renew_recovery_codes(tx, user_id)


def remove(tx: sa.Connection, user_id: UUID) -> None:
    tx.execute(second_factors.delete().where(second_factors.c.user_id == user_id))


def renew_recovery_codes(tx: sa.Connection, user_id: UUID) -> RecoveryCodes:
    # With 80 random bits each, they need no slow hash.
    codes = [base64.b32encode(secrets.token_bytes(10)).decode().lower() for _ in range(RECOVERY_CODES)]
    if not _update(tx, user_id, recovery_digests=[hashing.digest(code) for code in codes]):
        raise Conflict("You have no second factor. Set one up first.")
    return RecoveryCodes(recovery_codes=["-".join(textwrap.wrap(code, 4)) for code in codes])


def recovery_codes_left(tx: sa.Connection, user_id: UUID) -> int:
    left = sa.select(sa.func.cardinality(second_factors.c.recovery_digests))
    return tx.scalar(left.where(second_factors.c.user_id == user_id)) or 0


def is_recovery_code(code: str) -> bool:
    return len(_bare(code)) == 16


def spend(tx: sa.Connection, user_id: UUID, code: str) -> bool:
    """Whether the code was good. Commit in either case, or a wrong one is not counted."""
    must_wait = (second_factors.c.refuses_until > sa.func.now()).label("must_wait")
    query = sa.select(second_factors, must_wait).where(second_factors.c.user_id == user_id)
    factor, code = tx.execute(query.with_for_update()).one(), _bare(code)
    if factor.must_wait:
        raise TooOften("Too many wrong codes. Try again later, or ask an administrator for a new password.")
    unused = [digest for digest in factor.recovery_digests if digest != hashing.digest(code)]
    step = _step_of(code, factor.key) or 0
    if step > factor.last_step or unused != factor.recovery_digests:
        _update(tx, user_id, last_step=max(step, factor.last_step), recovery_digests=unused, wrong_codes=0)
        return True
    runs, in_this_run = divmod(factor.wrong_codes + 1, WRONG_CODES_IN_A_RUN)
    until = None if in_this_run else sa.func.now() + FIRST_WAIT * 2 ** (runs - 1)
    _update(tx, user_id, wrong_codes=factor.wrong_codes + 1, refuses_until=until)
    return False


def forget_wrong_codes(tx: sa.Connection, user_id: UUID) -> None:
    _update(tx, user_id, wrong_codes=0, refuses_until=None)


def _update(tx: sa.Connection, user_id: UUID, **values: object) -> int:
    return tx.execute(
        second_factors.update().where(second_factors.c.user_id == user_id).values(values)
    ).rowcount


def _bare(code: str) -> str:
    return re.sub(r"[^0-9a-z]", "", code.lower())


def _step_of(code: str, key: str) -> int | None:
    """Which half minute the code is for. Its neighbours count too, for slow fingers and wrong clocks."""
    app, now = pyotp.TOTP(key), int(time.time()) // STEP_SECONDS
    for step in (now + 1, now, now - 1):
        if app.verify(code, for_time=datetime.fromtimestamp(step * STEP_SECONDS, UTC)):
            return step
    return None

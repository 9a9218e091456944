"""Several mails in one file, as mail programs export a folder."""

import re
from itertools import islice, pairwise

from app.formats.limits import MBOX_MAILS
from app.formats.mail.parts import MBOX_DIVIDER
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.opener import Opener

_ESCAPED = re.compile(rb"^>(>*From )", re.M)


def read(data: bytes, name: str, opener: Opener) -> Found:
    """The mails stay unopened, as each becomes a job of its own. Only a large document reads them all."""
    later = [divider.span() for divider in islice(MBOX_DIVIDER.finditer(data, 1), MBOX_MAILS)]
    if len(later) == MBOX_MAILS:
        raise Unreadable(Unread.TOO_LARGE)
    dividers = [(0, data.find(b"\n") + 1), *later, (len(data), 0)]
    mails = (
        (_ESCAPED.sub(rb"\1", data[start:end]), f"{name}/{number}.eml")
        for number, ((_, start), (end, _)) in enumerate(pairwise(dividers), 1)
    )
    if "text" in opener.defers:
        return [one for mail in mails for one in opener.open(*mail)]
    return [
        Document(own_name, unread=Unread.SEVERAL_MAILS, content=mail if opener.keeps_content else b"")
        for mail, own_name in mails
    ]

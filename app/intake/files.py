"""Accept a file that may be a mail or a bare letter, or else a notice in its place."""

import hashlib
import io
import re
from email.message import EmailMessage
from email.policy import default
from typing import IO

from app.db import Database, storable
from app.errors import BadInput
from app.importing import inquiry_list
from app.intake import identity
from app.replies.accept import Receipt, Source, accept

NAME_CHARACTERS = 200
_TABLES = (".csv", ".tsv", ".txt", ".json", ".xlsx", ".xlsm", ".xls", ".ods")


def accept_file(db: Database, file: IO[bytes], name: str) -> Receipt:
    """Commit the file's job, or find the one that it has. The caller limits the size, and wakes a worker."""
    if not file.seek(0, io.SEEK_END):
        raise BadInput("The file is empty. Send the mail or the letter itself.")
    if identity.is_mail(file):
        return accept(db, Source.MAIL, file, key=identity.mail_key(file))
    name = _one_line(re.split(r"[/\\]", name)[-1])[-NAME_CHARACTERS:] or "letter"
    return accept(db, Source.LETTER, file, key=identity.letter_key(file), name=name)


def is_like_the_inquiry_list(file: IO[bytes], name: str) -> bool:
    """It could be imported, and names creditors, which a creditor's own table has no need to.

    An agency's may, and so a person has the last word.
    """
    if not name.lower().endswith(_TABLES) or identity.is_mail(file):
        return False
    file.seek(0)
    try:
        with inquiry_list.opened(file) as rows:
            found = rows.layout.columns.keys()
    except BadInput:
        return False
    return "id" in found and not found.isdisjoint({"creditor_name", "creditor_email"})


def accept_stand_in(db: Database, *, what: str, why: str, where: str, mark: str) -> Receipt:
    """Put a review in the place of something that cannot be taken in. There is one for each `mark`."""
    mail = EmailMessage(default.clone(max_line_length=998))
    mail["From"] = "Sortroom <sortroom@invalid>"
    mail["Subject"] = f"Not taken in: {what}"
    mail.set_content(f"Sortroom could not take in {what}. {why}\n\n{_one_line(where)[:1000]}\n")
    # With an attachment that nobody can read, no reading books the mail or sets it aside as noise.
    mail.add_attachment(bytes(16), "application", "octet-stream", filename="not taken in")
    key = f"stand-in:{hashlib.sha256(mark.encode(errors='backslashreplace')).hexdigest()}"
    return accept(db, Source.MAIL, io.BytesIO(mail.as_bytes()), key=key)


def too_large(limit_mb: int) -> str:
    return f"It is larger than MAX_UPLOAD_MB, which is {limit_mb}. Send only the pages that matter."


def _one_line(text: str) -> str:
    return " ".join("".join(one if one.isprintable() else " " for one in storable(text)).split())

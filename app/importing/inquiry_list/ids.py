"""Which rows of a list share an id. A million ids would take 250 MB of memory, so they are kept on disk."""

import sqlite3

_SEE = """
    INSERT INTO ids VALUES (:id, :row, :content, NULL)
    ON CONFLICT (id) DO UPDATE SET rival = :row WHERE rival IS NULL AND content <> :content
"""


class Ids:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)  # A file that goes when it is closed.
        self._db.execute("CREATE TABLE ids (id BLOB PRIMARY KEY, first, content, rival) WITHOUT ROWID")

    def see(self, inquiry_id: str, row: int, content: int) -> None:
        self._db.execute(_SEE, {"id": _key(inquiry_id), "row": row, "content": content})

    def rows(self, inquiry_id: str) -> tuple[int, int | None]:
        """The first row with this id, and the first of those that differ from it."""
        found = self._db.execute("SELECT first, rival FROM ids WHERE id = ?", [_key(inquiry_id)])
        first, rival = found.fetchone()
        return first, rival

    def close(self) -> None:
        self._db.close()


def _key(inquiry_id: str) -> bytes:
    return inquiry_id.encode(errors="surrogatepass")

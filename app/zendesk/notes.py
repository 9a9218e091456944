"""Write a private note and add tags, such that doing it again changes nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from app.zendesk import tickets
from app.zendesk.client import Client
from app.zendesk.errors import Changed

MARKER = "sortroom-note-"
_TRIES = 3
# Zendesk expands placeholders in a note, and renders its Markdown.
_HARMLESS = str.maketrans("{}[]<>", "()()()", "*`\\~|")
_EMPHASIS = re.compile(r"(?<![^\W_])_+|_+(?![^\W_])")


def plain(text: str) -> str:
    """For words that are not our own."""
    return " ".join(_EMPHASIS.sub("", text.translate(_HARMLESS)).split())


def write(client: Client, ticket_id: str, note_id: UUID, text: str, tags: Sequence[str]) -> None:
    for _ in range(_TRIES - 1):
        with suppress(Changed):
            return _write(client, ticket_id, note_id, text, tags)
    return _write(client, ticket_id, note_id, text, tags)


def _write(client: Client, ticket_id: str, note_id: UUID, text: str, tags: Sequence[str]) -> None:
    marker, us = f"{MARKER}{note_id.hex}", tickets.own_id(client)
    # The stamp is read before the comments. So if an earlier try lands after we have looked, ours is a 409.
    ticket = tickets.ticket(client, ticket_id)
    # Looked for even on a first attempt, as a killed worker's is not counted. Anyone can quote a marker.
    if not any(one.author_id == us and marker in one.text for one in tickets.comments(client, ticket_id)):
        change: dict[str, object] = {"comment": {"body": f"{text}\n\n{marker}", "public": False}}
        if stamp := ticket.get("updated_at"):
            change |= {"safe_update": True, "updated_stamp": stamp}
        client.put(f"/tickets/{ticket_id}", {"ticket": change})
    if missing := [tag for tag in tags if tag not in (ticket.get("tags") or ())]:
        client.put(f"/tickets/{ticket_id}/tags", {"tags": missing})  # every other way replaces the rest

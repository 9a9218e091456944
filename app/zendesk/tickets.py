"""What was written on a ticket, and by whom."""

import time
from collections.abc import Iterator
from functools import lru_cache

from app.settings import Settings
from app.zendesk import messages
from app.zendesk.client import Client, Json, expecting, own_user
from app.zendesk.errors import Gone
from app.zendesk.messages import File, Message
from app.zendesk.payloads import Payload

_NEWEST_FIRST = {"page[size]": 100, "sort": "-created_at", "include_inline_images": "true"}
_SYSTEM_USER = "-1"
_ROLES_LAST_SECONDS = 600


def ticket(client: Client, ticket_id: str) -> Json:
    with expecting():
        return {**client.get(f"/tickets/{ticket_id}")["ticket"]}


def comments(client: Client, ticket_id: str) -> Iterator[Message]:
    """Newest first, a page at a time. The API has no call for one comment."""
    with expecting():
        listed = client.every(f"/tickets/{ticket_id}/comments", "comments", _NEWEST_FIRST)
        yield from map(messages.from_comment, listed)


def side_replies(client: Client, ticket_id: str) -> Iterator[Message]:
    path = f"/tickets/{ticket_id}/side_conversations"
    with expecting():
        for conversation in client.every(path, "side_conversations"):
            events = client.every(f"{path}/{conversation['id']}/events", "events")
            yield from (messages.from_side_event(event) for event in events if event["type"] == "reply")


def written(client: Client, payload: Payload) -> Iterator[Message]:
    """All that the payload may be about."""
    return (side_replies if payload.is_side_conversation else comments)(client, payload.ticket_id)


def completed(client: Client, ticket_id: str, message: Message) -> Message:
    """With the sender and the subject, which a comment may lack. The requester is never the sender."""
    author = _user(client, message.author_id)
    return message.model_copy(
        update={
            "sender": message.sender or author.get("email") or "",
            "sender_name": message.sender_name or author.get("name") or "",
            "subject": message.subject or ticket(client, ticket_id).get("subject") or "",
            # The plain text keeps whatever the HTML hid from a person's eyes.
            "text": "" if message.html else message.text,
        }
    )


def rescanned(client: Client, file: File) -> File:
    try:
        with expecting():
            now = messages.from_attachment(client.get(f"/attachments/{file.id}")["attachment"])
    except Gone:
        return file.model_copy(update={"awaits_scan": False})  # the download will tell
    return file.model_copy(update={"awaits_scan": now.awaits_scan, "flaw": now.flaw})


def is_from_the_office(client: Client | None, settings: Settings, message: Message) -> bool:
    """Sortroom's own notes, whatever staff write, and the office's letters."""
    author = _user(client, message.author_id) if client else {}
    if message.author_id == _SYSTEM_USER or author.get("role") in ("agent", "admin"):
        return True
    named = f"{settings.zendesk_office_senders or ''},{settings.zendesk_email or ''}".lower()
    ours = {one.lstrip("@") for one in named.replace(",", " ").split()}
    sender = (message.sender or author.get("email") or "").strip().lower()
    return not ours.isdisjoint({sender, sender.rpartition("@")[2]})


@lru_cache(maxsize=1)
def own_id(client: Client) -> str:
    return str(own_user(client)["id"])


def _user(client: Client, user_id: str | None) -> Json:
    if user_id in (None, _SYSTEM_USER):
        return {}
    return _remembered_user(client, user_id, time.monotonic() // _ROLES_LAST_SECONDS)


@lru_cache(maxsize=1024)
def _remembered_user(client: Client, user_id: str, period: float) -> Json:
    try:
        with expecting():
            user = client.get(f"/users/{user_id}")["user"]
            return {field: user.get(field) for field in ("role", "email", "name")}
    except Gone:
        return {}

"""Open a ticket that sends a letter, such that doing it again opens no second one."""

import html
from email.message import EmailMessage

from app.zendesk import tickets
from app.zendesk.client import Client, expecting


def create(client: Client, key: str, recipient: str, message: EmailMessage) -> str:
    """Returns its id. Zendesk keeps an idempotency key for two hours, so the ticket carries `key` too."""
    external_id = f"sortroom-letter-{key}"
    with expecting():
        for ticket in client.get("/tickets", {"external_id": external_id})["tickets"]:
            if ticket["external_id"] == external_id:
                return str(ticket["id"])
        body, us = message.get_body(("plain",)), int(tickets.own_id(client))
        text = html.escape(_without_placeholders(body.get_content() if body else ""))
        uploads = [
            client.upload(one.get_filename() or "", one.get_content(), one.get_content_type())["upload"][
                "token"
            ]
            for one in message.iter_attachments()
        ]
        new = {
            "external_id": external_id,
            "subject": _without_placeholders(str(message["Subject"])),
            "requester": {"name": recipient, "email": str(message["To"])},
            # Or the requester would be the author, and our own letter would be read as their reply.
            "submitter_id": us,
            "comment": {
                "html_body": "<br>".join(text.splitlines()),
                "public": True,
                "author_id": us,
                "uploads": uploads,
            },
            "tags": ["sortroom", "sortroom_letter"],
        }
        return str(client.post("/tickets", {"ticket": new}, idempotency_key=key)["ticket"]["id"])


def _without_placeholders(text: str) -> str:
    return text.replace("{", "(").replace("}", ")")

"""`sortroom zendesk`: what to paste into Zendesk."""

import json
from typing import Annotated

import typer

from app.cli.common import AsJson, load_settings, print_json
from app.errors import BadInput

app = typer.Typer(help="Connect a Zendesk account.", no_args_is_help=True)

# Ids only: free text can break the JSON, and is cut off.
COMMENT_BODY = {"kind": "comment", "ticket_id": "{{ticket.id}}", "comment_id": "{{ticket.latest_comment.id}}"}
SIDE_BODY = {"kind": "side_conversation", "ticket_id": "{{ticket.id}}"}


@app.command()
def setup(
    url: Annotated[str | None, typer.Option(help="Where Zendesk reaches Sortroom. Else PUBLIC_URL.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the webhook and the triggers to create in Zendesk's Admin Center. It changes nothing."""
    settings = load_settings()
    if not (base := url or settings.public_url or "").startswith(("https://", "http://")):
        raise BadInput("Sortroom's address is unknown. Set PUBLIC_URL, or pass --url https://HOST.")
    webhook = {
        "Name": "Sortroom",
        "Connect with": "Trigger or automation",
        "Endpoint URL": f"{base.rstrip('/')}/webhooks/zendesk",
        "Request method": "POST",
        "Request format": "JSON",
        "Authentication": "None (each call is signed)",
    }
    tagged = [f"Tags, Contains at least one of, {tag}" for tag in [settings.zendesk_sweep_tag] if tag]
    on_comment = ["Comment, Is, Present (public or private)", "Current user, Is, (end user)"]
    triggers = [
        ("Sortroom: comment", [*on_comment, *tagged], COMMENT_BODY),
        ("Sortroom: side conversation", ["Side conversation, Is, Replied to", *tagged], SIDE_BODY),
    ]
    if as_json:
        listed = [{"name": name, "conditions": all_of, "body": body} for name, all_of, body in triggers]
        print_json({"webhook": webhook, "triggers": listed})
        return
    print("Create a webhook, under Apps and integrations:\n")
    for label, value in webhook.items():
        print(f"  {label + ':':<16} {value}")
    print("\nSave it, reveal its signing secret, and set WEBHOOK_SECRET to that.")
    for name, all_of, body in triggers:
        print(f'\nCreate the trigger "{name}", under Objects and rules. It must meet all of:\n')
        print(*(f"  {condition}" for condition in all_of), sep="\n")
        print(
            f"\nIts action is to notify the active webhook Sortroom, with this body:\n\n  {json.dumps(body)}"
        )
    print(
        "\nLeave the second trigger out if your plan has no side conversations. Then run `sortroom doctor`."
    )

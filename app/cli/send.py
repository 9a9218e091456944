"""`sortroom send`: hand mails and letters to a Sortroom, through its database or its API."""

import io
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from app.cli.common import (
    AsJson,
    counting_bar,
    database,
    load_settings,
    out,
    plain,
    print_json,
    record,
    wake_a_worker,
)
from app.errors import BadInput, TooLarge, Unauthorized, Unavailable

TIMEOUT_SECONDS = 120

Send = Callable[[IO[bytes], str], dict[str, str]]
"""Gives `status` and `job_id`. `BadInput` is this file's failure; any other would be every file's."""


def send(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, readable=False, help="Mails, letters, or folders of them.")
    ],
    url: Annotated[
        str | None, typer.Option(help="A Sortroom's address. Without it, files go to DATABASE_URL.")
    ] = None,
    token: Annotated[str | None, typer.Option(help="Its API token; by default API_TOKEN.")] = None,
    as_json: AsJson = False,
) -> None:
    """Hand in mails or letters to be read and booked. Sending one twice does no harm."""
    from app.cli.readers import files_in

    if token and not url:
        raise BadInput("--token is for a remote Sortroom. Give its address with --url.")
    if not (files := list(files_in(paths))):
        raise BadInput("There is nothing to send: the folder is empty, but for hidden files. Name another.")
    progress = counting_bar(redirect_stdout=out.is_terminal)
    counts: Counter[str] = Counter()
    with _to_api(url, token) if url else _to_database() as deliver, progress:
        for path in progress.track(files, description="Sending"):
            result = _send_one(deliver, path)
            counts[result["status"]] += 1
            if as_json:
                print_json({"file": _shown(path), **result})
            else:
                detail = result.get("job_id") or result.get("error", "It was erased, or has expired.")
                out.print(plain(f"{result['status']:<9}  {_shown(path)}  {detail}"), soft_wrap=True)
    if not as_json:
        out.print(", ".join(f"{counts[status]} {status}" for status in ("accepted", "duplicate", "failed")))
    if counts["failed"]:
        raise typer.Exit(1)


def _send_one(deliver: Send, path: Path) -> dict[str, str]:
    try:
        if stat.S_ISFIFO(path.stat().st_mode):
            raise BadInput("This is a pipe. Save its content to a file, and send that.")
        with path.open("rb") as file:
            return deliver(file, _shown(Path(path.name)))
    except OSError as error:
        return {"status": "failed", "error": f"It cannot be read: {error.strerror}."}
    except BadInput as error:
        return {"status": "failed", "error": str(error)}


def _shown(path: Path) -> str:
    return bytes(path).decode(errors="replace")


@contextmanager
def _to_database() -> Iterator[Send]:
    from app.intake.files import accept_file, too_large

    settings = load_settings()

    def deliver(file: IO[bytes], name: str) -> dict[str, str]:
        if file.seek(0, io.SEEK_END) > settings.max_upload_bytes:
            raise TooLarge(too_large(settings.max_upload_mb))
        receipt = accept_file(db, file, name)
        with db.statements() as connection:
            record(connection, "add_reply", receipt.job_id)
        return receipt.model_dump(mode="json")

    with database() as db:
        yield deliver
    wake_a_worker()


@contextmanager
def _to_api(url: str, token: str | None) -> Iterator[Send]:
    import httpx2

    if not token and (configured := load_settings().api_token):
        token = configured.get_secret_value()
    if not token:
        raise Unauthorized("A remote Sortroom needs its token. Set API_TOKEN, or give --token.")
    if not url.lower().startswith(("http://", "https://")):
        raise BadInput("The address has no scheme. Start --url with http:// or https://.")
    again = "Check --url, then send again; what has arrived counts as a duplicate."

    def deliver(file: IO[bytes], name: str) -> dict[str, str]:
        try:
            answer = client.post(f"{url.rstrip('/')}/api/v1/replies", params={"name": name}, content=file)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(f"Sortroom does not answer ({type(error).__name__}). {again}") from None
        try:
            said = {key: plain(value) for key, value in answer.json().items()}
        except (ValueError, AttributeError):  # a proxy's page
            said = {}
        if answer.is_success and {"status", "job_id"} <= said.keys():
            return {"status": said["status"], "job_id": said["job_id"]}
        if answer.status_code in (413, 422):
            raise BadInput(said.get("detail") or f"It was refused with {answer.status_code}. Send less.")
        if answer.status_code in (401, 503) and "detail" in said:
            raise Unavailable(said["detail"])
        raise Unavailable(f"The answer is {answer.status_code}, and no receipt. {again}")

    headers = {b"Authorization": f"Bearer {token}".encode(), b"Content-Type": b"application/octet-stream"}
    with httpx2.Client(headers=headers, timeout=TIMEOUT_SECONDS) as client:
        yield deliver

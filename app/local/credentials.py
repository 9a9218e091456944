"""The webhook secret and API token of a local Sortroom."""

import base64
import os
import secrets
from pathlib import Path

from dotenv import dotenv_values


def fresh() -> dict[str, str]:
    """New values, by the name of their setting."""
    return {
        "webhook_secret": "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
        "api_token": secrets.token_urlsafe(32),
    }


def kept(file: Path, names: list[str]) -> dict[str, str]:
    """These settings from the file, where those that it lacks are first generated and added."""
    # Opened with its mode, so that there is no moment in which others could read it.
    with open(file, "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.seek(0)
        stored = {name.lower(): value for name, value in dotenv_values(stream=stream).items() if value}
        missing = {name: value for name, value in fresh().items() if name in names and name not in stored}
        if missing:
            lines = "".join(f"{name.upper()}={value}\n" for name, value in missing.items())
            stream.write(f"\n{lines}" if stream.tell() else lines)
            stream.flush()
            os.fsync(stream.fileno())
    return {name: (stored | missing)[name] for name in names}

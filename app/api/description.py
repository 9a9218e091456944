"""What FastAPI cannot tell about our routes, added to their OpenAPI description."""

from typing import Any

from fastapi import FastAPI

_A_FILE = {"*/*": {"schema": {"type": "string", "format": "binary"}}}


def install(app: FastAPI) -> None:
    inferred = app.openapi

    def completed() -> dict[str, Any]:
        description = inferred()
        for operations in description["paths"].values():
            for operation in operations.values():
                # With no content, it would say that a download has no body.
                operation["responses"].get("200", {}).setdefault("content", _A_FILE)
        return description

    app.openapi = completed  # type: ignore[method-assign]

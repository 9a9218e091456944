"""The language of whoever is asking, and messages in it."""

from fastapi import Request

from app.translations import LANGUAGES, Language, catalogue

COOKIE = "sortroom_language"


def wanted(request: Request) -> Language:
    """The one that was chosen, or else the browser's first that we have."""
    wishes = (request.cookies.get(COOKIE, ""), *request.headers.get("accept-language", "").split(","))
    return next((one for wish in wishes for one in LANGUAGES if wish.strip()[:2] == one), "en")


def for_caller(request: Request, english: str) -> str:
    """A program gets it as it is."""
    return catalogue(wanted(request)).text(english) if hasattr(request.state, "person") else english

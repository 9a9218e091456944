"""Render a template for the person who asked, in their language."""

from datetime import UTC
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from app.console.language import Language, language_of
from app.reading.model import Step


@cache
def _templates(language: Language) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("app.console"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"_": language.text, "language": language.code, "today": language.today}
    environment.globals |= {"has_time_zone": language.zone is not UTC, "urgent_sorts": list(Step)}
    environment.filters |= {
        name: getattr(language, name) for name in ("number", "money", "day", "moment", "age")
    }
    environment.filters["segment"] = partial(quote, safe="")  # a reference may have slashes
    return environment


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    person = getattr(request.state, "person", None)
    page = _templates(language_of(request)).get_template(template)
    return HTMLResponse(page.render(request=request, person=person, **values), status)

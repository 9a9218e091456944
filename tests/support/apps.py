"""A new application for each test, without paying for its routes each time."""

from app.web import create_app

_included = {}


def an_app(settings, **options):
    """FastAPI prepares an included router at its first request, which takes longer than most tests do.

    The module-level routers find their settings through the request, so all applications can share them.
    """
    app = create_app(settings, **options)
    for position, route in enumerate(app.router.routes):
        if router := getattr(route, "original_router", None):
            first = _included.setdefault(position, route)
            if first.original_router is router:
                app.router.routes[position] = first
    return app

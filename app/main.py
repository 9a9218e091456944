"""The web process: `uvicorn app.main:app`."""

from app import logs, settings
from app.web import create_app

_settings = settings.load_or_exit()
logs.configure(_settings)
app = create_app(_settings)

"""The web process: `uvicorn app.main:app`."""

import gc

from app import logs, settings
from app.jobs.worker.memory import tune_allocator
from app.web import create_app

tune_allocator()
_settings = settings.load_or_exit()
logs.configure(_settings)
app = create_app(_settings)
gc.freeze()  # or each full collection walks every module, with all requests waiting
